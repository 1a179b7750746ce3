// The shapes of the requests about pass dumps.

import type { Position, Range } from "vscode-languageclient";

export interface At {
  textDocument: { uri: string };
  position: Position;
}

/** The argument of the server's command. */
export interface DumpCommand extends At {
  show: "diff" | "history" | "test";
}

export interface Passes {
  passes: { title: string; summary: string; unchanged: boolean; range: Range }[];
  /** Each run of passes that changed nothing. */
  unchanged: Range[];
}

export interface Diff {
  title: string;
  before: string;
  after: string;
}

export interface HistoryEvent {
  kind: "first" | "source" | "made" | "changed" | "removed" | "replacement" | "last";
  text: string;
  position: Position;
  /** In a dump, that of the pass. */
  header?: Position | null;
  /** In a preview. */
  stage?: number;
}

export interface History {
  title: string;
  events: HistoryEvent[];
}
