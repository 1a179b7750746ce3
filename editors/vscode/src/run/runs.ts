// The runs in progress. A file has at most one, and a terminal that its runs share.

import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import { Findings } from "./findings";
import { execute } from "./process";
import type { RunCommand } from "./protocol";
import { RunTerminal } from "./terminal";

export class Runs {
  private readonly running = new Map<string, { name: string; controller: AbortController }>();
  private readonly terminals = new Map<string, RunTerminal>();
  private readonly stopButton = vscode.window.createStatusBarItem("run", vscode.StatusBarAlignment.Left);
  private readonly findings: Findings;

  constructor(extension: vscode.Uri) {
    this.findings = new Findings(extension);
    this.stopButton.name = "MLIR Run";
    this.stopButton.command = "mlir-analyzer.stopRun";
  }

  /** Takes the place of the file's last run. */
  async start(source: vscode.TextDocument, { command, range }: RunCommand): Promise<void> {
    const [key, name, controller] = [source.uri.toString(), path.basename(source.fileName), new AbortController()];
    const { version } = source;
    this.stop(key);
    this.findings.clear(source);
    const terminal = this.terminalOf(key, name);
    terminal.showEmpty();
    terminal.remark(`Running ${name.replace(/\p{Cc}/gu, "?")}${source.isDirty ? ", with its unsaved changes" : ""}`);
    this.running.set(key, { name, controller });
    this.showState();

    const { signal } = controller;
    const print = (text: string): void => {
      if (!signal.aborted) {
        terminal.print(text);
      }
    };
    const launch = { command, text: source.getText(), folder: folderOf(source), print, signal };
    const { summary, report } = await execute(launch).catch((error: unknown) => ({
      summary: `could not start: ${messageOf(error)}`,
      report: undefined,
    }));
    if (!signal.aborted) {
      this.finish(key, summary);
      if (report) {
        this.findings.show(source, version, report, range);
      }
    }
  }

  stopAll(): void {
    for (const key of [...this.running.keys()]) {
      this.stop(key);
    }
  }

  private stop(key: string): void {
    const run = this.running.get(key);
    if (run) {
      run.controller.abort();
      this.finish(key, "was stopped");
    }
  }

  private finish(key: string, summary: string): void {
    this.running.delete(key);
    this.terminals.get(key)?.remark(`The run ${summary}`);
    this.showState();
  }

  private terminalOf(key: string, name: string): RunTerminal {
    let terminal = this.terminals.get(key);
    if (!terminal || terminal.isClosed) {
      terminal = new RunTerminal(name, () => {
        this.stop(key);
      });
      this.terminals.set(key, terminal);
    }
    return terminal;
  }

  private showState(): void {
    const names = [...this.running.values()].map(({ name }) => plain(name));
    void vscode.commands.executeCommand("setContext", "mlir-analyzer.isRunning", names.length > 0);
    this.stopButton.text = `$(debug-stop) Stop ${names.join(", ")}`;
    this.stopButton[names.length > 0 ? "show" : "hide"]();
  }

  dispose(): void {
    this.stopAll();
    vscode.Disposable.from(this.findings, this.stopButton, ...this.terminals.values()).dispose();
  }
}

function folderOf({ uri }: vscode.TextDocument): string | undefined {
  const own = uri.scheme === "file" ? [path.dirname(uri.fsPath)] : [];
  return [...own, ...(vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath)].find(existsSync);
}
