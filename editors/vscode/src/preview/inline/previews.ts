// Previews under their ops. A comment thread is read-only, coloured, as wide as the editor and as high as its text.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

import { messageOf } from "../../plain-text";
import type { Server } from "../../server/server";
import { Preview } from "../preview";
import { Buttons, type Button } from "./buttons";
import { commentOf, partsOf } from "./content";
import { createThread, isExpanded, placeThread } from "./thread";
import { columnsOf, makeWidthKnown, usualColumns } from "./width";

/** No event tells that the user has opened or collapsed a thread, or resized an editor. */
const pollMs = 100;
const resizePollMs = 500;
/** A thread takes its height some time after it is given its text. */
const layoutMs = 400;
/** Previews this many lines beyond the window are kept current too. */
const margin = 10;

interface Block {
  id: string;
  preview: Preview;
  thread: vscode.CommentThread;
  columns: number;
  /** What the thread holds. Setting the same again would make it flicker. */
  drawn?: string;
}

export class InlinePreviews {
  private readonly controller = vscode.comments.createCommentController("mlir-analyzer", "MLIR previews");
  private readonly buttons: Buttons;
  private readonly subscriptions: vscode.Disposable;
  private readonly polls: NodeJS.Timeout[];
  /** Oldest first. */
  private blocks: Block[] = [];
  private pressed: Button[] = [];

  constructor(private readonly server: Server) {
    this.buttons = new Buttons(
      server,
      this.controller,
      (source, line) =>
        this.blocks.some(({ preview }) => preview.source === source && preview.line === line) ||
        this.pressed.some((button) => button.source === source && button.op.anchor.line === line),
    );
    this.polls = [
      setInterval(() => {
        this.followClicks();
      }, pollMs),
      setInterval(() => void this.followWidths(), resizePollMs),
    ];
    const updateShown = (): void => {
      for (const { preview } of this.blocks) {
        preview.setShown(isInSight(preview));
      }
    };
    this.subscriptions = vscode.Disposable.from(
      this.buttons,
      this.controller,
      vscode.window.onDidChangeVisibleTextEditors(updateShown),
      vscode.window.onDidChangeTextEditorVisibleRanges(updateShown),
      vscode.workspace.onDidChangeTextDocument(updateShown),
      // A code block keeps the numbers of its colours, which mean others in another theme.
      vscode.window.onDidChangeActiveColorTheme(() => {
        for (const block of this.blocks) {
          delete block.drawn;
          draw(block);
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        this.close(...this.of(document));
      }),
    );
  }

  /** A title's button names its thread, and a link its id. */
  named(name: unknown): Preview | undefined {
    return this.blocks.find(({ id, thread }) => name === id || name === thread)?.preview;
  }

  of(source: vscode.TextDocument | undefined): Preview[] {
    return this.blocks.map(({ preview }) => preview).filter((preview) => preview.source === source);
  }

  /** The open preview of the same op or function, unless a choice that was asked for sets the two apart. */
  twinOf(preview: Preview): Preview | undefined {
    const asked = preview.result.choices.filter(({ id }) => id !== "scope" && id in preview.options);
    return this.of(preview.source).find(
      (other) => other.hasSubjectOf(preview) && asked.every(({ id }) => other.chosenValue(id) === preview.options[id]),
    );
  }

  async show(preview: Preview, given?: vscode.CommentThread): Promise<void> {
    await makeWidthKnown();
    const columns = (await columnsOf(preview.source)) ?? usualColumns;
    const thread = given ?? createThread(this.controller, preview.source, preview.line, []);
    const block = { id: randomUUID(), preview, thread, columns };
    this.blocks.push(block);
    draw(block);
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    preview.onDidChange(() => {
      draw(block);
    });
    this.announce();
  }

  /** Scrolls as little as will bring the preview into sight, by revealing the lines on both sides of it. */
  reveal({ source, line }: Preview): void {
    setTimeout(() => {
      const editor = vscode.window.visibleTextEditors.find(({ document }) => document === source);
      editor?.revealRange(new vscode.Range(line, 0, line + 1, 0));
    }, layoutMs);
  }

  close(...previews: Preview[]): void {
    const closing = this.blocks.filter(({ preview }) => previews.includes(preview));
    for (const { preview, thread } of closing) {
      preview.dispose();
      thread.dispose();
    }
    if (closing.length > 0) {
      this.blocks = this.blocks.filter((block) => !closing.includes(block));
      this.announce();
    }
  }

  dispose(): void {
    this.polls.forEach(clearInterval);
    this.close(...this.blocks.map(({ preview }) => preview));
    this.subscriptions.dispose();
  }

  private followClicks(): void {
    this.close(...this.blocks.filter(({ thread }) => !isExpanded(thread)).map(({ preview }) => preview));
    for (const button of this.buttons.takePressed()) {
      void this.answer(button);
    }
  }

  private async followWidths(): Promise<void> {
    for (const source of new Set(this.blocks.map(({ preview }) => preview.source))) {
      const columns = await columnsOf(source);
      for (const block of this.blocks.filter(({ preview }) => preview.source === source)) {
        if (columns !== undefined && columns !== block.columns) {
          block.columns = columns;
          draw(block);
        }
      }
    }
  }

  private async answer(button: Button): Promise<void> {
    const { source, op, thread } = button;
    this.pressed.push(button);
    const place = { source, position: op.position, options: { target: op.target, scope: "op" } };
    const preview = await Preview.open(this.server, place).catch(messageOf);
    if (!(preview instanceof Preview)) {
      void vscode.window.showErrorMessage(`The preview failed: ${preview ?? "the op has changed"}`);
      thread.dispose();
    } else if (isExpanded(thread)) {
      await this.show(preview, thread);
      this.reveal(preview);
    } else {
      vscode.Disposable.from(preview, thread).dispose();
    }
    this.pressed = this.pressed.filter((other) => other !== button);
    this.buttons.schedule();
  }

  private announce(): void {
    this.buttons.schedule();
    void vscode.commands.executeCommand("setContext", "mlir-analyzer.hasInlinePreview", this.blocks.length > 0);
  }
}

/** Going stale changes only single lines, so that the text below stays where it is while the user types. */
function draw(block: Block): void {
  const { id, preview, thread } = block;
  const { result, stale, stages, refused } = preview;
  const parts = partsOf(preview, id, block.columns);
  thread.label = stale === undefined ? result.title : `${result.title} — stale: ${stale}`;
  const abilities = {
    stages: stages.length > 1,
    result: !refused,
    diff: preview.hasDiff,
    choices: result.choices.length > 0,
  };
  thread.contextValue = Object.entries(abilities)
    .flatMap(([name, has]) => (has ? [name] : []))
    .join(" ");
  placeThread(thread, preview.source, preview.line);
  const drawn = JSON.stringify(parts);
  if (drawn !== block.drawn) {
    block.drawn = drawn;
    thread.comments = parts.map(commentOf);
  }
}

function isInSight({ source, line }: Preview): boolean {
  return vscode.window.visibleTextEditors.some(
    ({ document, visibleRanges }) =>
      document === source &&
      visibleRanges.some(({ start, end }) => start.line - margin <= line && line <= end.line + margin),
  );
}
