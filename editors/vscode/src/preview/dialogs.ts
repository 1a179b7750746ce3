// What the user is asked about a preview.

import * as vscode from "vscode";

import { plain } from "../plain-text";
import type { Preview } from "./preview";
import type { PreviewOptions, Stage } from "./protocol";

const extensions: Record<Stage["language"], string> = { mlir: "mlir", llvm: "ll", spirv: "spvasm", text: "txt" };

let lastPipeline = "canonicalize,cse";

export async function askForPipeline(value = lastPipeline): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Preview a pass pipeline",
    prompt: "Passes as mlir-opt takes them: a pipeline or its flags. Each pass becomes a stage.",
    value,
  });
  return typed?.trim() ? (lastPipeline = typed.trim()) : undefined;
}

export async function chooseStage(preview: Preview): Promise<void> {
  const items = preview.stages.map(({ name, unchanged }, index) => ({
    label: `${index + 1}. ${plain(name)}`,
    description: index === preview.index ? "shown" : unchanged ? "changed nothing" : "",
    index,
  }));
  const picked = await vscode.window.showQuickPick(items, { title: "Stage" });
  if (picked && picked.index < preview.stages.length) {
    preview.select(picked.index);
  }
}

/** Offers the values of all choices, or those of `only`. */
export async function askForChoice(
  preview: Preview,
  heading: string,
  only?: unknown,
): Promise<PreviewOptions | undefined> {
  const items = preview.result.choices
    .filter(({ id }) => typeof only !== "string" || id === only)
    .flatMap(({ id, title, values }) => [
      { label: title, kind: vscode.QuickPickItemKind.Separator, choice: {} },
      ...values.map((value) => ({
        label: value.title,
        description: preview.chosenValue(id) === value.id ? "shown" : "",
        choice: { [id]: value.id },
      })),
    ]);
  if (items.length === 0) {
    void vscode.window.showInformationMessage("This preview has nothing to choose.");
    return undefined;
  }
  return (await vscode.window.showQuickPick(items, { title: heading }))?.choice;
}

export async function savePreview(preview: Preview): Promise<void> {
  await preview.catchUp();
  const { refused, stale, stage, source } = preview;
  if (refused) {
    void vscode.window.showInformationMessage("A refused lowering has nothing to save.");
    return;
  }
  if (stale !== undefined) {
    const detail = `It was made from an earlier text (${stale}).`;
    if (!(await vscode.window.showWarningMessage("This preview is stale.", { modal: true, detail }, "Save Anyway"))) {
      return;
    }
  }
  const path = source.uri.path.replace(/(\.mlir)?$/, `.lowered.${extensions[stage.language]}`);
  const destination = await vscode.window.showSaveDialog({
    defaultUri: source.uri.scheme === "file" ? source.uri.with({ path }) : undefined,
  });
  if (destination) {
    await vscode.workspace.fs.writeFile(destination, Buffer.from(stage.text.replace(/\n?$/, "\n")));
  }
}
