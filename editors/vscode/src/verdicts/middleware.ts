// The lenses that say how far an analysis got: their tooltips, and a click that shows the cause where it lies.

import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

import { intercept } from "../server/intercept";

const serverCommand = "mlir-analyzer.verdict";

interface VerdictCommand {
  textDocument: lsp.TextDocumentIdentifier;
  range: lsp.Range;
  explanation: string;
}

async function showCause({ textDocument, range: { start } }: VerdictCommand): Promise<void> {
  const selection = new vscode.Range(start.line, start.character, start.line, start.character);
  await vscode.window.showTextDocument(vscode.Uri.parse(textDocument.uri), { selection });
  await vscode.commands.executeCommand("editor.action.showHover");
}

/** There they push no button out of a narrow editor, and none moves when their words change. An offer to run goes along. */
function withVerdictsLast(lenses: vscode.CodeLens[]): vscode.CodeLens[] {
  const goesLast = ({ command }: vscode.CodeLens, index: number): boolean =>
    command?.command === serverCommand ||
    (command?.command === "mlir-analyzer.run" && lenses[index - 1]?.command?.command === serverCommand);
  return [...lenses.filter((lens, index) => !goesLast(lens, index)), ...lenses.filter(goesLast)];
}

export function withVerdicts(others: lsp.Middleware): lsp.Middleware {
  return {
    ...intercept(others, serverCommand, (verdict) => showCause(verdict as VerdictCommand)),
    provideCodeLenses: async (document, token, next) => {
      const lenses = await (others.provideCodeLenses?.(document, token, next) ?? next(document, token));
      for (const { command } of lenses ?? []) {
        if (command?.command === serverCommand) {
          command.tooltip = (command.arguments?.[0] as VerdictCommand).explanation;
        }
      }
      return lenses && withVerdictsLast(lenses);
    },
  };
}
