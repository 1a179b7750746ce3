// Between the editor's places and the protocol's.

import * as vscode from "vscode";
import type { Position, Range } from "vscode-languageclient";

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function cursorOf({ selection: { active } }: vscode.TextEditor): Position {
  return { line: active.line, character: active.character };
}
