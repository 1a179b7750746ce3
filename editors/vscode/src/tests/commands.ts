// Running lit tests from a lens, the command palette or the Testing view.

import * as vscode from "vscode";

import { messageOf } from "../plain-text";
import type { Server } from "../server/server";
import { Explorer } from "./explorer";
import { Outputs } from "./outputs";
import type { TestParams, TestResult } from "./protocol";

export function registerTests(server: Server): vscode.Disposable[] {
  const outputs = new Outputs();
  const explorer = new Explorer(server, (result) => outputs.open(result));

  const atCursor = (): TestParams | undefined => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return uri && { textDocument: { uri: Outputs.testOf(uri).toString() } };
  };
  const run = async (given?: TestParams): Promise<void> => {
    const params = given?.textDocument ? given : atCursor();
    const result = params && (await server.request<TestResult>("mlir-analyzer/runTest", params));
    if (result) {
      explorer.record(result);
      await outputs.open(result);
    }
  };
  const stop = async (): Promise<void> => {
    const params = atCursor();
    await (params && server.request("mlir-analyzer/stopTest", params));
  };
  const complain = (error: unknown): void => {
    void vscode.window.showErrorMessage(`The test did not run: ${messageOf(error)}`);
  };

  return [
    outputs,
    explorer,
    server.onNotification("mlir-analyzer/testResult", (result: TestResult) => {
      explorer.record(result);
      outputs.update(result);
    }),
    vscode.commands.registerCommand("mlir-analyzer.runLitTest", (params?: TestParams) => run(params).catch(complain)),
    vscode.commands.registerCommand("mlir-analyzer.stopLitTest", () => stop().catch(complain)),
  ];
}
