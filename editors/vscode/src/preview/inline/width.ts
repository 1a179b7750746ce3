// How many characters fit in an inline preview. No API says so, but the layout of the editors gives their pixels.

import * as vscode from "vscode";

/** Comments are set at 13 pixels, whatever the editor's size. */
const characterWidth = 7.85;
const marginsWidth = 72;
const sideBySide = 0;
const fewestColumns = 24;
export const usualColumns = 100;

interface Group {
  size?: number;
  groups?: Group[];
}

/** In the order of the view columns. Groups that are stacked at the top level do not tell their width. */
function widths({ groups }: Group, isRow: boolean, width: number | undefined): (number | undefined)[] {
  return groups?.flatMap((group) => widths(group, !isRow, isRow ? group.size : width)) ?? [width];
}

async function editorLayout(): Promise<Group & { orientation: number }> {
  return vscode.commands.executeCommand("vscode.getEditorLayout");
}

/** A lone group starts out as a stack of one. As a row of one it looks the same, and tells its width. */
export async function makeWidthKnown(): Promise<void> {
  if (vscode.window.tabGroups.all.length === 1 && (await editorLayout()).orientation !== sideBySide) {
    await vscode.commands.executeCommand("vscode.setEditorLayout", { orientation: sideBySide, groups: [{}] });
  }
}

export async function columnsOf(source: vscode.TextDocument): Promise<number | undefined> {
  const layout = await editorLayout();
  const all = widths(layout, layout.orientation === sideBySide, undefined);
  const hasMinimap = vscode.workspace.getConfiguration("editor", source).get("minimap.enabled") === true;
  const columns = vscode.window.visibleTextEditors
    .filter(({ document }) => document === source)
    .map(({ viewColumn }) => all[(viewColumn ?? 0) - 1])
    .map((width) =>
      width ? (width - marginsWidth - (hasMinimap ? Math.min(width / 9, 120) : 0)) / characterWidth : usualColumns,
    );
  return columns.length > 0 ? Math.max(Math.floor(Math.min(...columns)), fewestColumns) : undefined;
}
