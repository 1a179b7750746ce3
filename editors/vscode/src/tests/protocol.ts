// The shapes of the server's messages about lit tests.

import type { Range } from "vscode-languageclient";

export interface TestFile {
  uri: string;
  /** Of the first RUN line. */
  line: number;
}

export interface TestParams {
  textDocument: { uri: string };
  runLine?: number;
}

/** What a CHECK line has to do with a part of the output. */
export interface Mark {
  kind: "matched" | "failed" | "nearest";
  line: number;
  range: Range;
}

export interface Output {
  title: string;
  text: string;
  failed: boolean;
  marks: Mark[];
}

export interface TestResult {
  uri: string;
  runLine: number | null;
  verdict: "pass" | "fail" | "skip";
  summary: string;
  problems: { message: string; range: Range }[];
  outputs: Output[];
}
