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
  writeFileSync(inWorkspace("typed.ttir"), "");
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
    const hover = code.page.locator(".monaco-hover").filter({ visible: true });
    await hover.locator(".markdown-hover").first().waitFor();
    const message = await hover.locator(".marker > span").first().innerText();
    const bare = (text: string): string => text.replace(/[`\s]/g, "");
    assert.equal(bare(await hover.innerText()).split(bare(message)).length, 2, "the message shows once");
    await code.goTo("MPI_ERR_TAGG");
    await code.codeAction("MPI_ERR_TAG", code.source.line("<MPI_ERR_TAG>"));
    await code.page.locator(".squiggly-error").waitFor({ state: "detached" });
  });

  step("previews one op inline from its code action, follows the typing, and moves it beside", async (code) => {
    await code.goTo("mpi.send");
    await code.codeAction(/Preview.*this op/, code.inline("MPI_Send"));
    await code.retype("mpi.send", "%status = mpi.recv(%buffer, %tag, %peer, %world) : memref<8xf32>, ");
    await code.inline(/Stale.*MPI_Send/s).waitFor();
    await code.type("i32, i32 -> !mpi.retval");
    await code.inline("MPI_Recv").waitFor();
    await code.inline("Stale").waitFor({ state: "detached" });
    await code.click(code.inline().getByLabel("Move Preview Beside"), code.beside.line("MPI_Recv"));
    await code.inline().waitFor({ state: "detached" });
  });

  step("previews a kernel in a second tab, and lights matching lines both ways", async (code) => {
    await code.click(
      code.source.root.locator(".codelens-decoration a", { hasText: "beside" }).nth(1),
      code.beside.line("Vulkan"),
    );
    await eventually(async () => {
      assert.equal(await code.beside.tab("").count(), 2, "the first preview is still there");
    });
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
    await code.page.keyboard.press("ArrowDown");
    await code.beside.line("cannot be lowered").waitFor();
    await code.beside.line("mine.twice").waitFor();
    await code.beside.link("API").waitFor();
    await code.retype("mine.twice", "%new = arith.mulf %old, %old : f32");
    await code.beside.line("FMul").waitFor();
  });

  step("saves a stage, steps to another and compares it with the one before, and comes back", async (code) => {
    await code.command("MLIR: Save Preview As...");
    await code.choice("story.mlir").waitFor();
    await code.enter(inWorkspace("kernel.txt"));
    await eventually(() => {
      assert.match(readFileSync(inWorkspace("kernel.txt"), "utf8"), /FMul/);
    });
    await code.command("MLIR: Choose Stage of Preview...");
    await code.pick(/^1\. /);
    await code.beside.line("gpu.func").waitFor();
    const heading = code.beside.line(/^\/\/\sStage\s[2-9]\/\d/);
    await code.click(code.beside.root.getByTitle("Next stage", { exact: true }), heading);
    const pass = (await heading.innerText()).replace(/^[^:]+:\s/, "");
    await code.click(code.beside.link("Diff"), code.beside.tab(`Changes by ${pass}`));
    await code.beside.root.locator(".monaco-diff-editor .view-overlays .line-insert").first().waitFor();
    await code.click(code.beside.link("Back to the preview"), code.beside.link("Diff"));
    await code.beside.tab("Changes by").waitFor({ state: "detached" });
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

  step("starts a line with every Enter, and leaves what was typed as it is", async (code) => {
    const body = [
      "mpi.init",
      "%tag = arith.constant 7 : i32",
      "%bit = arith.constant 1 : i4",
      "mpi.finalize",
      "return",
    ];
    await code.open("typed.ttir");
    await code.page.locator('.monaco-editor.focused[data-uri$="typed.ttir"]').waitFor();
    await code.type(["func.func @main() {", ...body].join("\n"));
    await code.page.keyboard.press("Control+s");
    await eventually(() => {
      const expected = ["func.func @main() {", ...body.map((line) => `  ${line}`), "}"].join("\n");
      assert.equal(readFileSync(inWorkspace("typed.ttir"), "utf8"), expected);
    });
  });

  step("takes a suggestion with Tab, and a name typed into its placeholder keeps one %", async (code) => {
    await code.goTo("mpi.init");
    await code.page.keyboard.press("End");
    await code.type("\nmpi.barr");
    await code.page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "mpi.barrier" }).waitFor();
    await code.page.keyboard.press("Tab");
    await code.type("%mine");
    await code.source.line("mpi.barrier(%mine)").waitFor();
    await code.page.keyboard.press("Escape");
    await code.command("File: Revert File");
  });

  step("completes rule codes in the settings, and underlines a wrong one in mlir-analyzer.toml", async (code) => {
    writeFileSync(inWorkspace("settings.code-workspace"), '{"folders": [], "settings": {"mlir-analyzer.rules": {}}}');
    await code.open("settings.code-workspace");
    await code.goTo("}}}");
    await code.type('"mpi-deadl');
    await code.expectSuggestion("mpi-deadlock");
    await code.command("File: Revert File");
    writeFileSync(inWorkspace("mlir-analyzer.toml"), '[rules]\nmpi-deadlok = "off"\n');
    await code.open("exchange.mlir");
    await code.open("mlir-analyzer.toml");
    await code.source.root.locator(".squiggly-error, .squiggly-warning").waitFor({ state: "attached" });
    await code.open("exchange.mlir");
  });

  step("runs the folder's server once the folder is trusted", async (code) => {
    assert.ok(!existsSync(serverId));
    await code.command("Workspaces: Manage Workspace Trust");
    await code.grantTrust();
    await eventually(() => {
      assert.ok(existsSync(serverId));
    });
    await code.open("exchange.mlir");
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
    await eventually(() => {
      assert.throws(() => process.kill(silent, 0), /ESRCH/);
    });
    nameServer("");
    await code.status("running").waitFor();
  });
});
