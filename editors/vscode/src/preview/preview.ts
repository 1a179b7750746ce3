// One preview: what was asked for, the last good answer, and keeping that current while the user types.

import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";

import { messageOf } from "../plain-text";
import type { Server } from "../server/server";
import { Anchor } from "./anchor";
import type { PreviewOptions, PreviewParams, PreviewResult, Refusal, Stage } from "./protocol";

const typingPauseMs = 80;
/** An answer that takes longer than this leaves the old one marked as stale meanwhile. */
const slowAnswerMs = 700;

export interface Place {
  source: vscode.TextDocument;
  position: Position;
  options: PreviewOptions;
}

function request(server: Server, { source, position, options }: Place): Promise<PreviewResult | null> {
  const params: PreviewParams = {
    ...options,
    textDocument: { uri: source.uri.toString() },
    position: { line: position.line, character: position.character },
  };
  return server.request("mlir-analyzer/preview", params);
}

/** A refusal is one more stage, after those that were reached. */
function refusalStage({ message, range, broken, upstream }: Refusal): Stage {
  const verdict = broken
    ? "The text has an error"
    : upstream
      ? "MLIR's passes do not lower this"
      : "This cannot be lowered";
  const text = `${verdict}${range ? `, at line ${range.start.line + 1}` : ""}:\n${message}`;
  const sourceMap = range ? text.split("\n").map((_, line) => ({ line, range })) : [];
  return { name: "refused", language: "text", text, sourceMap, unchanged: false };
}

export class Preview {
  /** Why the result no longer matches the text. */
  stale: string | undefined;
  stages: Stage[] = [];
  index = 0;
  /** The previewed source when the result was made. */
  sourceText = "";
  source: vscode.TextDocument;
  options: PreviewOptions;

  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable[];
  private anchor: Anchor;
  private anchoredAtOp: boolean;
  /** How far below the anchor the op or the function's header ends. */
  private headerLines = 0;
  /** The stage that the user went to. It is shown again if it is missing for a while. */
  private chosen: { name: string; index: number } | undefined;
  /** The line that is being typed. A refusal of it waits until the cursor has left. */
  private typedLine: number | undefined;
  private typingTimer: NodeJS.Timeout | undefined;
  private slowTimer: NodeJS.Timeout | undefined;
  private outdated = false;
  private asking: Promise<void> | undefined;
  private shown = true;

  readonly onDidChange = this.changed.event;

  /** `undefined` if nothing of the kind is there. */
  static async open(server: Server, place: Place): Promise<Preview | undefined> {
    const { version } = place.source;
    const result = await request(server, place);
    if (result === null) {
      return undefined;
    }
    const current = version === place.source.version;
    // A function's preview stays with its header, and not with the line that the cursor happened to be on.
    const position = current && hasOwnOp(result) ? result.range.start : place.position;
    const preview = new Preview(server, { ...place, position }, result);
    if (!current) {
      preview.invalidate();
    }
    return preview;
  }

