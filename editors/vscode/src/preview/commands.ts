// The commands that open previews and act on them.

import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import type { Server } from "../server/server";
import { showTimeline } from "../timeline/panel";
import { PreviewDocuments } from "./documents";
import { opensBeside } from "./middleware";
import { Preview, requestPreview } from "./preview";
import type { PreviewOptions, PreviewParams, Stage } from "./protocol";
import { optionNames } from "./toolbar";

const extensions: Record<Stage["language"], string> = { mlir: "mlir", llvm: "ll", spirv: "spvasm", text: "txt" };

export function registerPreviews(server: Server, extension: vscode.Uri): vscode.Disposable[] {
  const documents = new PreviewDocuments();
  let lastPipeline = "canonicalize,cse";

  async function askForPipeline(value = lastPipeline): Promise<string | undefined> {
    const typed = await vscode.window.showInputBox({
      title: "Preview a pass pipeline",
      prompt: "Passes as mlir-opt takes them: a pipeline or its flags. Each pass becomes a stage.",
      value,
    });
    return typed?.trim() ? (lastPipeline = typed.trim()) : undefined;
  }

  /** Menus pass the editor's URI; lenses and code actions pass the request's parameters. */
  async function open(view: "inline" | "beside", argument: unknown, given: PreviewOptions = {}): Promise<void> {
    const place = await placeOf(argument);
    if (place === undefined) {
      return;
    }
    const options = { ...place.options, ...given };
    // Inline and unless told otherwise, the op at the cursor is tried before its function.
    const attempts = view === "inline" && !options.scope ? [{ ...options, scope: "op" as const }, options] : [options];
    const preview = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Lowering" },
      () => firstPreview(server, place, attempts),
    );
    if (preview === undefined) {
      void vscode.window.showInformationMessage(
        "Nothing to preview here. Put the cursor in a function with MPI calls, a GPU kernel or a Sair program.",
      );
    } else if (preview.result.target === "mpi-timeline") {
      showTimeline(preview, extension);
    } else if (view === "beside" || opensBeside(preview.result.target)) {
      await documents.showBeside(preview);
    } else {
      await documents.showInline(preview);
    }
  }

  const opening: Record<string, (argument: unknown) => Promise<void>> = {
    previewInline: (argument) => open("inline", argument),
    previewBeside: (argument) => open("beside", argument),
    previewTimeline: (argument) => open("beside", argument, { target: "mpi-timeline" }),
    previewPipeline: async (argument) => {
      const pipeline = await askForPipeline();
      if (pipeline !== undefined) {
        await open("beside", argument, { target: "pipeline", pipeline });
      }
    },
  };
  const acting: Record<string, (preview: Preview, option?: unknown) => unknown> = {
    previousStage: (preview) => {
      preview.select(preview.neighbour(-1) ?? preview.index);
    },
    nextStage: (preview) => {
      preview.select(preview.neighbour(1) ?? preview.index);
    },
    showRefusal: (preview) => {
      preview.select(preview.stages.length - 1);
    },
    chooseStage,
    chooseOptions,
    savePreview,
    diffStage: (preview) => documents.showDiff(preview),
    moveBeside: (preview) => documents.showBeside(preview),
    editPipeline: async (preview) => {
      preview.configure({ pipeline: (await askForPipeline(preview.options.pipeline)) ?? preview.options.pipeline });
    },
  };

  return [
    ...documents.register(),
    ...Object.entries(opening).map(([name, run]) => command(name, run)),
    ...Object.entries(acting).map(([name, run]) =>
      command(name, (uri, option) => {
        const preview = documents.find(uri instanceof vscode.Uri ? uri : undefined);
        return preview && run(preview, option);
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

interface Place {
  source: vscode.TextDocument;
  position: vscode.Position;
  options: PreviewOptions;
}

async function placeOf(argument: unknown): Promise<Place | undefined> {
  if (typeof argument === "object" && argument !== null && "textDocument" in argument) {
    const { textDocument, position, ...options } = argument as PreviewParams;
    const source = await vscode.workspace.openTextDocument(vscode.Uri.parse(textDocument.uri));
    return { source, position: new vscode.Position(position.line, position.character), options };
  }
  const editor = vscode.window.activeTextEditor;
  return editor && { source: editor.document, position: editor.selection.active, options: {} };
}

async function firstPreview(
  server: Server,
  { source, position }: Place,
  attempts: PreviewOptions[],
): Promise<Preview | undefined> {
  const { version } = source;
  for (const options of attempts) {
    const result = await requestPreview(server, source, position, options);
    if (result) {
      return new Preview(server, source, position, options, result, version);
    }
  }
  return undefined;
}

async function chooseStage(preview: Preview): Promise<void> {
  const items = preview.stages.map(({ name, unchanged }, index) => ({
    label: `${index + 1}. ${plain(name)}`,
    description: index === preview.index ? "shown" : unchanged ? "changed nothing" : "",
    index,
  }));
  const picked = await vscode.window.showQuickPick(items, { title: "Stage" });
  if (picked && picked.index < preview.stages.length) {
    preview.select(picked.index);
  }
}

async function chooseOptions(preview: Preview, only?: unknown): Promise<void> {
  const titles = { mpi: "MPI library", api: "SPIR-V API", scope: "Scope" };
  const items = (["mpi", "api", "scope"] as const)
    .filter((option) => (typeof only === "string" ? option === only : preview.offers(option)))
    .flatMap((option) => [
      { label: titles[option], kind: vscode.QuickPickItemKind.Separator, choice: {} },
      ...Object.entries(optionNames[option]).map(([value, label]) => ({
        label,
        description: preview.result[option] === value ? "shown" : "",
        choice: { [option]: value },
      })),
    ]);
  const picked = await vscode.window.showQuickPick(items);
  if (picked) {
    preview.configure(picked.choice);
  }
}

async function savePreview(preview: Preview): Promise<void> {
  if (preview.refused) {
    void vscode.window.showInformationMessage("A refused lowering has nothing to save.");
    return;
  }
  const { text, language } = preview.stage;
  const { uri } = preview.source;
  const path = uri.path.replace(/(\.mlir)?$/, `.lowered.${extensions[language]}`);
  const destination = await vscode.window.showSaveDialog({
    defaultUri: uri.scheme === "file" ? uri.with({ path }) : undefined,
  });
  if (destination) {
    await vscode.workspace.fs.writeFile(destination, Buffer.from(text.replace(/\n?$/, "\n")));
  }
}
