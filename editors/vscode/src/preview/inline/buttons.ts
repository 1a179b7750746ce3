// A button in the gutter of each op in sight that has a preview.

import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";

import type { Server } from "../../server/server";
import { shifted } from "../anchor";
import type { Previewable, PreviewableOp } from "../protocol";
import { commentOf } from "./content";
import { createThread, isExpanded, placeThread } from "./thread";

const pauseMs = 250;
/** Buttons reach this many lines beyond the window, so that they are there when it scrolls. */
const margin = 20;
/** VS Code builds a hidden text editor for each new thread. So threads are made one at a time, and are used again. */
const creationPauseMs = 30;

export interface Button {
  source: vscode.TextDocument;
  thread: vscode.CommentThread;
  op: PreviewableOp;
  /** An edit has added or removed lines, after which VS Code may have the thread on another line than its op. */
  adrift?: boolean;
}

function wantsGutterButtons(): boolean {
  return vscode.workspace.getConfiguration("mlir-analyzer").get("opButtons") === "gutter";
}

export class Buttons {
  private buttons: Button[] = [];
  private timer: NodeJS.Timeout | undefined;
  private round = 0;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly controller: vscode.CommentController,
    private readonly hasPreview: (source: vscode.TextDocument, line: number) => boolean,
  ) {
    const schedule = (): void => {
      this.schedule();
    };
    this.subscriptions = vscode.Disposable.from(
      server.onDidConfigure(schedule),
      vscode.window.onDidChangeVisibleTextEditors(schedule),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
        if (textEditor.document.languageId === "mlir") {
          schedule();
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.remove(({ source }) => source === document);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const changesLines = contentChanges.some(({ range, text }) => !range.isSingleLine || text.includes("\n"));
        for (const button of this.buttons.filter(({ source }) => source === document)) {
          button.op.position = contentChanges.reduce(shifted, button.op.position);
          button.op.anchor = contentChanges.reduce(shifted, button.op.anchor);
          button.adrift ||= changesLines;
        }
        if (document.languageId === "mlir") {
          schedule();
        }
      }),
    );
  }

  /** Hands over the buttons that the user has clicked, whose threads are open now. */
  takePressed(): Button[] {
    return this.take(({ thread }) => isExpanded(thread));
  }

  schedule(): void {
    const round = ++this.round;
    clearTimeout(this.timer);
    this.remove(({ source, op }) => this.hasPreview(source, op.anchor.line));
    this.timer = setTimeout(() => void this.refresh(round), pauseMs);
  }

  dispose(): void {
    this.round++;
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private take(wanted: (button: Button) => boolean): Button[] {
    const taken = this.buttons.filter(wanted);
    this.buttons = this.buttons.filter((button) => !taken.includes(button));
    return taken;
  }

  private remove(unwanted: (button: Button) => boolean): void {
    for (const { thread } of this.take(unwanted)) {
      thread.dispose();
    }
  }

  private async refresh(round: number): Promise<void> {
    if (!wantsGutterButtons()) {
      this.remove(() => true);
      return;
    }
    const editors = vscode.window.visibleTextEditors.filter(({ document }) => document.languageId === "mlir");
    for (const source of new Set(editors.map(({ document }) => document))) {
      const ranges = editors.flatMap(({ document, visibleRanges }) => (document === source ? visibleRanges : []));
      const ops = await this.opsIn(source, ranges);
      if (round !== this.round) {
        return;
      }
      for (const op of this.rearrange(source, ops)) {
        this.create(source, op);
        await delay(creationPauseMs);
        if (round !== this.round) {
          return;
        }
      }
    }
  }

  /** Moves the buttons that there are to `ops`, and returns the ops that are left without one. */
  private rearrange(source: vscode.TextDocument, ops: PreviewableOp[]): PreviewableOp[] {
    const opsByLine = new Map(ops.toReversed().map((op) => [op.anchor.line, op]));
    const wanted = ops.filter((op) => opsByLine.get(op.anchor.line) === op && !this.hasPreview(source, op.anchor.line));
    const spare = new Set(this.buttons.filter((button) => button.source === source));
    const give = (button: Button | undefined, op: PreviewableOp): boolean => {
      if (button) {
        if (button.adrift || button.op.anchor.line !== op.anchor.line) {
          placeThread(button.thread, source, op.anchor.line);
        }
        Object.assign(button, { op, adrift: false });
        spare.delete(button);
      }
      return button !== undefined;
    };
    const left = wanted
      .filter(
        (op) =>
          !give(
            [...spare].find((button) => button.op.anchor.line === op.anchor.line),
            op,
          ),
      )
      .filter(
        (op) =>
          !give(
            [...spare].find(({ thread }) => !isExpanded(thread)),
            op,
          ),
      );
    this.remove((button) => spare.has(button) && !isExpanded(button.thread));
    return left;
  }

  private async opsIn(source: vscode.TextDocument, ranges: vscode.Range[]): Promise<PreviewableOp[]> {
    const asked = ranges.map(async ({ start, end }) => {
      const range = {
        start: { line: Math.max(start.line - margin, 0), character: 0 },
        end: { line: Math.min(end.line + margin, source.lineCount), character: 0 },
      };
      const params = { textDocument: { uri: source.uri.toString() }, range };
      const answer = await this.server.request<Previewable | null>("mlir-analyzer/previewable", params);
      return answer?.ops ?? [];
    });
    // The status bar already says when there is no server.
    return (await Promise.all(asked).catch(() => [])).flat();
  }

  private create(source: vscode.TextDocument, op: PreviewableOp): void {
    // An empty body keeps the thread out of the Comments view.
    const waiting = commentOf({ heading: "Lowering…", note: "", markdown: "" });
    const thread = createThread(this.controller, source, op.anchor.line, [waiting]);
    thread.label = "Preview";
    this.buttons.push({ source, thread, op });
  }
}
