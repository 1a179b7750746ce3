// The history of an op as a list. Moving through it shows each step, in a dump or in the stages of a preview.

import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import type { Preview } from "../preview/preview";
import type { Server } from "../server/server";
import type { At, History, HistoryEvent } from "./protocol";

const icons: Record<HistoryEvent["kind"], string> = {
  first: "circle-small",
  source: "arrow-small-left",
  made: "add",
  changed: "edit",
  removed: "remove",
  replacement: "arrow-small-right",
  last: "circle-small",
};

/** How long a stage's text may take to reach its editor. */
const stageSwitchMs = 2000;

interface Item extends vscode.QuickPickItem {
  event: HistoryEvent;
}

interface Navigation {
  placeOf: (event: HistoryEvent) => string;
  goTo: (event: HistoryEvent) => void;
  goBack: () => void;
  /** Offered for the events that have a header. */
  showChanges?: (event: HistoryEvent) => void;
}

function pickEvent({ title, events }: History, { placeOf, goTo, goBack, showChanges }: Navigation): void {
  const list = vscode.window.createQuickPick<Item>();
  const button = { iconPath: new vscode.ThemeIcon("diff"), tooltip: "Show what this pass changed" };
  list.title = plain(title);
  list.placeholder = "Go to a step";
  list.items = events.map((event) => ({
    event,
    label: `$(${icons[event.kind]}) ${plain(event.text)}`,
    description: placeOf(event),
    buttons: showChanges && event.header ? [button] : [],
  }));
  const mostAsked = (kind: string): Item | undefined => list.items.find(({ event }) => event.kind === kind);
  list.activeItems = [mostAsked("removed") ?? mostAsked("made") ?? list.items[0]].filter((item) => item !== undefined);
  let stays = false;
  const leaveAt = (item: Item | undefined): void => {
    if (item) {
      stays = true;
      goTo(item.event);
      list.hide();
    }
  };
  list.onDidChangeActive(([item]) => {
    if (item) {
      goTo(item.event);
    }
  });
  list.onDidAccept(() => {
    leaveAt(list.selectedItems[0]);
  });
  list.onDidTriggerItemButton(({ item }) => {
    leaveAt(item);
    showChanges?.(item.event);
  });
  list.onDidHide(() => {
    if (!stays) {
      goBack();
    }
    list.dispose();
  });
  list.show();
}

export function revealLine(editor: vscode.TextEditor, number: number): void {
  const line = editor.document.lineAt(Math.min(number, editor.document.lineCount - 1));
  const start = new vscode.Position(line.lineNumber, line.firstNonWhitespaceCharacterIndex);
  editor.selection = new vscode.Selection(start, start);
  editor.revealRange(new vscode.Range(start, start), vscode.TextEditorRevealType.InCenter);
}

export async function showHistory(server: Server, at: At): Promise<void> {
  const history = await server.request<History>("mlir-analyzer/history", at);
  const editor = await vscode.window.showTextDocument(vscode.Uri.parse(at.textDocument.uri));
  pickEvent(history, {
    placeOf: ({ position }) => `line ${position.line + 1}`,
    goTo: ({ position }) => {
      revealLine(editor, position.line);
    },
    goBack: () => {
      revealLine(editor, at.position.line);
    },
    showChanges: ({ header }) =>
      void vscode.commands.executeCommand("mlir-analyzer.showPassChanges", { ...at, position: header }),
  });
}

/** For the op at the cursor in the preview's editor. */
export async function showHistoryInStages(server: Server, preview: Preview): Promise<void> {
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (editor) => editor?.document !== preview.source && editor?.document.getText().endsWith(preview.stage.text),
  );
  if (editor === undefined) {
    return;
  }
  // The editor has a heading above the stage's text.
  const heading = editor.document.lineCount - preview.stage.text.split("\n").length;
  const [stage, line] = [preview.index, Math.max(editor.selection.active.line - heading, 0)];
  const textDocument = { uri: preview.source.uri.toString() };
  const params = { textDocument, stages: preview.result.stages, stage, position: { line, character: 0 } };
  const history = await server.request<History>("mlir-analyzer/history", params).catch(messageOf);
  if (typeof history === "string") {
    void vscode.window.showInformationMessage(`No history: ${history}.`);
    return;
  }
  let waiting: vscode.Disposable | undefined;
  const goTo = (stage: number, line: number): void => {
    waiting?.dispose();
    preview.select(stage);
    const listener = vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document === editor.document) {
        revealLine(editor, heading + line);
      }
    });
    waiting = listener;
    setTimeout(() => void listener.dispose(), stageSwitchMs);
    revealLine(editor, heading + line);
  };
  pickEvent(history, {
    placeOf: ({ stage = 0 }) => `stage ${stage + 1}`,
    goTo: ({ stage = 0, position }) => {
      goTo(stage, position.line);
    },
    goBack: () => {
      goTo(stage, line);
    },
  });
}
