// The server's command only reports a verdict, which suits any client. This one also shows the output.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

export function withTests(others: Middleware): Middleware {
  return {
    ...others,
    executeCommand: (command, parameters: unknown[], next): unknown => {
      if (command === "mlir-analyzer.runTest") {
        return vscode.commands.executeCommand("mlir-analyzer.runLitTest", parameters[0]);
      }
      return others.executeCommand ? others.executeCommand(command, parameters, next) : next(command, parameters);
    },
  };
}
