// The request `mlir-analyzer/runCommand`, and what `run --report` writes.

import type { Position, Range, StaticFeature } from "vscode-languageclient";

import type { Timeline } from "../timeline/protocol";

export const runCommand = "mlir-analyzer.run";

/** The server offers its Run lenses only to a client that says this. */
export const announceRuns: StaticFeature = {
  fillClientCapabilities: (capabilities) => {
    capabilities.experimental = { commands: [runCommand] };
  },
  initialize: () => undefined,
  getState: () => ({ kind: "static" }),
  clear: () => undefined,
};

export interface RunOptions {
  ranks?: number;
  askForRanks?: boolean;
  unchecked?: boolean;
  /** A place in the function to time. Without it, the program is run. */
  timeAt?: Position;
}

export interface RunParams extends RunOptions {
  textDocument: { uri: string };
}

export interface RunCommand {
  /** The program and its arguments. */
  command: [string, ...string[]];
  /** Where a fault without a place belongs. */
  range: Range;
}

export interface Report {
  /** The error, and then its notes. */
  fault: { message: string; range: Range | null }[];
  timeline: Timeline | null;
}
