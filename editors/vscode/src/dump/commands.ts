// The commands for pass dumps.

import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import { cursorOf } from "../positions";
import type { Server } from "../server/server";
import { revealLine, showHistory } from "./history";
import type { At, Diff, Passes } from "./protocol";

const scheme = "mlir-analyzer-dump";

export function registerDumps(server: Server): vscode.Disposable[] {
  const texts = new Map<string, string>();
  const folded = new WeakSet<vscode.TextDocument>();
  let diffs = 0;

  async function showPassChanges(at: At): Promise<void> {
    const { title, before, after } = await server.request<Diff>("mlir-analyzer/dumpDiff", at);
    const sides = Object.entries({ before, after }).map(([side, text]) => {
      const uri = vscode.Uri.from({ scheme, path: `/${side}.mlir`, query: `${Date.now()}-${diffs++}` });
      texts.set(uri.toString(), text);
      return uri;
    });
    const place = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.commands.executeCommand("vscode.diff", ...sides, `Changes by ${plain(title)}`, place);
  }

  async function extractTest(at: At): Promise<void> {
    const { text } = await server.request<{ text: string }>("mlir-analyzer/dumpTest", at);
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: "mlir", content: text }));
  }

  function passesOf({ textDocument }: Pick<At, "textDocument">): Promise<Passes | null> {
    return server.request("mlir-analyzer/dumpPasses", { textDocument });
  }

  async function passesOrRefuse(at: At): Promise<Passes> {
    const passes = await passesOf(at);
    if (passes === null) {
      throw new Error("this file is no pass dump");
    }
    return passes;
  }

  async function goToPass(at: At): Promise<void> {
    const changed = (await passesOrRefuse(at)).passes.filter(({ unchanged }) => !unchanged);
    const items = changed.map(({ title, summary, range }) => ({ label: plain(title), detail: plain(summary), range }));
    const placeHolder = "Type the name of a pass, or of an op that it added or removed";
    const picked = await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true });
    if (picked) {
      revealLine(await vscode.window.showTextDocument(vscode.Uri.parse(at.textDocument.uri)), picked.range.start.line);
    }
  }

  /** A dump is folded once, when it is first shown. The place that it was opened at stays in sight. */
  async function foldNewDump(document: vscode.TextDocument): Promise<void> {
    const textDocument = { uri: document.uri.toString() };
    const passes = folded.has(document) ? null : await passesOf({ textDocument }).catch(() => null);
    const editor = vscode.window.activeTextEditor;
    if (passes && editor?.document === document && !folded.has(document)) {
      folded.add(document);
      const { line } = editor.selection.active;
      await fold(passes.unchanged.filter(({ start, end }) => line <= start.line || end.line < line));
    }
  }

  const commands: Record<string, (at: At) => Promise<void>> = {
    showPassChanges,
    extractTest,
    goToPass,
    showHistory: (at) => showHistory(server, at),
    foldUnchangedPasses: async (at) => fold((await passesOrRefuse(at)).unchanged),
  };
  return [
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri) => texts.get(uri.toString()) ?? "// Open this diff again from its dump.",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => texts.delete(uri.toString())),
    vscode.commands.registerCommand("mlir-analyzer.foldNewDump", foldNewDump),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`mlir-analyzer.${name}`, async (argument: unknown) => {
        const at = placeOf(argument);
        await (at && run(at))?.catch((error: unknown) => {
          void vscode.window.showInformationMessage(`Nothing to show: ${messageOf(error)}.`);
        });
      }),
    ),
  ];
}

async function fold(runs: Passes["unchanged"]): Promise<void> {
  const selectionLines = runs.filter(({ start, end }) => start.line < end.line).map(({ start }) => start.line);
  if (selectionLines.length > 0) {
    await vscode.commands.executeCommand("editor.fold", { selectionLines, levels: 1, direction: "down" });
  }
}

/** Lenses and code actions pass the place. Otherwise it is the cursor's. */
function placeOf(argument: unknown): At | undefined {
  if (typeof argument === "object" && argument !== null && "textDocument" in argument) {
    return argument as At;
  }
  const editor = vscode.window.activeTextEditor;
  return editor && { textDocument: { uri: editor.document.uri.toString() }, position: cursorOf(editor) };
}