  private constructor(
    private readonly server: Server,
    { source, position, options }: Place,
    public result: PreviewResult,
  ) {
    this.source = source;
    this.options = { ...options, target: result.target, scope: result.scope };
    this.anchor = new Anchor(source, position);
    this.anchoredAtOp = result.scope === "op";
    this.accept(result);
    this.subscriptions = [
      this.changed,
      server.onDidConfigure(() => {
        this.invalidate();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document === this.source && contentChanges.length > 0) {
          this.anchor.follow(document, contentChanges);
          this.typedLine = contentChanges.length === 1 ? contentChanges[0]?.range.start.line : undefined;
          this.invalidate();
        }
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document, selection } }) => {
        if (document === this.source && this.typedLine !== undefined && selection.active.line !== this.typedLine) {
          this.typedLine = undefined;
          if (this.stale !== undefined) {
            this.invalidate();
          }
        }
      }),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (document === this.source) {
          this.invalidate();
        }
      }),
      vscode.workspace.onDidOpenTextDocument((document) => {
        if (document.uri.toString() === this.source.uri.toString()) {
          this.source = document;
          this.anchor.findAgain(document);
          this.invalidate();
        }
      }),
    ];
  }

  /** One that shows the same now, and then goes its own way. */
  copy(): Preview {
    const { server, source, anchor, options, result } = this;
    const copy = new Preview(server, { source, position: anchor.position, options }, result);
    const { index, chosen, stale, sourceText, anchoredAtOp, headerLines } = this;
    Object.assign(copy, { index, chosen, stale, sourceText, anchoredAtOp, headerLines });
    copy.anchor = anchor.copy();
    if (this.outdated || this.asking) {
      copy.invalidate();
    }
    return copy;
  }

  get stage(): Stage {
    return this.stages[this.index] ?? refusalStage({ message: "the server sent no stages", broken: false });
  }

  get refused(): boolean {
    return this.index >= this.result.stages.length;
  }

  /** A report in plain text was not made by changing a stage before it. */
  get hasDiff(): boolean {
    return this.stage.language !== "text";
  }

  /** The source line that an inline preview is under. */
  get line(): number {
    return Math.min(this.anchor.position.line + this.headerLines, this.source.lineCount - 1);
  }

  /** Whether both are previews of one kind for one op or function. */
  hasSubjectOf(other: Preview): boolean {
    return (
      this.source === other.source &&
      this.result.target === other.result.target &&
      this.anchor.position.line === other.anchor.position.line
    );
  }

  /** The value of a choice: the one that was used or, after a refusal that names none, the one asked for. */
  chosenValue(choice: string): unknown {
    return this.result[choice] ?? this.options[choice];
  }

  /** A preview that nobody sees costs nothing, and catches up when it is shown again. */
  setShown(shown: boolean): void {
    const appears = shown && !this.shown;
    this.shown = shown;
    if (appears) {
      void this.catchUp();
    }
  }

  /** Changes nothing, and gives `false`, if there is no such preview here. */
  async configure(changes: PreviewOptions): Promise<boolean> {
    await this.catchUp();
    const editor = vscode.window.visibleTextEditors.find(({ document }) => document === this.source);
    if (changes.scope === "op" && !this.anchoredAtOp) {
      const place = editor && { source: this.source, position: editor.selection.active, options: this.options };
      const result = place && (await request(this.server, { ...place, options: { ...this.options, ...changes } }));
      if (!result) {
        return false;
      }
      this.anchor = new Anchor(this.source, result.range.start);
      this.anchoredAtOp = true;
    }
    this.options = { ...this.options, ...changes };
    this.typedLine = undefined;
    this.invalidate();
    await this.catchUp();
    return true;
  }

  select(index: number): void {
    this.index = index;
    this.chosen = this.refused ? undefined : { name: this.stage.name, index };
    this.changed.fire();
  }

  /** The next or previous stage that changed something. */
  neighbour(direction: 1 | -1): number | undefined {
    let index = this.index + direction;
    while (this.stages[index]?.unchanged) {
      index += direction;
    }
    return this.stages[index] && index;
  }

  /** Ends when the result is that of the present text, or is known to be stale. One request is in flight at a time. */
  async catchUp(): Promise<void> {
    while (this.outdated || this.asking) {
      await (this.asking ??= this.ask().finally(() => (this.asking = undefined)));
    }
  }

  dispose(): void {
    this.shown = this.outdated = false;
    clearTimeout(this.typingTimer);
    clearTimeout(this.slowTimer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private invalidate(): void {
    this.outdated = true;
    clearTimeout(this.typingTimer);
    this.typingTimer = setTimeout(() => void (this.shown && this.catchUp()), typingPauseMs);
    this.slowTimer ??= setTimeout(() => {
      this.stale ??= "it is being made again";
      this.changed.fire();
    }, slowAnswerMs);
  }

  private async ask(): Promise<void> {
    this.outdated = false;
    const { source, anchor, options } = this;
    const gone = "what it showed is no longer in the file";
    const answer = source.isClosed
      ? "its file is closed"
      : anchor.lost
        ? gone
        : await request(this.server, { source, position: anchor.position, options }).catch(messageOf);
    if (this.outdated as boolean) {
      return;
    }
    clearTimeout(this.slowTimer);
    this.slowTimer = undefined;
    if (answer === null || typeof answer === "string") {
      this.stale = answer ?? "nothing here has this preview now";
    } else if (answer.refusal && this.isHalfTyped(answer) && this.result.stages.length > 0) {
      const { range, message } = answer.refusal;
      this.stale = range ? `line ${range.start.line + 1}: ${message}` : message;
    } else if (hasOwnOp(answer) && answer.range.start.line > anchor.position.line) {
      // The line is blank now, and the server went on to the next op.
      this.stale = gone;
    } else {
      this.accept(answer);
    }
    this.changed.fire();
  }

  /** Half a name can be a whole op of another dialect, which is refused although the text has no error. */
  private isHalfTyped({ refusal, stages }: PreviewResult): boolean {
    const keepsStage = refusal?.late === true && stages.some(({ name }) => name === this.stage.name);
    const isTyped = this.typedLine !== undefined && refusal?.range?.start.line === this.typedLine;
    return refusal?.broken === true || (isTyped && !keepsStage && !this.refused);
  }

  private accept(result: PreviewResult): void {
    this.result = result;
    this.stale = undefined;
    this.stages = result.refusal ? [...result.stages, refusalStage(result.refusal)] : result.stages;
    // Pipelines repeat passes, so the chosen place is tried first.
    const names = result.stages.map(({ name }) => name);
    const { name = "", index = -1 } = this.chosen ?? {};
    const found = names[index] === name ? index : names.indexOf(name);
    this.index = found >= 0 ? found : defaultIndex(result);

    const { start, end } = result.range;
    this.sourceText = this.source.getText(new vscode.Range(start.line, 0, end.line, end.character));
    this.anchor.remember(this.source);
    if (start.line === this.anchor.position.line) {
      this.headerLines = Math.max((result.anchor ?? start).line - start.line, 0);
    }
  }
}

/** Whether the result's range is one op or function, at whose start it can be asked for again. */
function hasOwnOp({ scope, view }: PreviewResult): boolean {
  return scope !== "file" && view !== "beside";
}

function defaultIndex({ refusal, stages, defaultStage }: PreviewResult): number {
  return refusal && !refusal.late ? stages.length : defaultStage;
}
