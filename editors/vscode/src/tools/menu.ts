// The list of a project's programs, in which the user allows one or withdraws an answer.

import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import type { Server } from "../server/server";

type State = "allowed" | "refused" | "found" | "setting";

interface Entry {
  program: string;
  project?: string;
  state: State;
}

interface Item extends vscode.QuickPickItem {
  perform: () => Thenable<unknown>;
}

const verbs: Record<State, string> = {
  allowed: "Withdraw",
  refused: "Allow",
  found: "Allow",
  setting: "Open the setting for",
};

const descriptions: Record<State, string> = {
  allowed: "Allowed for",
  refused: "Refused for",
  found: "Found for",
  setting: "Allowed everywhere by your settings",
};

function toolItem(server: Server, entry: Entry): Item {
  const changed: Entry = { ...entry, state: entry.state === "allowed" ? "found" : "allowed" };
  return {
    label: plain(`${verbs[entry.state]} ${entry.program}`),
    detail: plain(`${descriptions[entry.state]} ${entry.project ?? ""}`),
    perform: () =>
      entry.state === "setting"
        ? vscode.commands.executeCommand("workbench.action.openSettings", "mlir-analyzer.tools")
        : server.request("mlir-analyzer/setTool", changed),
  };
}

function serverItems({ consent }: Server): Item[] {
  return Object.entries(consent.answers).map(([commandLine, allowed]) => ({
    label: plain(`${allowed ? "Withdraw" : "Allow"} ${commandLine}`),
    detail: `${allowed ? "Allowed" : "Refused"} as this workspace's language server`,
    perform: () => consent.record(commandLine, allowed ? undefined : true),
  }));
}

async function manage(server: Server): Promise<void> {
  const ofServer = serverItems(server);
  // An answer about the server can be withdrawn also when that server does not start.
  const entries = await server.request<Entry[]>("mlir-analyzer/tools", {}).catch((error: unknown) => {
    if (ofServer.length === 0) {
      throw error;
    }
    return [];
  });
  const items = [...entries.map((entry) => toolItem(server, entry)), ...ofServer];
  if (items.length === 0) {
    const none = vscode.workspace.isTrusted
      ? "No open file names an opt tool that is on PATH or in a build folder."
      : "No tool is run in a workspace that is not trusted.";
    void vscode.window.showInformationMessage(none);
    return;
  }
  const picked = await vscode.window.showQuickPick(items, { title: "Programs that may run with your rights" });
  await picked?.perform();
}

export function registerTools(server: Server): vscode.Disposable {
  return vscode.commands.registerCommand("mlir-analyzer.manageTools", () =>
    manage(server).catch((error: unknown) => void vscode.window.showErrorMessage(messageOf(error))),
  );
}
