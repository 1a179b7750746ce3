// What a run has found: its fault as a diagnostic, and the timeline of a hang.

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";

import { toRange } from "../positions";
import { openTimelinePanel } from "../timeline/panel";
import type { Timeline } from "../timeline/protocol";
import type { Report } from "./protocol";

export class Findings {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("mlir-analyzer run");
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly subscriptions = vscode.Disposable.from(
    this.diagnostics,
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) {
        this.diagnostics.delete(document.uri);
      }
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      this.diagnostics.delete(uri);
    }),
  );

  constructor(private readonly extension: vscode.Uri) {}

  clear({ uri }: vscode.TextDocument): void {
    this.diagnostics.delete(uri);
    this.panels.get(uri.toString())?.dispose();
  }

  /** `version` is that of the text that ran. The report's places mean nothing in another. */
  show(source: vscode.TextDocument, version: number, { fault, timeline }: Report, fallback: Range): void {
    const [error, ...notes] = fault;
    if (error && source.version === version && !source.isClosed) {
      const diagnostic = new vscode.Diagnostic(toRange(error.range ?? fallback), error.message);
      diagnostic.source = this.diagnostics.name;
      diagnostic.relatedInformation = notes.map(({ message, range }) => ({
        message,
        location: new vscode.Location(source.uri, range ? toRange(range) : diagnostic.range),
      }));
      this.diagnostics.set(source.uri, [diagnostic]);
    }
    if (timeline) {
      this.showTimeline(source, version, timeline);
    }
  }

  private showTimeline(source: vscode.TextDocument, version: number, timeline: Timeline): void {
    const panel = openTimelinePanel(this.extension, {
      source,
      title: () => "Timeline of the run",
      drawing: () => {
        const stale = source.version !== version;
        const notice = stale ? "⚠ Stale: the text has changed since this run, so lines may have moved" : "";
        return { timeline, choices: [], notice, stale };
      },
      onDidChange: (draw) =>
        vscode.workspace.onDidChangeTextDocument(({ document }) => {
          if (document === source && source.version !== version) {
            draw();
          }
        }),
    });
    const key = source.uri.toString();
    this.panels.set(key, panel);
    panel.onDidDispose(() => this.panels.delete(key));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
