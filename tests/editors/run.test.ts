// Running programs in real VS Code: a fault, its repair, a hang, and a run that is stopped.

import { copyFileSync, renameSync } from "node:fs";
import * as path from "node:path";
import { describe } from "node:test";

import { repository } from "./vscode/code-server";
import { story } from "./vscode/story";
import type { Workbench } from "./vscode/workbench";

const oddName = "$(over) ${run}.mlir";

const printed = (code: Workbench, text: string | RegExp) =>
  code.page.locator(".xterm-rows", { hasText: text }).filter({ visible: true });

void describe("running programs in VS Code", () => {
  const { step, inWorkspace } = story({ trusted: false, settings: { "terminal.integrated.gpuAcceleration": "off" } });
  renameSync(inWorkspace("overrun.mlir"), inWorkspace(oddName));
  copyFileSync(path.join(repository, "examples/sair-matmul.mlir"), inWorkspace("matmul.mlir"));
  const squiggle = (code: Workbench) => code.source.root.locator(".squiggly-error").first();

  step("nothing runs until the workspace is trusted", async (code) => {
    await code.open(oddName);
    await code.click(code.source.link("▷ Run"), code.notification("not trusted"));
    await code.page.getByRole("button", { name: "Manage Workspace Trust" }).click();
    await code.grantTrust();
  });

  step("a fault is underlined at its op", async (code) => {
    await code.open(oddName);
    await code.click(code.source.link("▷ Run"), printed(code, "Running"));
    await printed(code, /0\s*1\s*2\s*3.*ended.with.status.1/s).waitFor();
    await squiggle(code).waitFor({ state: "attached" });
    await code.goTo("memref.store");
    await code.expectHover("mlir-analyzer run");
  });

  step("an edit clears it, and the unsaved text is what runs", async (code) => {
    await code.retype("%end =", "%end = arith.addi %size, %zero : index");
    await squiggle(code).waitFor({ state: "detached" });
    await code.click(code.source.link("▷ Run"), printed(code, /unsaved.changes/));
    await printed(code, /ended.with.status.0/).waitFor();
  });

  step("a hang opens the timeline of the run", async (code) => {
    await code.open("exchange.mlir");
    await code.click(code.source.link("Run on ranks"), code.page.locator(".quick-input-title", { hasText: "ranks" }));
    await code.enter("2");
    await code.beside.tab("Timeline of the run").waitFor();
    await code.webview.getByText("The run with 2 ranks hangs").waitFor();
    await code.followInWebview(code.webview.locator("a", { hasText: "rank 1, line 17" }));
    await code.page.locator(".statusbar-item", { hasText: "Ln 17" }).waitFor();
    await code.type("x");
    await code.webview.getByText("changed since this run").waitFor();
    await code.beside.tab("Timeline of the run").click({ button: "middle" });
    await code.beside.root.waitFor({ state: "detached" });
  });

  step("a lens says how far the check got, leads there, and follows an edit", async (code) => {
    await code.open("solver.mlir");
    const stopped = code.source.link("checked up to line 8");
    await stopped.and(code.page.getByTitle("@solve")).waitFor();
    await code.click(stopped, code.page.locator(".monaco-hover", { hasText: "checked up to line 8" }));
    await code.page.locator(".statusbar-item", { hasText: "Ln 8" }).waitFor();
    await code.type("// ");
    await code.source.link("✓ no deadlock").waitFor();
  });

  step("output streams, and the run can be stopped", async (code) => {
    await code.open("endless.mlir");
    await code.click(code.source.link("▷ Run"), printed(code, /Running.endless/));
    await printed(code, "waiting").waitFor();
    await code.page.locator(".statusbar-item", { hasText: "Stop endless.mlir" }).click();
    await printed(code, /was.stopped/).waitFor();
  });

  step("a function is timed", async (code) => {
    await code.open("matmul.mlir");
    await code.click(code.source.link("Time this function"), printed(code, /Running.matmul/));
    await printed(code, "@scaled_product:").waitFor();
  });
});
