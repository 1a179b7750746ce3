// A pass dump in real VS Code: find the pass that removed an op, see what it changed, and make a test for it.

import { describe } from "node:test";

import { story } from "./vscode/story";

void describe("a pass dump in VS Code", () => {
  const { step } = story();

  step("passes that changed nothing are folded when it opens", async (code) => {
    await code.open("passes.mlir");
    await code.source.link("3 passes changed nothing").waitFor();
    await code.source.line("(sccp)").waitFor({ state: "detached" });
    await code.source.line("(cse)").waitFor();
  });

  step("the history of an op leads to the pass that removed it", async (code) => {
    await code.goTo("linalg.matmul");
    await code.codeAction("Show the history of this op", code.choice("in its place: scf.for (a guess)"));
    await code.pick("convert-linalg-to-loops removed it");
    await code.page.locator(".statusbar-item", { hasText: "Ln 25, Col 1" }).waitFor();
  });

  step("the lens says what that pass changed, and opens the diff", async (code) => {
    const removed = code.beside.root.locator(".line-delete", { hasText: "linalg.matmul" }).first();
    await code.click(code.source.link(/^\+3.scf\.for.*-1.linalg\.matmul/), removed);
    await code.beside.root.locator(".tab.active", { hasText: "Changes by convert-linalg-to-loops" }).waitFor();
    await code.command("View: Close Editors in Other Groups");
  });

  step("a dump becomes a test of the next pass", async (code) => {
    await code.command("MLIR: Extract Dump as a Test");
    await code.source.line("func.func(loop-invariant-code-motion)").waitFor();
  });

  step("the same history works on the stages of a pipeline", async (code) => {
    await code.open("product.mlir");
    await code.command("MLIR: Preview Lowering Beside");
    await code.beside.line("cf.cond_br").waitFor();
    await code.goTo("cf.cond_br", "beside");
    await code.command("MLIR: Show History of Op");
    await code.choice("convert-scf-to-cf made it").waitFor();
    await code.pick("it comes from scf.for");
    await code.beside.line("scf.for").waitFor();
  });
});
