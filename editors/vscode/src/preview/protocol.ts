// The shapes of the requests `mlir-analyzer/preview` and `mlir-analyzer/previewable`.

import type { Position, Range } from "vscode-languageclient";

import type { Timeline } from "../timeline/protocol";

/** Something that the user may switch. Requests and results hold its value under its `id`. */
export interface Choice {
  id: string;
  title: string;
  values: { id: string; title: string }[];
}

export type View = "inline" | "beside" | "timeline";

/** A preview that the server has, as it announces it. */
export interface PreviewKind {
  target: string;
  title: string;
  /** Where it applies, as the end of "put the cursor in". */
  place: string;
  view: View;
  choices: Choice[];
}

export interface PreviewOptions {
  target?: string;
  scope?: string;
  pipeline?: string;
  [choice: string]: unknown;
}

export interface PreviewParams extends PreviewOptions {
  textDocument: { uri: string };
  position: Position;
}

/** A line of a stage's text, from 0, and the source that it came from. */
export interface Origin {
  line: number;
  range: Range;
}

export interface Stage {
  name: string;
  language: "mlir" | "llvm" | "spirv" | "text";
  /** A grammar that suits the text better than its language's. */
  syntax?: string | null;
  text: string;
  sourceMap: Origin[];
  unchanged: boolean;
}

export interface Refusal {
  message: string;
  range?: Range | null;
  /** The text has errors, rather than being unsupported. */
  broken: boolean;
  /** The stages before it are worth seeing first. */
  late?: boolean;
  /** It is the verdict of MLIR's own passes. */
  upstream?: boolean;
}

export interface PreviewResult {
  [choice: string]: unknown;
  target: string;
  view: View;
  title: string;
  scope: string;
  range: Range;
  /** An inline preview goes under this line. */
  anchor?: Position;
  choices: Choice[];
  stages: Stage[];
  defaultStage: number;
  refusal?: Refusal | null;
  timeline?: Timeline | null;
}

/** An op that has a preview of its own. */
export interface PreviewableOp {
  range: Range;
  position: Position;
  anchor: Position;
  name: string;
  target: string;
  /** It is of the preview's own dialect, and not only within reach of its lowering. */
  own: boolean;
}

export interface Previewable {
  version: number;
  truncated: boolean;
  ops: PreviewableOp[];
}
