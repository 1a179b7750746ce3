// Running a program from a lens or the command palette.

import * as vscode from "vscode";

import { messageOf } from "../plain-text";
import { cursorOf } from "../positions";
import type { Server } from "../server/server";
import { runCommand, type RunCommand, type RunOptions, type RunParams } from "./protocol";
import { Runs } from "./runs";

/** Each is a process on this machine, so a slip of the finger must not start thousands. */
const mostRanks = 256;

let lastRanks = "4";

export function registerRuns(server: Server, extension: vscode.Uri): vscode.Disposable[] {
  const runs = new Runs(extension);

  async function run({ textDocument, ...options }: Partial<RunParams>): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      await explainTrust();
      return;
    }
    const source = textDocument
      ? await vscode.workspace.openTextDocument(vscode.Uri.parse(textDocument.uri))
      : vscode.window.activeTextEditor?.document;
    const ranks = source && options.askForRanks ? await askForRanks() : options.ranks;
    if (source && (ranks || !options.askForRanks)) {
      const params: RunParams = { ...options, ranks, textDocument: { uri: source.uri.toString() } };
      void runs.start(source, await server.request<RunCommand>("mlir-analyzer/runCommand", params));
    }
  }

  /** Menus pass the editor's URI, and lenses the request's parameters. */
  const command = (name: string, options: () => RunOptions): vscode.Disposable =>
    vscode.commands.registerCommand(name, (given?: Partial<RunParams>) =>
      run(given?.textDocument ? given : options()).catch((error: unknown) => {
        void vscode.window.showErrorMessage(`Nothing was run: ${messageOf(error)}`);
      }),
    );

  return [
    runs,
    command(runCommand, () => ({})),
    command("mlir-analyzer.runOnRanks", () => ({ askForRanks: true })),
    command("mlir-analyzer.runUnchecked", () => ({ unchecked: true })),
    command("mlir-analyzer.timeFunction", () => {
      const editor = vscode.window.activeTextEditor;
      return { timeAt: editor && cursorOf(editor) };
    }),
    vscode.commands.registerCommand("mlir-analyzer.stopRun", () => {
      runs.stopAll();
    }),
  ];
}

async function explainTrust(): Promise<void> {
  const message = "Programs are not run in a workspace that is not trusted.";
  if (await vscode.window.showWarningMessage(message, "Manage Workspace Trust")) {
    await vscode.commands.executeCommand("workbench.trust.manage");
  }
}

async function askForRanks(): Promise<number | undefined> {
  const typed = await vscode.window.showInputBox({
    title: "Run on how many ranks?",
    value: lastRanks,
    validateInput: (text) =>
      /^\s*[1-9]\d*\s*$/.test(text) && Number(text) <= mostRanks ? undefined : `Give a number from 1 to ${mostRanks}.`,
  });
  return typed ? Number((lastRanks = typed.trim())) : undefined;
}
