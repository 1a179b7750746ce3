// Previews as read-only documents in tabs of their own: beside the source, or compared with the stage before.

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as vscode from "vscode";

import { languageId } from "../labels";
import type { Preview } from "../preview";
import type { Stage } from "../protocol";
import { Highlights } from "./highlights";
import { headerOf, StateInSight } from "./state";
import { toolbar } from "./toolbar";

const scheme = "mlir-analyzer-preview";

// A URI's authority names the preview, and its query which of the preview's documents it is.
type Role = "beside" | "before" | "after";

export class PreviewTabs {
  private readonly previews = new Map<string, Preview>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly toolbarChanged = new vscode.EventEmitter<void>();
  private readonly highlights = new Highlights();
  private readonly state = new StateInSight(scheme, (uri) => this.named(uri));
  private readonly subscriptions: vscode.Disposable;
  /** Tabs are opened, renamed and cleared away one after another. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor() {
    this.subscriptions = vscode.Disposable.from(
      this.textChanged,
      this.toolbarChanged,
      this.highlights,
      this.state,
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.textChanged.event,
        provideTextDocumentContent: (uri) => {
          const preview = this.named(uri);
          return preview ? [...headerOf(preview), this.stageOf(uri)?.text].join("\n") : "This preview is closed.";
        },
      }),
      vscode.languages.registerCodeLensProvider(
        { scheme },
        {
          onDidChangeCodeLenses: this.toolbarChanged.event,
          provideCodeLenses: ({ uri }) => {
            const preview = this.named(uri);
            return preview && uri.query !== "before" ? toolbar(preview, uri, uri.query === "after") : [];
          },
        },
      ),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        for (const [id, preview] of this.previews) {
          preview.setShown(editorsOf(id).length > 0);
        }
        this.light();
      }),
      vscode.window.tabGroups.onDidChangeTabs(() => void this.enqueue(() => this.tidy())),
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
    );
  }

  named(uri: unknown): Preview | undefined {
    return uri instanceof vscode.Uri && uri.scheme === scheme ? this.previews.get(uri.authority) : undefined;
  }

  newestInSight(): Preview | undefined {
    return [...this.previews].findLast(([id]) => editorsOf(id).length > 0)?.[1];
  }

  /** An open preview that shows just the same. */
  twinOf(preview: Preview): Preview | undefined {
    const settings = (it: Preview): string =>
      JSON.stringify([it.options.pipeline, ...it.result.choices.map(({ id }) => it.chosenValue(id))]);
    return [...this.previews.values()].find((it) => it.hasSubjectOf(preview) && settings(it) === settings(preview));
  }

  showBeside(preview: Preview, viewColumn = columnBeside(preview)): Promise<void> {
    return this.enqueue(async () => {
      await this.openTab(preview, false, { viewColumn, preserveFocus: true });
      this.light(true);
    });
  }

  /** Both sides follow the typing and the stepping. */
  showDiff(preview: Preview): Promise<void> {
    const viewColumn = tabsOf(this.idOf(preview))[0]?.group.viewColumn ?? columnBeside(preview);
    return this.enqueue(() => this.openTab(preview, true, { viewColumn }));
  }

