// What stays in sight while a preview beside the source scrolls: its first lines, which stick, and a mark on its tab.

import * as vscode from "vscode";

import { choiceLabels, commentMark, stageLabel } from "../labels";
import type { Preview } from "../preview";

const legend = new vscode.SemanticTokensLegend(["keyword"]);

/** The comments that are put before a stage's text. */
export function headerOf(preview: Preview): string[] {
  const choices = choiceLabels(preview).map(({ label }) => label);
  const lines = [stageLabel(preview), ...(choices.length > 0 ? [choices.join(" · ")] : [])];
  return lines.map((line) => `${commentMark(preview.stage)} ${line.replace(/\s+/g, " ")}`);
}

export class StateInSight {
  private readonly marksChanged = new vscode.EventEmitter<vscode.Uri[]>();
  private readonly subscriptions: vscode.Disposable;

  constructor(scheme: string, previewAt: (uri: vscode.Uri) => Preview | undefined) {
    this.subscriptions = vscode.Disposable.from(
      this.marksChanged,
      vscode.window.registerFileDecorationProvider({
        onDidChangeFileDecorations: this.marksChanged.event,
        provideFileDecoration: (uri) => {
          const stale = previewAt(uri)?.stale;
          const colour = new vscode.ThemeColor("list.warningForeground");
          return stale === undefined ? undefined : new vscode.FileDecoration("⚠", `Stale: ${stale}`, colour);
        },
      }),
      // A line that sticks is drawn again only when its tokens change, which new semantic tokens always count as.
      vscode.languages.registerDocumentSemanticTokensProvider(
        { scheme },
        {
          provideDocumentSemanticTokens: (document) => {
            const preview = previewAt(document.uri);
            const tokens = new vscode.SemanticTokensBuilder(legend);
            for (const line of (preview ? headerOf(preview) : []).keys()) {
              tokens.push(document.lineAt(line).range, "keyword");
            }
            return tokens.build();
          },
        },
        legend,
      ),
      // Sticky scroll keeps the first line of each symbol that is in sight.
      vscode.languages.registerDocumentSymbolProvider(
        { scheme },
        {
          provideDocumentSymbols: ({ uri, lineCount }) => {
            const preview = previewAt(uri);
            return (preview ? headerOf(preview) : []).reduceRight<vscode.DocumentSymbol[]>((children, text, line) => {
              const [all, own] = [new vscode.Range(line, 0, lineCount - 1, 0), new vscode.Range(line, 0, line, 0)];
              return [
                Object.assign(new vscode.DocumentSymbol(text, "", vscode.SymbolKind.String, all, own), { children }),
              ];
            }, []);
          },
        },
      ),
    );
  }

  refresh(uris: vscode.Uri[]): void {
    this.marksChanged.fire(uris);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
