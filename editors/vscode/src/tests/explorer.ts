// The Testing view: each file with a RUN line, in its folders.

import { availableParallelism } from "node:os";
import * as vscode from "vscode";

import { messageOf, plain } from "../plain-text";
import { toRange } from "../positions";
import type { Server } from "../server/server";
import type { TestFile, TestResult } from "./protocol";

const settleMs = 500;

export class Explorer {
  private readonly controller = vscode.tests.createTestController("mlir-analyzer", "MLIR lit tests");
  private readonly files = new Map<string, vscode.TestItem>();
  /** What the view shows of each test, so that a live test starts a run only when that changes. */
  private readonly shown = new Map<string, string>();
  /** Those that a run of the view's own is waiting for. */
  private readonly running = new Set<string>();
  private readonly changed = new Set<string>();
  private readonly subscriptions: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;
  private hasSearched = false;

  constructor(
    private readonly server: Server,
    private readonly showOutput: (result: TestResult) => Promise<void>,
  ) {
    const watcher = vscode.workspace.createFileSystemWatcher("**/*.mlir");
    const edited = ({ languageId, uri }: vscode.TextDocument): void => {
      if (languageId === "mlir") {
        this.lookAgainAt(uri);
      }
    };
    const saved = (uri: vscode.Uri): void => {
      // A build may write thousands of files that the search leaves out.
      if (this.files.has(uri.toString())) {
        this.shown.delete(uri.toString());
        this.lookAgainAt(uri);
      }
    };
    const searchAgain = (): void => {
      vscode.workspace.textDocuments.forEach(edited);
      if (this.hasSearched) {
        void this.search();
      }
    };
    this.controller.resolveHandler = this.controller.refreshHandler = () => this.search();
    this.controller.createRunProfile("Run", vscode.TestRunProfileKind.Run, (...call) => this.run(...call), true);
    this.subscriptions = [
      this.controller,
      watcher,
      watcher.onDidChange(saved),
      watcher.onDidDelete(saved),
      vscode.workspace.onDidOpenTextDocument(edited),
      vscode.workspace.onDidSaveTextDocument(edited),
      vscode.workspace.onDidChangeWorkspaceFolders(searchAgain),
      server.onDidConfigure(searchAgain),
    ];
  }

  /** Shows a result that the view did not ask for. */
  record(result: TestResult): void {
    const item = this.files.get(result.uri);
    // That one line passes says little about its test.
    const isVerdict = result.runLine === null || result.verdict === "fail";
    if (!item || this.running.has(item.id) || this.shown.get(item.id) === gist(result)) {
      return;
    }
    if (isVerdict || this.shown.has(item.id)) {
      const run = this.controller.createTestRun(new vscode.TestRunRequest([item]), undefined, false);
      this.report(run, item, isVerdict ? result : { ...result, verdict: "skip" });
      this.shown.set(item.id, gist(result));
      run.end();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** Without a server there are no tests, and the user has been told why. */
  private list(params: object): Promise<TestFile[]> {
    return this.server.request<TestFile[]>("mlir-analyzer/tests", params).catch(() => []);
  }

  private async search(): Promise<void> {
    this.hasSearched = true;
    const found = await this.list({});
    const kept = new Set(found.map((file) => this.add(file)));
    for (const item of this.files.values()) {
      if (!kept.has(item)) {
        this.remove(item);
      }
    }
    const open = vscode.workspace.textDocuments.filter(({ languageId }) => languageId === "mlir");
    for (const { uri } of open) {
      this.lookAgainAt(uri);
    }
  }

  private lookAgainAt(uri: vscode.Uri): void {
    if (uri.scheme === "file") {
      this.changed.add(uri.toString());
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.lookAtChanged(), settleMs);
    }
  }

  private async lookAtChanged(): Promise<void> {
    for (const uri of this.changed) {
      this.changed.delete(uri);
      const [[file], item] = [await this.list({ textDocument: { uri } }), this.files.get(uri)];
      if (file) {
        this.add(file);
      } else if (item) {
        this.remove(item);
      }
    }
  }

