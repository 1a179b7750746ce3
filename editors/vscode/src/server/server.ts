// The language server's life: starting it, its settings, and telling the user when it is gone.

import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { withDumps } from "../dump/middleware";
import { messageOf } from "../plain-text";
import { previewMiddleware } from "../preview/middleware";
import type { PreviewKind } from "../preview/protocol";
import { announceRuns } from "../run/protocol";
import { withTests } from "../tests/middleware";
import { ServerConsent, trustSettings } from "../tools/consent";
import { withVerdicts } from "../verdicts/middleware";
import { ServerProcess } from "./process";
import { findProgram } from "./program";
import { perform, Status, type Action } from "./status";

const section = "mlir-analyzer";

// Previews are MLIR too, but are not the user's text, so their scheme is left out.
const schemes = ["file", "untitled", "git", "vscode-vfs", "mlir-analyzer-bytecode"];

const answerPatienceMs = 10_000;
const crashesTolerated = 3;
const crashMemoryMs = 180_000;

/** The server picks its own keys from the whole section. The gutter's buttons are this extension's work. */
function settings(): unknown {
  const all = vscode.workspace.getConfiguration().get<{ opButtons?: string }>(section);
  return { ...all, opButtons: all?.opButtons === "gutter" ? null : all?.opButtons, ...trustSettings() };
}

function advice(): string {
  const configuration = vscode.workspace.getConfiguration(section);
  const hasArguments = configuration.get<string[]>("server.arguments", []).length > 0;
  if (configuration.get("server.path")) {
    const rest = hasArguments ? " Check mlir-analyzer.server.arguments too." : "";
    return `Correct the setting mlir-analyzer.server.path, or clear it to use the server in this extension.${rest}`;
  }
  return hasArguments
    ? "Correct the setting mlir-analyzer.server.arguments."
    : "Build one for this system with `make install`, then set mlir-analyzer.server.path to its path.";
}

