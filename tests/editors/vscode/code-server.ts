// Real VS Code for tests: code-server with the packaged extension, in headless Chromium.

import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Browser, type BrowserContextOptions } from "playwright-core";

import { patienceMs, Workbench } from "./workbench";

export const repository = path.resolve(__dirname, "../../..");

// Only what a first start shows, and what needs the network. Editing is as a new user finds it on the desktop.
const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "security.workspace.trust.banner": "never",
  "files.autoSave": "off",
};

export const defaultDisplay = { viewport: { width: 1440, height: 900 } };

export class CodeServer {
  readonly home = mkdtempSync(path.join(tmpdir(), "mlir-analyzer-"));
  readonly workspace = path.join(this.home, "workspace");
  private process: ChildProcess | undefined;
  private browser: Browser | undefined;

  constructor(settings: object = {}) {
    cpSync(path.join(repository, "tests/editors/workspace"), this.workspace, { recursive: true });
    writeFileSync(path.join(this.home, "config.yaml"), "auth: none\n");
    mkdirSync(path.join(this.home, "data/User"), { recursive: true });
    writeFileSync(path.join(this.home, "data/User/settings.json"), JSON.stringify({ ...quietSettings, ...settings }));
  }

  /** The workspace opens untrusted, unless `extraArguments` say otherwise. */
  async start(display: BrowserContextOptions, ...extraArguments: string[]): Promise<Workbench> {
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: this.home, XDG_CONFIG_HOME: this.home };
    const common = [
      `--config=${this.home}/config.yaml`,
      `--user-data-dir=${this.home}/data`,
      `--extensions-dir=${this.home}/extensions`,
      "--disable-telemetry",
      "--disable-update-check",
    ];
    const unpackaged = process.env["MLIR_ANALYZER_EXTENSION"];
    if (unpackaged) {
      cpSync(unpackaged, path.join(this.home, "extensions/mlir-analyzer"), { recursive: true });
    } else {
      // Conda's launcher splits arguments at spaces, which the checkout's path may hold.
      const install = ["--install-extension", "./mlir-analyzer.vsix"];
      execFileSync("code-server", [...common, ...install], { env, cwd: path.join(repository, "dist") });
    }

    const serve = ["--bind-addr=127.0.0.1:0", "--disable-proxy", ...extraArguments];
    const server = spawn("code-server", [...common, ...serve], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.process = server;
    const address = await new Promise<string>((resolve, reject) => {
      createInterface(server.stdout).on("line", (line) => {
        const found = /listening on (http:\S+)/.exec(line)?.[1];
        if (found) {
          resolve(found);
        }
      });
      server.on("exit", () => {
        reject(new Error("code-server ended before it listened"));
      });
    });

    this.browser = await chromium.launch({
      executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await this.browser.newPage(display);
    page.setDefaultTimeout(patienceMs);
    await page.goto(`${address}?folder=${this.workspace}`);
    return new Workbench(page);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    // The launcher has children, so its whole process group is ended.
    if (this.process?.pid !== undefined && this.process.exitCode === null && this.process.signalCode === null) {
      process.kill(-this.process.pid, "SIGKILL");
      await once(this.process, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }
}
