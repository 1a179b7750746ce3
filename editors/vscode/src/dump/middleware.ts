// The server's command opens a file, which suits any client. This one does better.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import type { DumpCommand } from "./protocol";

const commands = { diff: "showPassChanges", history: "showHistory", test: "extractTest" };

export function withDumps(others: Middleware): Middleware {
  return {
    ...others,
    executeCommand: (command, parameters: unknown[], next): unknown => {
      if (command === "mlir-analyzer.dump") {
        const at = parameters[0] as DumpCommand;
        return vscode.commands.executeCommand(`mlir-analyzer.${commands[at.show]}`, at);
      }
      return others.executeCommand ? others.executeCommand(command, parameters, next) : next(command, parameters);
    },
    // Nothing can be folded before the editor has asked for the ranges.
    provideFoldingRanges: async (document, context, token, next) => {
      const ranges = await next(document, context, token);
      if (ranges?.some(({ kind }) => kind === vscode.FoldingRangeKind.Region)) {
        void vscode.commands.executeCommand("mlir-analyzer.foldNewDump", document);
      }
      return ranges;
    },
  };
}
