// A lit test in real VS Code: run it, break a CHECK line, see it underlined, update it, and see the test pass.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { describe } from "node:test";

import { story } from "./vscode/story";
import { eventually } from "./vscode/workbench";

void describe("a lit test in VS Code", () => {
  const { step, inWorkspace } = story();
  mkdirSync(inWorkspace("more"));
  writeFileSync(inWorkspace("more/broken.mlir"), "// RUN: mlir-opt %s | FileCheck %s\n// CHECK: func.func\n");
  writeFileSync(inWorkspace("more/scripted.mlir"), "// RUN: python3 %s\n");

  step("the lens runs it and shows its output", async (code) => {
    await code.open("fold.mlir");
    await code.click(code.source.link("Run test"), code.beside.link("Passes"));
    await code.source.link("Test passes").waitFor();
    await code.goTo("arith.muli", "beside");
    await eventually(async () => {
      assert.match(await code.source.litText(), /^\/\/\sCHECK-NEXT:\s%\[\[SQUARE[^\n]*$/);
    });
  });

  step("hover shows what a variable captured", async (code) => {
    await code.goTo("SQUARE]]");
    await code.expectHover("SQUARE captured 0 in line 3");
  });

  step("a broken CHECK line is underlined as it is typed", async (code) => {
    await code.goTo("return %[[SQUARE]]");
    await code.type("x");
    await code.source.root.locator(".squiggly-error").first().waitFor({ state: "attached" });
    await code.beside.link("Fails").waitFor();
    await code.expectHover("the output has `return %0 : i32` there");
  });

  step("updating it makes the test pass", async (code) => {
    const preview = code.page.locator(".bulk-edit-panel");
    await code.codeAction("Update the CHECK lines that fail", preview);
    await preview.locator("input.edit-checkbox").first().check();
    await preview.getByRole("button", { name: "Apply" }).click();
    await code.source.link("Test passes").waitFor();
    await code.source.root.locator(".squiggly-error").first().waitFor({ state: "detached" });
  });

  step("the Testing view runs them all", async (code) => {
    const row = (label: RegExp) => code.page.locator(".test-explorer").getByRole("treeitem", { name: label });
    await code.command("Testing: Focus on Test Explorer View");
    await code.click(row(/^more/).locator(".monaco-tl-twistie"), row(/^broken\.mlir/));
    await code.command("Test: Run All Tests");
    await row(/^fold\.mlir \(Passed\)/).waitFor();
    await row(/^broken\.mlir \(Failed\)/).waitFor();
    const skipped = code.page.locator(".test-explorer .monaco-list-row", { hasText: /scripted.*not an opt tool/ });
    await skipped.locator(".codicon-testing-skipped-icon").waitFor();
  });
});
