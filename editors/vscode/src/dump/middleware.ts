// Views of a dump in place of the server's file, and folding it when it opens.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import { intercept } from "../server/intercept";
import type { DumpCommand } from "./protocol";

const commands = { diff: "showPassChanges", history: "showHistory", test: "extractTest" };

export function withDumps(others: Middleware): Middleware {
  return {
    ...intercept(others, "mlir-analyzer.dump", (at) =>
      vscode.commands.executeCommand(`mlir-analyzer.${commands[(at as DumpCommand).show]}`, at),
    ),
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