/** Leaves it to `Server` to tell the user about failures, once and with advice. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  private readonly log = vscode.window.createOutputChannel("MLIR Analyzer", { log: true });
  private readonly configured = new vscode.EventEmitter<void>();
  private readonly status: Status;
  private client: lsp.LanguageClient | undefined;
  private process: ServerProcess | undefined;
  /** Ends the wait for a server's first answer. */
  private stopWaiting: (() => void) | undefined;
  /** Counts the stops that were asked for, so that a start knows when it has been overtaken. */
  private stops = 0;
  private transition = Promise.resolve();
  private crashes: number[] = [];

  /** Fires when answers may differ although no text changed: after a start, or with new settings. */
  readonly onDidConfigure = this.configured.event;

  readonly consent: ServerConsent;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.consent = new ServerConsent(context.workspaceState, () => this.restart());
    this.status = new Status(context.subscriptions);
    context.subscriptions.push(
      this.log,
      this.configured,
      vscode.commands.registerCommand("mlir-analyzer.restartServer", () => {
        this.crashes = [];
        return this.restart();
      }),
      vscode.commands.registerCommand("mlir-analyzer.showLog", () => {
        this.log.show(true);
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration(async (event) => {
        if (event.affectsConfiguration(`${section}.server`) || event.affectsConfiguration(`${section}.enable`)) {
          await this.restart();
        } else if (event.affectsConfiguration(section)) {
          await this.sendSettings();
        }
      }),
    );
  }

  async request<Result>(method: string, params: object, token?: vscode.CancellationToken): Promise<Result> {
    await this.transition;
    if (!this.client?.isRunning()) {
      throw new Error("the mlir-analyzer server is not running");
    }
    return token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
  }

  /** The handler also serves each server that is started later. */
  onNotification(method: string, handler: lsp.GenericNotificationHandler): vscode.Disposable {
    return this.onDidConfigure(() => this.client?.onNotification(method, handler));
  }

  /** The previews that the running server has announced. */
  async previewKinds(): Promise<PreviewKind[]> {
    await this.transition;
    const announced = this.client?.initializeResult?.capabilities.experimental as
      { previews?: PreviewKind[] } | undefined;
    return announced?.previews ?? [];
  }

  /** A server that is starting was given the settings from before. */
  private async sendSettings(): Promise<void> {
    await this.transition;
    if (this.client?.isRunning()) {
      const changed = { settings: { [section]: settings() } };
      await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, changed);
      this.configured.fire();
    }
  }

  restart(): Promise<void> {
    const stopped = this.stop();
    const { stops } = this;
    this.transition = stopped.then(() => (stops === this.stops ? this.start() : undefined));
    return this.transition;
  }

  stop(): Promise<void> {
    this.stops++;
    this.stopWaiting?.();
    this.transition = this.transition.then(async () => {
      const { client, process } = this;
      this.client = this.process = undefined;
      await client?.dispose().catch((error: unknown) => {
        this.log.warn(messageOf(error));
      });
      process?.kill();
    });
    return this.transition;
  }

  /** A server that is slow to answer is reported and holds nothing up, but is still used if it answers later. */
  private async start(): Promise<void> {
    if (!vscode.workspace.getConfiguration(section).get<boolean>("enable")) {
      this.status.show("off", "Switched off by the setting mlir-analyzer.enable");
      return;
    }
    this.status.show("starting", "Starting");
    const { stops } = this;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      const report = (reason: string): void => {
        if (stops === this.stops) {
          this.fail(`mlir-analyzer could not start. ${reason.replace(/\.?$/, ".")} ${advice()}`, "Open Settings");
        }
        resolve();
      };
      this.stopWaiting = resolve;
      timer = setTimeout(report, answerPatienceMs, "The program does not answer, so it may not be a language server");
      this.connect().then(resolve, (error: unknown) => {
        report(messageOf(error));
      });
    });
    clearTimeout(timer);
  }

  private async connect(): Promise<void> {
    const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri.fsPath) ?? [];
    const surroundings = {
      bundled: this.context.asAbsolutePath("server/mlir-analyzer"),
      folders,
      trusted: vscode.workspace.isTrusted,
      env: process.env,
    };
    const chosen = this.consent.choose((path) => findProgram(path, surroundings));
    const command = findProgram(chosen.path, surroundings);
    this.log.info(`Starting ${command}`);
    const started = new ServerProcess(command, chosen.arguments, folders.find(existsSync));
    this.process = started;
    const client = this.createClient(() => Promise.resolve(started.child));
    // The client's start also resolves when the connection has closed.
    const failure = await Promise.race([client.start().catch(messageOf), started.ended]);
    if (this.process !== started) {
      return;
    }
    if (!client.isRunning()) {
      throw new Error(await Promise.race([started.ended, delay(1000, failure ?? "It closed the connection")]));
    }
    this.client = client;
    this.status.show("running", `Version ${client.initializeResult?.serverInfo?.version ?? "unknown"} at ${command}`);
    this.configured.fire();
  }

  private createClient(server: lsp.ServerOptions): lsp.LanguageClient {
    const client = new QuietClient(section, "MLIR Analyzer", server, {
      documentSelector: schemes.map((scheme) => ({ scheme, language: "mlir" })),
      initializationOptions: settings(),
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      middleware: withVerdicts(withDumps(withTests(previewMiddleware(() => this.previewKinds())))),
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => {
          if (client === this.client) {
            this.recoverFromCrash();
          }
          return { action: lsp.CloseAction.DoNotRestart, handled: true };
        },
      },
    });
    client.registerFeature(announceRuns);
    return client;
  }

  private recoverFromCrash(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < crashMemoryMs), now];
    if (this.crashes.length <= crashesTolerated) {
      this.log.warn("The server stopped unexpectedly and is started again");
      void this.restart();
    } else {
      this.fail("mlir-analyzer keeps crashing and was not started again. Its log may say why.", "Restart Server");
    }
  }

  private fail(message: string, remedy: Action): void {
    this.log.error(message);
    this.status.show("failed", message);
    void vscode.window.showErrorMessage<Action>(message, remedy, "Show Log").then(perform);
  }
}
