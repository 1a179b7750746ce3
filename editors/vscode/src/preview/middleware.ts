// The server's preview command opens a file, which suits any client. This one does better.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import type { PreviewParams } from "./protocol";

const serverCommand = "mlir-analyzer.preview";

/** These are about a whole program, so there is no op to show them under. */
export function opensBeside(target: PreviewParams["target"]): boolean {
  return target === "mpi-timeline" || target === "pipeline";
}

function withBesideLens(lens: vscode.CodeLens): vscode.CodeLens[] {
  const params = lens.command?.arguments?.[0] as PreviewParams | undefined;
  if (lens.command?.command !== serverCommand || opensBeside(params?.target)) {
    return [lens];
  }
  const beside = {
    title: "beside",
    tooltip: `${lens.command.title}, beside the source`,
    command: "mlir-analyzer.previewBeside",
    arguments: [params],
  };
  return [lens, new vscode.CodeLens(lens.range, beside)];
}

export const previewMiddleware: Middleware = {
  executeCommand: (command, parameters: unknown[], next): unknown =>
    command === serverCommand
      ? vscode.commands.executeCommand("mlir-analyzer.previewInline", parameters[0])
      : next(command, parameters),
  provideCodeLenses: async (document, token, next) => (await next(document, token))?.flatMap(withBesideLens),
};
