// The panel that holds the picture of a timeline.

import * as vscode from "vscode";

import { toRange } from "../positions";
import { columnBeside, sourceColumn } from "../preview/beside/tabs";
import type { Preview } from "../preview/preview";
import type { Drawing, FromPage, ToPage } from "./protocol";

/** What a panel shows: the analysis's timeline, or that of a run. */
interface Subject {
  source: vscode.TextDocument;
  title: () => string;
  drawing: () => Drawing;
  onDidChange: (draw: () => void) => vscode.Disposable;
  choose?: (choice: string, value: string) => Promise<unknown>;
}

export function showTimeline(preview: Preview, extension: vscode.Uri): void {
  const panel = openTimelinePanel(extension, {
    source: preview.source,
    title: () => preview.result.title,
    drawing: () => {
      const { result, stale } = preview;
      const notice = stale === undefined ? (result.refusal?.message ?? "") : `⚠ Stale: ${stale}`;
      const choices = result.choices.map((choice) => ({ ...choice, chosen: preview.chosenValue(choice.id) }));
      return { timeline: result.timeline ?? null, choices, notice, stale: stale !== undefined };
    },
    onDidChange: (draw) => preview.onDidChange(draw),
    choose: (choice, value) => preview.configure({ [choice]: value }),
  });
  panel.onDidChangeViewState(() => {
    preview.setShown(panel.visible);
  });
  panel.onDidDispose(() => {
    preview.dispose();
  });
}

export function openTimelinePanel(extension: vscode.Uri, subject: Subject): vscode.WebviewPanel {
  const assets = vscode.Uri.joinPath(extension, "out");
  const panel = vscode.window.createWebviewPanel(
    "mlir-analyzer.timeline",
    subject.title(),
    { viewColumn: columnBeside(subject), preserveFocus: true },
    { enableScripts: true, localResourceRoots: [assets] },
  );
  const { webview } = panel;
  const post = (message: ToPage): void => void webview.postMessage(message);
  const draw = (): void => {
    panel.title = subject.title();
    post({ type: "draw", ...subject.drawing() });
  };

  const subscriptions = vscode.Disposable.from(
    subject.onDidChange(draw),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor.document === subject.source) {
        post({ type: "cursor", line: textEditor.selection.active.line });
      }
    }),
    webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type === "ready") {
        draw();
        return;
      }
      if (message.type === "choose") {
        await subject.choose?.(message.choice, message.value);
        return;
      }
      await vscode.window.showTextDocument(subject.source.uri, {
        viewColumn: sourceColumn(subject) ?? vscode.ViewColumn.One,
        selection: toRange(message.range),
      });
    }),
  );
  panel.onDidDispose(() => {
    subscriptions.dispose();
  });

  // Nothing of the user's enters this markup: the page receives it as data and sets it as text.
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  webview.html = `<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
        <link rel="stylesheet" href="${asset("timeline/page.css")}">
      </head>
      <body><script src="${asset("timeline/page.js")}"></script></body>
    </html>`;
  return panel;
}
