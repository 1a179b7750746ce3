// A timeline as the server sends it, and the messages between its panel and its page.

import type { Range } from "vscode-languageclient";

import type { Choice } from "../preview/protocol";

export interface TimelineEvent {
  rank: number;
  /** The step in time. The members of a collective share one. */
  row: number;
  kind: "send" | "recv" | "collective" | "other";
  label: string;
  range: Range;
  stuck: boolean;
}

export interface Timeline {
  ranks: number;
  summary: string;
  events: TimelineEvent[];
  /** A send and its receive, as indices into `events`. */
  messages: { from: number; to: number }[];
  /** Rows that are drawn once and happen `times` times. */
  folds?: { row: number; rows: number; times: number }[];
  /** Steps that are left out before a row. */
  gaps?: { row: number; steps: number }[];
  notes?: string[];
}

export interface Drawing {
  timeline: Timeline | null;
  choices: (Choice & { chosen: unknown })[];
  notice: string;
  stale: boolean;
}

export type ToPage = ({ type: "draw" } & Drawing) | { type: "cursor"; line: number };

export type FromPage =
  { type: "ready" } | { type: "reveal"; range: Range } | { type: "choose"; choice: string; value: string };
