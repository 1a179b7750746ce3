// The commands that open previews and act on them.

import * as vscode from "vscode";

import { showHistoryInStages } from "../dump/history";
import { messageOf, plain } from "../plain-text";
import { cursorOf } from "../positions";
import type { Server } from "../server/server";
import { showTimeline } from "../timeline/panel";
import { Anchor } from "./anchor";
import { PreviewTabs, sourceColumn } from "./beside/tabs";
import { askForChoice, askForPipeline, chooseStage, savePreview } from "./dialogs";
import { InlinePreviews } from "./inline/previews";
import { Preview, type Place } from "./preview";
import type { Previewable, PreviewOptions, PreviewParams } from "./protocol";

/** Each open preview is lowered again after an edit, and takes a dozen lines. */
const mostOpenedAtOnce = 100;

export function registerPreviews(server: Server, extension: vscode.Uri): vscode.Disposable[] {
  const tabs = new PreviewTabs();
  const inline = new InlinePreviews(server);
  /** Where previews that are being opened under every op are still wanted. */
  const filling = new WeakSet<vscode.TextDocument>();

  async function sayWherePreviewsAre(): Promise<void> {
    const places = new Set((await server.previewKinds()).map((kind) => kind.place));
    const anyOf = new Intl.ListFormat("en", { type: "disjunction" }).format(places);
    void vscode.window.showInformationMessage(`Nothing to preview here. Put the cursor in ${anyOf}.`);
  }

  async function open(view: "inline" | "beside", argument: unknown, given: PreviewOptions = {}): Promise<void> {
    const place = await placeOf(argument);
    if (place === undefined) {
      return;
    }
    const options = { ...place.options, ...given };
    // Inline and unless told otherwise, the op at the cursor is tried before its function.
    const opFirst = view === "inline" && !options.scope;
    const preview = await lowering(
      async () =>
        (opFirst ? await Preview.open(server, { ...place, options: { ...options, scope: "op" } }) : undefined) ??
        Preview.open(server, { ...place, options }),
    );
    if (preview === undefined) {
      await sayWherePreviewsAre();
    } else if (preview.result.view === "timeline") {
      showTimeline(preview, extension);
    } else if (view === "beside" || preview.result.view === "beside") {
      const twin = tabs.twinOf(preview);
      if (twin) {
        preview.dispose();
      }
      await tabs.showBeside(twin ?? preview);
    } else {
      await toggleInline(preview);
    }
  }

  async function toggleInline(preview: Preview): Promise<void> {
    const twin = inline.twinOf(preview);
    if (twin) {
      preview.dispose();
      inline.close(twin);
    } else {
      await inline.show(preview);
      inline.reveal(preview);
    }
  }

  /** Opens the previews that are missing or, if none is, closes them all. */
  async function toggleEveryOp(argument: unknown): Promise<void> {
    const place = await placeOf(argument);
    if (place === undefined) {
      return;
    }
    const { source, position } = place;
    const params = { textDocument: { uri: source.uri.toString() }, position };
    const { ops = [] } = (await server.request<Previewable | null>("mlir-analyzer/previewable", params)) ?? {};
    const own = ops.filter((op) => op.own);
    const wanted = (own.length > 0 ? own : ops).slice(0, mostOpenedAtOnce);
    if (wanted.length === 0) {
      await sayWherePreviewsAre();
      return;
    }
    if (own.length > wanted.length) {
      void vscode.window.showInformationMessage(`Only the first ${wanted.length} of ${own.length} ops are previewed.`);
    }
    const openAt = (line: number): Preview[] => inline.of(source).filter((preview) => preview.line === line);
    const missing = wanted.filter(({ anchor }) => openAt(anchor.line).length === 0);
    if (missing.length === 0) {
      inline.close(...wanted.flatMap(({ anchor }) => openAt(anchor.line)));
    }
    // The places are followed from the start, as the user may type on while the first ops are lowered.
    const opening = missing.map((op) => ({ op, anchor: new Anchor(source, op.position) }));
    const following = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      for (const { anchor } of document === source ? opening : []) {
        anchor.follow(source, contentChanges);
      }
    });
    filling.add(source);
    await lowering(async () => {
      for (const { op, anchor } of opening) {
        const place = { source, position: anchor.position, options: { target: op.target, scope: "op" } };
        const preview = anchor.lost || source.isClosed ? undefined : await Preview.open(server, place);
        if (preview && inline.twinOf(preview)) {
          preview.dispose();
        } else if (preview) {
          await inline.show(preview);
        }
        if (!filling.has(source)) {
          inline.close(...inline.of(source).filter((open) => open === preview));
          return;
        }
      }
    }).finally(() => {
      following.dispose();
    });
  }

  /** The preview that a command means: the one it names, the focused one, the one at the cursor, or the newest. */
  function find(name: unknown): Preview | undefined {
    const editor = vscode.window.activeTextEditor;
    const own = inline.of(editor?.document);
    return (
      inline.named(name) ??
      tabs.named(name) ??
      tabs.named(editor?.document.uri) ??
      own.findLast(({ line }) => line === editor?.selection.active.line) ??
      tabs.newestInSight() ??
      own.at(-1)
    );
  }

  const isInline = (preview: Preview): boolean => inline.of(preview.source).includes(preview);

  const opening: Record<string, (argument: unknown) => unknown> = {
    previewInline: (argument) => open("inline", argument),
    previewBeside: (argument) => open("beside", argument),
    previewEveryOp: toggleEveryOp,
    closeInlinePreviews: () => {
      const source = vscode.window.activeTextEditor?.document;
      if (source) {
        filling.delete(source);
        inline.close(...inline.of(source));
      }
    },
    previewTimeline: async (argument) => {
      const timeline = (await server.previewKinds()).find(({ view }) => view === "timeline");
      await open("beside", argument, { target: timeline?.target });
    },
    previewPipeline: async (argument) => {
      const pipeline = await askForPipeline();
      if (pipeline !== undefined) {
        await open("beside", argument, { target: "pipeline", pipeline });
      }
    },
  };
  const acting: Record<string, (preview: Preview, ...rest: unknown[]) => unknown> = {
    previousStage: (preview) => {
      preview.select(preview.neighbour(-1) ?? preview.index);
    },
    nextStage: (preview) => {
      preview.select(preview.neighbour(1) ?? preview.index);
    },
    showRefusal: (preview) => {
      preview.select(preview.stages.length - 1);
    },
    explainStale: ({ stale }) =>
      stale && void vscode.window.showWarningMessage(`The preview is stale: ${plain(stale)}`),
    chooseStage,
    chooseValue: (preview, choice, value) => configure(preview, { [String(choice)]: value }),
    chooseOptions: async (preview, only) => configure(preview, await askForChoice(preview, "Show", only)),
    compareChoice: async (preview) => {
      const choice = await askForChoice(preview, "Open beside, to compare");
      if (choice) {
        const other = preview.copy();
        await configure(other, choice);
        await tabs.showBeside(other, isInline(preview) ? undefined : sourceColumn(preview));
      }
    },
    savePreview,
    diffStage: (preview) => tabs.showDiff(isInline(preview) ? preview.copy() : preview),
    leaveDiff: (preview) => tabs.leaveDiff(preview),
    moveBeside: async (preview) => {
      const moved = isInline(preview) ? preview.copy() : preview;
      inline.close(preview);
      await tabs.showBeside(moved);
    },
    closeInlinePreview: (preview) => {
      inline.close(preview);
    },
    historyInPreview: (preview) => showHistoryInStages(server, preview),
    editPipeline: async (preview) => {
      const pipeline = await askForPipeline(preview.options.pipeline);
      await configure(preview, pipeline === undefined ? undefined : { pipeline });
    },
  };

  return [
    tabs,
    inline,
    ...Object.entries(opening).map(([name, run]) => command(name, run)),
    ...Object.entries(acting).map(([name, run]) =>
      command(name, (subject, ...rest) => {
        const preview = find(subject);
        return preview && run(preview, ...rest);
      }),
    ),
  ];
}

function command(name: string, run: (...parameters: unknown[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`mlir-analyzer.${name}`, async (...parameters: unknown[]) => {
    try {
      await run(...parameters);
    } catch (error) {
      void vscode.window.showErrorMessage(`The preview failed: ${messageOf(error)}`);
    }
  });
}

async function lowering<Result>(task: () => Promise<Result>): Promise<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Lowering" }, task);
}

async function configure(preview: Preview, changes: PreviewOptions | undefined): Promise<void> {
  if (changes && !(await preview.configure(changes))) {
    void vscode.window.showInformationMessage("First put the cursor on the op to show.");
  }
}

/** Menus pass the editor's URI; lenses and code actions pass the request's parameters. */
async function placeOf(argument: unknown): Promise<Place | undefined> {
  if (typeof argument === "object" && argument !== null && "textDocument" in argument) {
    const { textDocument, position, ...options } = argument as PreviewParams;
    return { source: await vscode.workspace.openTextDocument(vscode.Uri.parse(textDocument.uri)), position, options };
  }
  const editor = vscode.window.activeTextEditor;
  return editor && { source: editor.document, position: cursorOf(editor), options: {} };
}
