// The shapes of the `mlir-analyzer/preview` request.

import type { Position, Range } from "vscode-languageclient";

import type { Timeline } from "../timeline/protocol";

export interface PreviewOptions {
  target?: "mpi" | "gpu" | "sair" | "sair-llvm" | "sair-schedule" | "mpi-timeline" | "pipeline";
  scope?: "op" | "function" | "file";
  mpi?: "mpich" | "openmpi" | "standard";
  api?: "vulkan" | "opencl";
  pipeline?: string;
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
  text: string;
  sourceMap: Origin[];
  unchanged: boolean;
}

export interface Refusal {
  message: string;
  range?: Range | null;
  /** The text has errors, rather than being unsupported. */
  broken: boolean;
}

export interface PreviewResult {
  target: NonNullable<PreviewOptions["target"]>;
  title: string;
  scope: NonNullable<PreviewOptions["scope"]>;
  range: Range;
  mpi?: PreviewOptions["mpi"] | null;
  api?: PreviewOptions["api"] | null;
  stages: Stage[];
  defaultStage: number;
  refusal?: Refusal | null;
  timeline?: Timeline | null;
}
