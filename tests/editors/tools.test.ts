// Which programs of a project run in VS Code, and when.

import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { describe } from "node:test";

import { story } from "./vscode/story";
import { eventually, type Workbench } from "./vscode/workbench";

describe("a project's own tool in VS Code", () => {
  const { step, codeServer, inWorkspace } = story();
  const [tool, server] = [inWorkspace("build/bin/acme-opt"), inWorkspace("server.sh")];
  const error = (code: Workbench) => code.page.locator(".squiggly-error");

  async function allow(code: Workbench, program: string): Promise<void> {
    const question = code.page.locator(".notification-list-item", { hasText: `Allow ${program} to run` });
    await question.waitFor();
    assert.ok(!existsSync(`${program}.ran`));
    await question.getByRole("button", { name: "Allow", exact: true }).click();
  }

  cpSync(path.join(__dirname, "acme-opt"), tool);
  const script = `#!/bin/sh\n: >"$0.ran"\nexec ${codeServer.home}/extensions/*/server/mlir-analyzer\n`;
  writeFileSync(server, script, { mode: 0o755 });
  writeFileSync(inWorkspace("acme.mlir"), "// RUN: acme-opt %s\nacme.bad\n");
  mkdirSync(inWorkspace(".vscode"));
  const settings = {
    "mlir-analyzer.tools": [tool],
    "mlir-analyzer.Tools": [tool],
    "mlir-analyzer.mlir-analyzer.tools": [tool],
    "mlir-analyzer.server.path": "./server.sh",
  };
  writeFileSync(inWorkspace(".vscode/settings.json"), JSON.stringify(settings));

  step("asks before it runs a tool, whatever the workspace's settings say", async (code) => {
    await code.open("acme.mlir");
    await allow(code, tool);
    await error(code).waitFor({ state: "attached" });
  });

  step("asks before it runs the workspace's server, which remembers the yes for the tool", async (code) => {
    await code.command("Notifications: Show Notifications");
    await allow(code, server);
    await eventually(() => {
      assert.ok(existsSync(`${server}.ran`));
    });
    await code.status("running").waitFor();
    await error(code).waitFor({ state: "attached" });
  });

  step("withdraws the yes", async (code) => {
    await code.command("MLIR: Manage Project Tools");
    await code.choice(`Withdraw ${server}`).waitFor();
    await code.pick(`Withdraw ${tool}`);
    await error(code).waitFor({ state: "detached" });
  });
});
