// The server's command only reports a verdict, which suits any client. This one also shows the output.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import { intercept } from "../server/intercept";

export function withTests(others: Middleware): Middleware {
  return intercept(others, "mlir-analyzer.runTest", (params) =>
    vscode.commands.executeCommand("mlir-analyzer.runLitTest", params),
  );
}
