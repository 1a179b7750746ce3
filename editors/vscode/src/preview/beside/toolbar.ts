// The row of links above a preview beside the source. An editor's title has buttons only while it has the focus.

import * as vscode from "vscode";

import type { Preview } from "../preview";

export function toolbar(preview: Preview, uri: vscode.Uri, inDiff: boolean): vscode.CodeLens[] {
  const { result, stages, stale } = preview;
  const links: vscode.Command[] = [];
  const link = (title: string, command: string, tooltip: string, ...rest: unknown[]): void => {
    links.push({ title, tooltip, command: `mlir-analyzer.${command}`, arguments: [uri, ...rest] });
  };

  if (stale !== undefined) {
    link("$(warning)\u00a0Why?", "explainStale", `Stale: ${stale}`);
  }
  if (inDiff) {
    link("$(discard)\u00a0Back to the preview", "leaveDiff", "Close the comparison");
  }
  if (stages.length > 1) {
    link("$(arrow-left)", "previousStage", "Previous stage");
    link("$(arrow-right)", "nextStage", "Next stage");
    link("Stage", "chooseStage", "Choose a stage");
  }
  if (result.refusal && !preview.refused) {
    link("$(error)\u00a0Refused later", "showRefusal", result.refusal.message);
  }
  if (!inDiff) {
    for (const { id, title } of result.choices) {
      link(title, "chooseOptions", `${title}: choose another`, id);
    }
    if (result.target === "pipeline") {
      link("Edit passes", "editPipeline", "Change the pipeline");
      link("History", "historyInPreview", "The passes that made, changed and removed the op at the cursor");
    }
    if (preview.hasDiff) {
      link("Diff", "diffStage", "Compare with the stage before");
    }
    if (!preview.refused) {
      link("Save", "savePreview", "Save this stage to a file");
    }
  }
  return links.map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
}
