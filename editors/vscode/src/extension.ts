import type * as vscode from "vscode";

import { registerBytecode } from "./bytecode";
import { registerDumps } from "./dump/commands";
import { registerPreviews } from "./preview/commands";
import { registerRuns } from "./run/commands";
import { Server } from "./server/server";
import { registerTests } from "./tests/commands";
import { registerTools } from "./tools/menu";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  server = new Server(context);
  context.subscriptions.push(...registerPreviews(server, context.extensionUri), ...registerBytecode(server));
  context.subscriptions.push(...registerTests(server), ...registerDumps(server));
  context.subscriptions.push(registerTools(server), ...registerRuns(server, context.extensionUri));
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