  /** Goes back to the preview's own tab or, from an inline preview, to the source. */
  leaveDiff(preview: Preview): Promise<void> {
    return this.enqueue(async () => {
      const tabs = tabsOf(this.idOf(preview));
      const own = tabs.find((tab) => !isDiff(tab));
      await (own
        ? this.openTab(preview, false, { viewColumn: own.group.viewColumn })
        : vscode.window.showTextDocument(preview.source.uri, { viewColumn: sourceColumn(preview) }));
      await vscode.window.tabGroups.close(tabsOf(this.idOf(preview)).filter(isDiff), true);
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.subscriptions, ...this.previews.values()).dispose();
  }

  private enqueue(task: () => Promise<void>): Promise<void> {
    const done = this.queue.then(task);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private async openTab(preview: Preview, diff: boolean, place: vscode.TextDocumentShowOptions): Promise<void> {
    const options = { ...place, preview: false };
    if (diff) {
      const [before, after] = [await this.open(preview, "before"), await this.open(preview, "after")];
      // Left to itself, it scrolls to the first change and hides the link that leads back.
      const atTop = { ...options, selection: new vscode.Range(0, 0, 0, 0) };
      await vscode.commands.executeCommand("vscode.diff", before.uri, after.uri, diffTitle(preview), atTop);
    } else {
      await vscode.window.showTextDocument(await this.open(preview, "beside"), options);
    }
  }

  /** Ends the previews whose tabs are closed. A tab cannot be renamed, so one with an outdated name is replaced. */
  private async tidy(): Promise<void> {
    for (const [id, preview] of this.previews) {
      if (tabsOf(id).length === 0) {
        preview.dispose();
        this.previews.delete(id);
        this.announce();
      }
      const isOutdated = (tab: vscode.Tab): boolean =>
        uriOf(tab)?.path !== pathOf(preview, isDiff(tab) ? "after" : "beside");
      for (const tab of tabsOf(id).filter((tab) => tab.isActive && isOutdated(tab))) {
        const { viewColumn, isActive } = tab.group;
        const old = uriOf(tab)?.toString();
        await this.openTab(preview, isDiff(tab), { viewColumn, preserveFocus: !isActive });
        await vscode.window.tabGroups.close(
          tabsOf(id).filter((it) => it.group.viewColumn === viewColumn && uriOf(it)?.toString() === old),
          true,
        );
      }
    }
  }

  private async open(preview: Preview, role: Role): Promise<vscode.TextDocument> {
    const uri = vscode.Uri.from({ scheme, path: pathOf(preview, role), authority: this.adopt(preview), query: role });
    const document = await vscode.workspace.openTextDocument(uri);
    await this.setLanguage(document);
    return document;
  }

  private idOf(preview: Preview): string | undefined {
    return [...this.previews].find(([, other]) => other === preview)?.[0];
  }

  private adopt(preview: Preview): string {
    const known = this.idOf(preview);
    if (known !== undefined) {
      return known;
    }
    // Tabs outlive the window's session, so an id is never used again.
    const id = randomUUID();
    this.previews.set(id, preview);
    preview.onDidChange(() => {
      const documents = vscode.workspace.textDocuments.filter(
        ({ uri }) => uri.scheme === scheme && uri.authority === id,
      );
      for (const document of documents) {
        this.textChanged.fire(document.uri);
        void this.setLanguage(document);
      }
      this.state.refresh(documents.map(({ uri }) => uri));
      this.toolbarChanged.fire();
      this.light();
      void this.enqueue(() => this.tidy());
    });
    this.announce();
    return id;
  }

  private stageOf(uri: vscode.Uri): Pick<Stage, "text" | "language" | "syntax"> | undefined {
    const preview = this.named(uri);
    if (preview && uri.query === "before") {
      return preview.stages[preview.index - 1] ?? { text: preview.sourceText, language: "mlir" };
    }
    return preview?.stage;
  }

  private async setLanguage(document: vscode.TextDocument): Promise<void> {
    const wanted = languageId(this.stageOf(document.uri) ?? { language: "text" });
    if (document.languageId !== wanted) {
      await vscode.languages.setTextDocumentLanguage(document, wanted);
    }
  }

  private light(reveal = false): void {
    const shown = [...this.previews].map(([id, preview]) => ({ preview, editors: editorsOf(id) }));
    const inSight = shown.filter(({ editors }) => editors.length > 0);
    this.highlights.draw(inSight, vscode.window.activeTextEditor, reveal);
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "mlir-analyzer.hasPreview", this.previews.size > 0);
  }
}

function diffTitle(preview: Preview): string {
  return `Changes by ${preview.stage.name}`;
}

/** VS Code shows the path's last part as the title, and the rest beside it. */
function pathOf(preview: Preview, role: Role): string {
  const title = role === "beside" ? preview.result.title : diffTitle(preview);
  return `/${posix.basename(preview.source.uri.path)}/${title.replaceAll("/", " ")}`;
}

function isDiff({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputTextDiff;
}

function uriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) {
    return input.modified;
  }
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

function tabsOf(id: string | undefined): vscode.Tab[] {
  const all = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
  return all.filter((tab) => uriOf(tab)?.scheme === scheme && uriOf(tab)?.authority === id);
}

function editorsOf(id: string): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter(
    ({ document: { uri } }) => uri.scheme === scheme && uri.authority === id && uri.query !== "before",
  );
}

export function sourceColumn(preview: Pick<Preview, "source">): vscode.ViewColumn | undefined {
  return vscode.window.visibleTextEditors.find(({ document, viewColumn }) => document === preview.source && viewColumn)
    ?.viewColumn;
}

/** The column after the source's, whichever has the focus. */
export function columnBeside(preview: Pick<Preview, "source">): vscode.ViewColumn {
  const column = sourceColumn(preview);
  const next = vscode.window.tabGroups.all.find(({ viewColumn }) => column && viewColumn > column)?.viewColumn;
  return next ?? (column ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
}