  private add(file: TestFile): vscode.TestItem {
    const uri = vscode.Uri.parse(file.uri);
    const item = this.itemFor(uri);
    item.range = new vscode.Range(file.line, 0, file.line, 0);
    this.files.set(item.id, item);
    return item;
  }

  /** Makes it, and those of the folders between it and the workspace's, where they are missing. */
  private itemFor(uri: vscode.Uri): vscode.TestItem {
    const [root, folder] = [vscode.workspace.getWorkspaceFolder(uri)?.uri.path, vscode.Uri.joinPath(uri, "..")];
    const isSoleRoot = folder.path === root && vscode.workspace.workspaceFolders?.length === 1;
    const isTop = root === undefined || uri.path === root || isSoleRoot;
    const siblings = isTop ? this.controller.items : this.itemFor(folder).children;
    let item = siblings.get(uri.toString());
    if (!item) {
      item = this.controller.createTestItem(uri.toString(), plain(uri.path.split("/").at(-1) ?? ""), uri);
      siblings.add(item);
    }
    return item;
  }

  private remove(item: vscode.TestItem): void {
    const { parent } = item;
    this.files.delete(item.id);
    (parent?.children ?? this.controller.items).delete(item.id);
    if (parent?.children.size === 0) {
      this.remove(parent);
    }
  }

  private async run(request: vscode.TestRunRequest, token: vscode.CancellationToken): Promise<void> {
    if (!request.include && !this.hasSearched) {
      await this.search();
    }
    const isUnder = (item: vscode.TestItem | undefined, tops: readonly vscode.TestItem[]): boolean =>
      item !== undefined && (tops.includes(item) || isUnder(item.parent, tops));
    const queue = [...this.files.values()].filter(
      (item) => (!request.include || isUnder(item, request.include)) && !isUnder(item, request.exclude ?? []),
    );
    const [run, isAlone] = [this.controller.createTestRun(request), queue.length === 1];
    const work = async (): Promise<void> => {
      for (let item = queue.shift(); item && !token.isCancellationRequested; item = queue.shift()) {
        const result = await this.runOne(run, item, token);
        if (result && isAlone && vscode.window.activeTextEditor?.document.uri.toString() === item.id) {
          await this.showOutput(result);
        }
      }
    };
    for (const item of queue) {
      run.enqueued(item);
    }
    await Promise.allSettled(Array.from({ length: availableParallelism() }, work));
    run.end();
  }

  private async runOne(
    run: vscode.TestRun,
    item: vscode.TestItem,
    token: vscode.CancellationToken,
  ): Promise<TestResult | undefined> {
    const start = Date.now();
    run.started(item);
    this.running.add(item.id);
    try {
      const params = { textDocument: { uri: item.id } };
      const result = await this.server.request<TestResult>("mlir-analyzer/runTest", params, token);
      this.report(run, item, result, Date.now() - start);
      this.shown.set(item.id, gist(result));
      return result;
    } catch (error) {
      if (!token.isCancellationRequested) {
        run.errored(item, new vscode.TestMessage(messageOf(error)));
      }
      return undefined;
    } finally {
      this.running.delete(item.id);
    }
  }

  private report(run: vscode.TestRun, item: vscode.TestItem, result: TestResult, duration?: number): void {
    const messages = result.problems.map(({ message, range }) => {
      const location = new vscode.Location(vscode.Uri.parse(result.uri), toRange(range));
      return Object.assign(new vscode.TestMessage(message), { location });
    });
    item.description = result.verdict === "skip" ? plain(result.problems[0]?.message ?? "") : undefined;
    // The results are shown in a terminal, which a test's text must not steer.
    run.appendOutput(`${item.label} ${result.summary}`.replace(/\p{Cc}/gu, " ") + "\r\n", undefined, item);
    if (result.verdict === "pass") {
      run.passed(item, duration);
    } else if (result.verdict === "fail") {
      run.failed(item, messages, duration);
    } else {
      run.skipped(item);
    }
  }
}

function gist({ verdict, problems }: TestResult): string {
  return JSON.stringify([verdict, problems]);
}
