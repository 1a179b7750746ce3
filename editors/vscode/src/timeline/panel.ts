// The panel that holds the picture of a timeline.

import * as vscode from "vscode";

import { columnBeside, sourceColumn } from "../preview/beside/tabs";
import type { Preview } from "../preview/preview";
import type { FromPage, ToPage } from "./protocol";

export function showTimeline(preview: Preview, extension: vscode.Uri): void {
  const assets = vscode.Uri.joinPath(extension, "out");
  const panel = vscode.window.createWebviewPanel(
    "mlir-analyzer.timeline",
    preview.result.title,
    { viewColumn: columnBeside(preview), preserveFocus: true },
    { enableScripts: true, localResourceRoots: [assets] },
  );
  const { webview } = panel;
  const post = (message: ToPage): void => void webview.postMessage(message);
  const draw = (): void => {
    const { result, stale } = preview;
    const notice = stale === undefined ? (result.refusal?.message ?? "") : `⚠ Stale: ${stale}`;
    const choices = result.choices.map((choice) => ({ ...choice, chosen: preview.chosenValue(choice.id) }));
    panel.title = result.title;
    post({ type: "draw", timeline: result.timeline ?? null, choices, notice, stale: stale !== undefined });
  };

  const subscriptions = vscode.Disposable.from(
    preview,
    preview.onDidChange(draw),
    panel.onDidChangeViewState(() => {
      preview.setShown(panel.visible);
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor.document === preview.source) {
        post({ type: "cursor", line: textEditor.selection.active.line });
      }
    }),
    webview.onDidReceiveMessage(async (message: FromPage) => {
      if (message.type === "ready") {
        draw();
        return;
      }
      if (message.type === "choose") {
        await preview.configure({ [message.choice]: message.value });
        return;
      }
      const { start, end } = message.range;
      const selection = new vscode.Range(start.line, start.character, end.line, end.character);
      await vscode.window.showTextDocument(preview.source.uri, {
        viewColumn: sourceColumn(preview) ?? vscode.ViewColumn.One,
        selection,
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
}
