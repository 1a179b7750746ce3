import * as vscode from "vscode";

export type Health = "starting" | "running" | "off" | "failed";

const icons: Record<Health, string> = {
  starting: "loading~spin",
  running: "check",
  off: "circle-slash",
  failed: "error",
};

const actions = {
  "Restart Server": ["mlir-analyzer.restartServer"],
  "Show Log": ["mlir-analyzer.showLog"],
  "Open Settings": ["workbench.action.openSettings", "@ext:mlir-analyzer.mlir-analyzer"],
} as const;

export type Action = keyof typeof actions;

export async function perform(action: Action | undefined): Promise<void> {
  if (action !== undefined) {
    const [command, ...parameters] = actions[action];
    await vscode.commands.executeCommand(command, ...parameters);
  }
}

/** The server's item in the status bar, shown while an MLIR file is. */
export class Status {
  private readonly item = vscode.window.createStatusBarItem("server", vscode.StatusBarAlignment.Left);

  constructor(subscriptions: vscode.Disposable[]) {
    this.item.name = "MLIR Analyzer";
    this.item.command = "mlir-analyzer.showActions";
    subscriptions.push(
      this.item,
      vscode.commands.registerCommand(this.item.command, async () => {
        await perform((await vscode.window.showQuickPick(Object.keys(actions))) as Action | undefined);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        this.updateVisibility();
      }),
    );
  }

  show(health: Health, detail: string): void {
    this.item.text = `$(${icons[health]}) mlir-analyzer`;
    this.item.tooltip = detail;
    this.item.accessibilityInformation = { label: `mlir-analyzer: ${health}` };
    this.item.backgroundColor =
      health === "failed" ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
    this.updateVisibility();
  }

  private updateVisibility(): void {
    if (vscode.window.visibleTextEditors.some((editor) => editor.document.languageId === "mlir")) {
      this.item.show();
    } else {
      this.item.hide();
    }
  }
}
