// What a test's tools printed, beside the test, with the part that each CHECK line matched.

import * as vscode from "vscode";

import { plain } from "../plain-text";
import { toRange } from "../positions";
import type { Mark, Output, TestResult } from "./protocol";

const scheme = "mlir-analyzer-test";
const chooseCommand = "mlir-analyzer.chooseTestOutput";

const verdicts = { pass: "✓ Passes", fail: "✗ Fails", skip: "⊘ Skipped" };

interface View {
  result: TestResult;
  /** A test has an output for each FileCheck command. */
  index: number;
}

function shownOutput({ result, index }: View): Output {
  const text = `// The test ${result.summary}${result.verdict === "pass" ? ". It gives FileCheck no output." : ""}\n`;
  return result.outputs[index] ?? { title: "no output", text, failed: false, marks: [] };
}

function background(colour: string, isWholeLine: boolean): vscode.TextEditorDecorationType {
  const [backgroundColor, color] = [new vscode.ThemeColor(colour), new vscode.ThemeColor("editorCodeLens.foreground")];
  const after = { color, margin: "0 0 0 2em", fontStyle: "italic" };
  return vscode.window.createTextEditorDecorationType({ isWholeLine, backgroundColor, after });
}

export class Outputs implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private readonly views = new Map<string, View>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly retitled = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly onDidChangeCodeLenses = this.retitled.event;
  private readonly atCursor = background("mlirAnalyzer.matchBackground", true);
  private readonly styles: Record<Mark["kind"], vscode.TextEditorDecorationType> = {
    matched: background("diffEditor.insertedTextBackground", false),
    failed: background("diffEditor.removedLineBackground", true),
    nearest: background("editor.findMatchHighlightBackground", false),
  };
  private readonly subscriptions = [
    ...[this.changed, this.retitled, this.atCursor, ...Object.values(this.styles)],
    vscode.workspace.registerTextDocumentContentProvider(scheme, this),
    vscode.languages.registerCodeLensProvider({ scheme }, this),
    vscode.commands.registerCommand(chooseCommand, (test: string) => this.choose(test)),
    vscode.window.onDidChangeVisibleTextEditors(() => {
      this.draw();
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      this.follow(textEditor);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.scheme === scheme) {
        this.draw(true);
      }
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      if (uri.scheme === scheme) {
        this.views.delete(uri.query);
      }
    }),
  ];

  /** The test that a document is the output of, or else the document itself. */
  static testOf(uri: vscode.Uri): vscode.Uri {
    return uri.scheme === scheme ? vscode.Uri.parse(uri.query) : uri;
  }

  async open(result: TestResult): Promise<void> {
    this.show(result);
    const uri = outputUri(result.uri);
    const viewColumn = editorsOf(uri.toString())[0]?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
    this.draw(true);
  }

  update(result: TestResult): void {
    if (this.views.has(result.uri)) {
      this.show(result);
    }
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const view = this.views.get(uri.query);
    return view ? shownOutput(view).text : "// Run the test again to see its output.\n";
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const view = this.views.get(uri.query);
    if (!view) {
      return [];
    }
    const { verdict, outputs } = view.result;
    const count = outputs.length > 1 ? `, ${view.index + 1} of ${outputs.length}` : "";
    const title = plain(`${verdicts[verdict]} · ${shownOutput(view).title}${count}`);
    const command = { title, command: chooseCommand, arguments: [uri.query] };
    return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private show(result: TestResult): void {
    const failing = result.outputs.findIndex(({ failed }) => failed);
    const before = this.views.get(result.uri)?.index ?? 0;
    const stays = before < result.outputs.length && (failing < 0 || result.outputs[before]?.failed);
    this.put({ result, index: stays ? before : Math.max(failing, 0) });
  }

  private put(view: View): void {
    this.views.set(view.result.uri, view);
    this.changed.fire(outputUri(view.result.uri));
    this.retitled.fire();
    this.draw(true);
  }

  private async choose(test: string): Promise<void> {
    const items = (this.views.get(test)?.result.outputs ?? []).map(({ title, failed }, index) => {
      return { label: plain(title), description: failed ? "fails" : "", index };
    });
    const [chosen, view] = [await vscode.window.showQuickPick(items), this.views.get(test)];
    if (chosen && view) {
      this.put({ ...view, index: chosen.index });
    }
  }

  /** The cursor on a CHECK line brings up the output that the line is about. */
  private follow({ document, selection }: vscode.TextEditor): void {
    const view = this.views.get(document.uri.toString());
    const isAbout = ({ marks }: Output): boolean => marks.some(({ line }) => line === selection.active.line);
    const index = view && !isAbout(shownOutput(view)) ? view.result.outputs.findIndex(isAbout) : -1;
    if (view && index >= 0) {
      this.put({ ...view, index });
    } else if (this.views.size > 0) {
      this.draw(view !== undefined || document.uri.scheme === scheme);
    }
  }

  /** With `reveal`, the side that lacks the cursor scrolls to what is lit, or else to the failure. */
  private draw(reveal = false): void {
    const cursor = vscode.window.activeTextEditor;
    const row = cursor?.selection.active.line ?? -1;
    for (const editor of vscode.window.visibleTextEditors) {
      const test = Outputs.testOf(editor.document.uri).toString();
      const view = editorsOf(outputUri(test).toString()).length > 0 ? this.views.get(test) : undefined;
      const marks = view ? shownOutput(view).marks : [];
      const side = cursor && Outputs.testOf(cursor.document.uri).toString() === test ? cursor.document.uri.scheme : "";
      const holdsCursor = ({ line, range }: Mark): boolean =>
        side === scheme ? range.start.line <= row && row <= range.end.line : side !== "" && line === row;
      const isOutput = editor.document.uri.scheme === scheme;
      const place = ({ line, range }: Mark): vscode.Range =>
        isOutput ? toRange(range) : new vscode.Range(line, 0, line, 0);
      const lit = marks.filter(holdsCursor);
      editor.setDecorations(this.atCursor, lit.map(place));
      for (const [kind, style] of isOutput ? Object.entries(this.styles) : []) {
        editor.setDecorations(style, marks.filter((mark) => mark.kind === kind).map(decoration));
      }
      const target = lit[0] ?? marks.find(({ kind }) => isOutput && kind === "failed");
      if (reveal && target && editor !== cursor) {
        const { start } = place(target);
        editor.revealRange(
          new vscode.Range(start.line, 0, start.line, 0),
          vscode.TextEditorRevealType.InCenterIfOutsideViewport,
        );
      }
    }
  }
}

function decoration({ kind, line, range }: Mark): vscode.DecorationOptions {
  const contentText = { matched: undefined, failed: `line ${line + 1} fails here`, nearest: "nearest match" }[kind];
  return { range: toRange(range), renderOptions: { after: { contentText } } };
}

function outputUri(test: string): vscode.Uri {
  const name = vscode.Uri.parse(test).path.split("/").at(-1) ?? "";
  return vscode.Uri.from({ scheme, path: `/${name.replace(/\.\w+$/, "")} (output).mlir`, query: test });
}

function editorsOf(uri: string): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri);
}
