// Previews as read-only documents: peeked inline, opened beside the source, or compared.

import { posix } from "node:path";
import * as vscode from "vscode";

import { Highlights } from "./highlights";
import type { Preview } from "./preview";
import type { Stage } from "./protocol";
import { toolbar } from "./toolbar";

const scheme = "mlir-analyzer-preview";

const languageIds: Record<Stage["language"], string> = {
  mlir: "mlir",
  llvm: "mlir-analyzer-llvm",
  spirv: "mlir-analyzer-spirv",
  text: "plaintext",
};

// A URI's query names the preview, and its fragment which of the preview's documents it is.
type Role = "inline" | "beside" | "before";

export class PreviewDocuments {
  private readonly previews = new Map<string, Preview>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly toolbarChanged = new vscode.EventEmitter<void>();
  private readonly highlights = new Highlights();
  private count = 0;

  register(): vscode.Disposable[] {
    return [
      this.textChanged,
      this.toolbarChanged,
      this.highlights,
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.textChanged.event,
        provideTextDocumentContent: (uri) => this.stageOf(uri)?.text ?? "This preview is closed.",
      }),
      vscode.languages.registerCodeLensProvider(
        { scheme },
        {
          onDidChangeCodeLenses: this.toolbarChanged.event,
          provideCodeLenses: ({ uri }) => {
            const preview = this.previews.get(uri.query);
            return preview && uri.fragment !== "before" ? toolbar(preview, uri, uri.fragment === "inline") : [];
          },
        },
      ),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        for (const [id, preview] of this.previews) {
          preview.setShown(this.editorsOf(id).length > 0);
        }
        this.light();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => {
        this.light();
      }),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        this.light(textEditor === vscode.window.activeTextEditor);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === scheme) {
          this.light();
        }
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
        // A change of language is announced as a close too.
        if (uri.scheme === scheme && isClosed && this.documentsOf(uri.query).length === 0) {
          this.previews.get(uri.query)?.dispose();
          this.previews.delete(uri.query);
          this.announce();
        }
      }),
    ];
  }

  /** The preview that a command means: the one it names, the focused one, or the newest in sight. */
  find(uri = vscode.window.activeTextEditor?.document.uri): Preview | undefined {
    if (uri?.scheme === scheme) {
      return this.previews.get(uri.query);
    }
    return [...this.previews].findLast(([id]) => this.editorsOf(id).length > 0)?.[1];
  }

  async showInline(preview: Preview): Promise<void> {
    const { uri } = await this.open(preview, "inline");
    const last = preview.source.lineAt(Math.min(preview.result.range.end.line, preview.source.lineCount - 1));
    const under = new vscode.Position(last.lineNumber, last.firstNonWhitespaceCharacterIndex);
    const location = new vscode.Location(uri, new vscode.Position(0, 0));
    await vscode.commands.executeCommand("editor.action.peekLocations", preview.source.uri, under, [location], "peek");
  }

  async showBeside(preview: Preview): Promise<void> {
    const document = await this.open(preview, "beside");
    await vscode.window.showTextDocument(document, await placeBeside(preview));
    this.light(true);
  }

  /** Both sides follow the typing and the stepping. */
  async showDiff(preview: Preview): Promise<void> {
    const [before, after] = [await this.open(preview, "before"), await this.open(preview, "beside")];
    const title = `${preview.result.title} (changes)`;
    await vscode.commands.executeCommand("vscode.diff", before.uri, after.uri, title, await placeBeside(preview));
  }

  private async open(preview: Preview, role: Role): Promise<vscode.TextDocument> {
    // VS Code shows the path's last part as the title, and the rest beside it.
    const path = `${posix.basename(preview.source.uri.path)}/${preview.result.title.replaceAll("/", " ")}`;
    const uri = vscode.Uri.from({ scheme, path, query: this.idOf(preview), fragment: role });
    const document = await vscode.workspace.openTextDocument(uri);
    await this.setLanguage(document);
    return document;
  }

  private idOf(preview: Preview): string {
    const known = [...this.previews].find(([, other]) => other === preview);
    if (known) {
      return known[0];
    }
    const id = String(++this.count);
    this.previews.set(id, preview);
    preview.onDidChange(() => {
      for (const document of this.documentsOf(id)) {
        this.textChanged.fire(document.uri);
        void this.setLanguage(document);
      }
      this.toolbarChanged.fire();
      this.light();
    });
    this.announce();
    return id;
  }

  private stageOf(uri: vscode.Uri): Pick<Stage, "text" | "language"> | undefined {
    const preview = this.previews.get(uri.query);
    if (preview && uri.fragment === "before") {
      return preview.stages[preview.index - 1] ?? { text: preview.sourceText, language: "mlir" };
    }
    return preview?.stage;
  }

  private async setLanguage(document: vscode.TextDocument): Promise<void> {
    const languageId = languageIds[this.stageOf(document.uri)?.language ?? "text"];
    if (document.languageId !== languageId) {
      await vscode.languages.setTextDocumentLanguage(document, languageId);
    }
  }

  private documentsOf(id: string): vscode.TextDocument[] {
    return vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === scheme && uri.query === id);
  }

  private editorsOf(id: string): vscode.TextEditor[] {
    return vscode.window.visibleTextEditors.filter(
      ({ document: { uri } }) => uri.scheme === scheme && uri.query === id && uri.fragment !== "before",
    );
  }

  private light(reveal = false): void {
    const shown = [...this.previews].map(([id, preview]) => ({ preview, editors: this.editorsOf(id) }));
    const inSight = shown.filter(({ editors }) => editors.length > 0);
    this.highlights.draw(inSight, vscode.window.activeTextEditor, reveal);
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "mlir-analyzer.hasPreview", this.previews.size > 0);
  }
}

export function sourceColumn(preview: Preview): vscode.ViewColumn | undefined {
  return vscode.window.visibleTextEditors.find(({ document, viewColumn }) => document === preview.source && viewColumn)
    ?.viewColumn;
}

/** The column after the source's, whichever has the focus, and with no inline preview left behind. */
async function placeBeside(preview: Preview): Promise<vscode.TextDocumentShowOptions> {
  await vscode.commands.executeCommand("closeReferenceSearch");
  const column = sourceColumn(preview);
  const next = vscode.window.tabGroups.all.find(({ viewColumn }) => column && viewColumn > column)?.viewColumn;
  return {
    viewColumn: next ?? (column ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active),
    preserveFocus: true,
    preview: true,
  };
}
