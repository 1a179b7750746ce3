// One user's session in real VS Code. Each step builds on the one before, so the first failure ends it.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe } from "node:test";

import { story } from "./vscode/story";
import { eventually } from "./vscode/workbench";

describe("the packaged extension in VS Code", () => {
  const { step, codeServer, inWorkspace } = story({ trusted: false });
  const serverId = inWorkspace("server.pid");

  function nameServer(program: string, ...parameters: string[]): void {
    const settings = { "mlir-analyzer.server.path": program, "mlir-analyzer.server.arguments": parameters };
    writeFileSync(`${codeServer.home}/data/Machine/settings.json`, JSON.stringify(settings));
  }

  mkdirSync(`${codeServer.home}/data/Machine`);
  // It starts slowly, so that the status bar is seen to change.
  const script = `#!/bin/sh\nsleep 1\necho $$ >${serverId}\nexec ${codeServer.home}/extensions/*/server/mlir-analyzer\n`;
  writeFileSync(inWorkspace("server.sh"), script, { mode: 0o755 });
  nameServer("${workspaceFolder}/server.sh");
  writeFileSync(inWorkspace("notes.md"), "```mlir\nmpi.barrier(%world)\n```\nplain\n");

  step("reports a mistake in an untrusted folder, without running the folder's server", async (code) => {
    await code.open("story.mlir");
    await code.page.locator(".squiggly-error").waitFor({ state: "attached" });
    await code.status("running").waitFor();
    assert.ok(!existsSync(serverId));
  });

  step("explains the mistake on hover and mends it", async (code) => {
    await code.hover(
      code.source.word("MPI_ERR_TAGG"),
      code.page.locator(".monaco-hover .marker", { hasText: "MPI_ERR_TAG" }),
    );
    await code.goTo("MPI_ERR_TAGG");
    await code.codeAction("MPI_ERR_TAG", code.source.line("<MPI_ERR_TAG>"));
    await code.page.locator(".squiggly-error").waitFor({ state: "detached" });
  });

  step("previews MPI inline with one click on a lens, and switches the library", async (code) => {
    await code.click(code.source.link(/Preview.*MPI/), code.inline.line("MPI_Send"));
    await code.click(code.inline.link("MPICH"), code.choice("Open MPI"));
    await code.pick("Open MPI");
    await code.inline.line("Open MPI").waitFor();
    await code.inline.root.getByLabel("Close").first().click();
  });

  step("previews one op inline from its code action, and follows the typing", async (code) => {
    await code.goTo("mpi.send");
    await code.codeAction(/Preview.*MPI/, code.inline.line("MPI_Send"));
    await code.retype("mpi.send", "%status = mpi.recv(%buffer, ");
    await code.inline.link("Stale").waitFor();
    await code.inline.line("MPI_Send").waitFor();
    await code.page.keyboard.type("%tag, %peer, %world) : memref<8xf32>, i32, i32 -> !mpi.retval");
    await code.inline.line("MPI_Recv").waitFor();
    await code.inline.link("Stale").waitFor({ state: "detached" });
    await code.click(code.inline.link("Beside"), code.beside.line("MPI_Recv"));
    await code.inline.root.waitFor({ state: "detached" });
  });

  step("previews a kernel beside, and lights matching lines both ways", async (code) => {
    await code.click(
      code.source.root.locator(".codelens-decoration a", { hasText: "beside" }).nth(1),
      code.beside.link("Vulkan"),
    );
    await code.goTo("arith.addf");
    await eventually(async () => {
      assert.match(await code.beside.litText(), /FAdd/);
    });
    await code.goTo("Store", "beside");
    await eventually(async () => {
      assert.match(await code.source.litText(), /^[^\n]*memref\.store[^\n]*$/);
    });
  });

  step("follows an edit, and shows a refusal in place of the result", async (code) => {
    await code.retype("arith.addf", '%new = "mine.twice"(%old) : (f32) -> f32');
    await code.beside.line("cannot be lowered").waitFor();
    await code.beside.line("mine.twice").waitFor();
    await code.beside.link(/API|Vulkan/).waitFor();
    await code.retype("mine.twice", "%new = arith.mulf %old, %old : f32");
    await code.beside.line("FMul").waitFor();
  });

  step("saves a stage, steps to another and compares it with the one before", async (code) => {
    await code.command("MLIR: Save Preview As...");
    await code.choice("story.mlir").waitFor();
    await code.enter(inWorkspace("kernel.txt"));
    await eventually(() => {
      assert.match(readFileSync(inWorkspace("kernel.txt"), "utf8"), /FMul/);
    });
    await code.command("MLIR: Choose Stage of Preview...");
    await code.pick(/^1\. /);
    await code.beside.line("gpu.func").waitFor();
    await code.click(code.beside.root.getByTitle("Next stage", { exact: true }), code.beside.link(/^\s*[2-9]\/\d/));
    await code.click(
      code.beside.link("Diff"),
      code.beside.root.locator(".monaco-diff-editor .view-overlays .line-insert").first(),
    );
  });

  step("previews a typed pipeline", async (code) => {
    await code.goTo("arith.mulf");
    await code.command("MLIR: Preview Pass Pipeline...");
    await code.page.locator(".quick-input-title", { hasText: "pass pipeline" }).waitFor();
    await code.enter("convert-arith-to-llvm");
    await code.beside.line("llvm.fmul").waitFor();
    await code.command("View: Close Editors in Other Groups");
  });

  step("writes bytecode and shows it as text", async (code) => {
    await code.command("MLIR: Save as Bytecode...");
    await code.choice("story.mlir").waitFor();
    await code.enter(inWorkspace("saved.mlirbc"));
    await code.open("saved.mlirbc");
    await code.source.line("mpi.recv(%arg0").waitFor();
  });

  step("colours MLIR in a Markdown fence", async (code) => {
    await code.open("notes.md");
    await eventually(async () => {
      const [op, value] = await Promise.all(
        ["mpi.barrier", "%world"].map((text) => code.source.word(text).getAttribute("class")),
      );
      assert.notEqual(op, value);
    });
  });

  step("draws the MPI timeline, whose arrows lead to the source", async (code) => {
    await code.open("exchange.mlir");
    await code.goTo("mpi.barrier");
    await code.command("MLIR: Preview MPI Timeline");
    await code.webview.locator(".event.stuck").nth(1).waitFor();
    await code.webview.locator(".arrow.tail").first().dispatchEvent("click");
    await code.page.locator(".statusbar-item", { hasText: "Ln 12," }).waitFor();
    await code.webview.locator(".arrow.head").first().dispatchEvent("click");
    await code.page.locator(".statusbar-item", { hasText: "Ln 14," }).waitFor();
    await code.command("View: Close Editors in Other Groups");
  });

  step("runs the folder's server once the folder is trusted", async (code) => {
    assert.ok(!existsSync(serverId));
    await code.command("Workspaces: Manage Workspace Trust");
    await code.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await eventually(() => {
      assert.ok(existsSync(serverId));
    });
    await code.page.locator(".workspace-trust-editor.trusted").waitFor();
    await code.command("View: Close Editor");
  });

  step("restarts a server that crashes, then gives up and says what to do", async (code) => {
    let killed = 0;
    for (let crash = 0; crash < 4; crash++) {
      await eventually(() => {
        assert.ok(![0, killed].includes(Number(readFileSync(serverId, "utf8"))));
      });
      await code.status("running").waitFor();
      killed = Number(readFileSync(serverId, "utf8"));
      process.kill(killed, "SIGKILL");
    }
    await code.notification("keeps crashing").waitFor();
    await code.page.getByRole("button", { name: "Restart Server" }).click();
    await code.status("running").waitFor();
  });

  step("names the setting to correct when the server is missing", async (code) => {
    nameServer("no-such-mlir-analyzer");
    await code.notification("no-such-mlir-analyzer is not on PATH. Correct the setting").waitFor();
    await code.status("failed").waitFor();
  });

  step("says why a server ended as it started", async (code) => {
    nameServer("", "--verbose");
    await code.notification("ended with status 2: error: unexpected argument '--verbose'").waitFor();
    await code.status("failed").waitFor();
  });

  step("reports a program that never answers, which holds up no restart", async (code) => {
    writeFileSync(inWorkspace("silent.sh"), `#!/bin/sh\necho $$ >${serverId}\nexec sleep 600\n`, { mode: 0o755 });
    nameServer("./silent.sh");
    await code.notification("does not answer").waitFor();
    await code.status("failed").waitFor();
    const silent = Number(readFileSync(serverId, "utf8"));
    await code.command("MLIR: Restart Server");
    await code.status("starting").waitFor();
    assert.throws(() => process.kill(silent, 0), /ESRCH/);
    nameServer("");
    await code.status("running").waitFor();
  });
});
