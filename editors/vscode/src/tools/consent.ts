// A workspace's settings are the project's, not the user's. No program that they name runs without a yes.

import * as vscode from "vscode";

import { plain } from "../plain-text";

const section = "mlir-analyzer";
const answersKey = "serverAnswers";

export interface ServerChoice {
  path: string;
  arguments: string[];
}

function usersOwn<Value>(key: string, fallback: Value): Value {
  return vscode.workspace.getConfiguration(section).inspect<Value>(key)?.globalValue ?? fallback;
}

/** The keys that decide what the server may run. They replace whatever a workspace has put into the section. */
export function trustSettings(): object {
  return { [section]: undefined, tools: usersOwn("tools", []), trustedWorkspace: vscode.workspace.isTrusted };
}

/** Whether the user lets a workspace choose the server. VS Code keeps the answers, outside the workspace. */
export class ServerConsent {
  private readonly asked = new Set<string>();

  constructor(
    private readonly memory: vscode.Memento,
    private readonly restart: () => Promise<void>,
  ) {}

  /** By command line. */
  get answers(): Record<string, boolean> {
    return this.memory.get(answersKey, {});
  }

  /** The user's own server, until they have allowed the workspace's. `locate` gives the full path of a program. */
  choose(locate: (path: string) => string): ServerChoice {
    const configuration = vscode.workspace.getConfiguration(section);
    const own = { path: usersOwn("server.path", ""), arguments: usersOwn<string[]>("server.arguments", []) };
    const named = {
      path: configuration.get("server.path", ""),
      arguments: configuration.get<string[]>("server.arguments", []),
    };
    if (JSON.stringify(named) === JSON.stringify(own)) {
      return own;
    }
    const words = [locate(named.path), ...named.arguments];
    const commandLine = words.map((word) => (/^[\w./=+-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
    const answer = this.answers[commandLine];
    if (answer === undefined && !this.asked.has(commandLine)) {
      this.asked.add(commandLine);
      void this.ask(commandLine);
    }
    return answer === true ? named : own;
  }

  /** `undefined` withdraws the answer. */
  async record(commandLine: string, allowed: boolean | undefined): Promise<void> {
    const wasAllowed = this.answers[commandLine] === true;
    const others = Object.entries(this.answers).filter(([other]) => other !== commandLine);
    const answers = allowed === undefined ? others : [...others, [commandLine, allowed]];
    this.asked.add(commandLine);
    await this.memory.update(answersKey, Object.fromEntries(answers));
    if (wasAllowed !== (allowed === true)) {
      await this.restart();
    }
  }

  private async ask(commandLine: string): Promise<void> {
    const question = `This workspace's settings name another language server. Allow ${commandLine} to run, with your rights?`;
    const answer = await vscode.window.showInformationMessage(plain(question), "Allow", "Not now", "Never");
    if (answer === "Allow" || answer === "Never") {
      await this.record(commandLine, answer === "Allow");
    }
  }
}
