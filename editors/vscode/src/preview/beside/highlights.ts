// Lights the lines that belong together in the source and in a preview, and marks stale and refused previews.

import * as vscode from "vscode";

import type { Preview } from "../preview";
import { headerOf } from "./state";
import { matchSourceLine, matchStageLine, type Match } from "./source-map";

/** A preview with the editors that show it now. */
export interface Shown {
  preview: Preview;
  editors: vscode.TextEditor[];
}

const lineRange = (first: number, last = first): vscode.Range => new vscode.Range(first, 0, last, 0);

export class Highlights {
  private readonly match = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("mlirAnalyzer.matchBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  private readonly stale = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  private readonly refused = vscode.window.createTextEditorDecorationType({
    color: new vscode.ThemeColor("errorForeground"),
  });

  /** With `reveal`, the other side scrolls to the match. */
  draw(shown: Shown[], cursor: vscode.TextEditor | undefined, reveal: boolean): void {
    const lit = new Map(vscode.window.visibleTextEditors.map((editor) => [editor, [] as vscode.Range[]]));
    for (const { preview, editors } of shown) {
      const top = headerOf(preview).length;
      const everything = [lineRange(top, top + preview.stage.text.split("\n").length)];
      for (const editor of editors) {
        editor.setDecorations(this.stale, preview.stale === undefined ? [] : everything);
        editor.setDecorations(this.refused, preview.refused ? everything : []);
      }
      const match = cursor && matchAt(cursor, { preview, editors });
      if (match === undefined) {
        continue;
      }
      for (const [editor, ranges] of lit) {
        const isSource = editor.document === preview.source;
        if (isSource || editors.includes(editor)) {
          const found = isSource
            ? [lineRange(match.first, match.last)]
            : match.lines.map((line) => lineRange(top + line));
          lit.set(editor, ranges.concat(found));
          if (reveal && found[0] && editor.document !== cursor?.document) {
            editor.revealRange(found[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
          }
        }
      }
    }
    for (const [editor, ranges] of lit) {
      editor.setDecorations(this.match, ranges);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.match, this.stale, this.refused).dispose();
  }
}

function matchAt(cursor: vscode.TextEditor, { preview, editors }: Shown): Match | undefined {
  if (preview.stale !== undefined) {
    return undefined;
  }
  const { sourceMap } = preview.stage;
  const { line } = cursor.selection.active;
  if (cursor.document === preview.source) {
    return matchSourceLine(sourceMap, line);
  }
  return editors.includes(cursor) ? matchStageLine(sourceMap, line - headerOf(preview).length) : undefined;
}
