// The terminal of a file's runs. VS Code's own would expand `${...}` in a file's name, and close when the program ends.

import * as vscode from "vscode";

import { plain } from "../plain-text";

const controlC = "\x03";
const reset = "\x1bc";

export class RunTerminal {
  private readonly output = new vscode.EventEmitter<string>();
  private readonly terminal: vscode.Terminal;
  /** VS Code drops what is written before it has opened the terminal. */
  private early: string[] | undefined = [];
  private isAtLineStart = true;
  isClosed = false;

  /** `stop` is called for Ctrl+C, and when the user closes the terminal. */
  constructor(name: string, stop: () => void) {
    const pty: vscode.Pseudoterminal = {
      onDidWrite: this.output.event,
      open: () => {
        this.output.fire(this.early?.join("") ?? "");
        this.early = undefined;
      },
      close: () => {
        this.isClosed = true;
        stop();
      },
      handleInput: (keys) => {
        if (keys.includes(controlC)) {
          stop();
        }
      },
    };
    const iconPath = new vscode.ThemeIcon("play");
    this.terminal = vscode.window.createTerminal({ name: `Run ${plain(name)}`, pty, iconPath, isTransient: true });
  }

  showEmpty(): void {
    this.print(reset);
    this.isAtLineStart = true;
    this.terminal.show(true);
  }

  print(text: string): void {
    const lines = text.replaceAll("\n", "\r\n");
    this.isAtLineStart = text.endsWith("\n");
    if (this.early) {
      this.early.push(lines);
    } else {
      this.output.fire(lines);
    }
  }

  /** A line of our own, set off from the program's. */
  remark(sentence: string): void {
    this.print(`${this.isAtLineStart ? "" : "\n"}\x1b[2m[${sentence}]\x1b[0m\n`);
  }

  dispose(): void {
    this.terminal.dispose();
    this.output.dispose();
  }
}
