// A project's own dialect in real VS Code.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { describe } from "node:test";

import { repository } from "./vscode/code-server";
import { story } from "./vscode/story";

describe("a project's dialect in VS Code", () => {
  const { step, inWorkspace } = story();
  cpSync(path.join(repository, "examples/audio"), inWorkspace("."), { recursive: true });
  writeFileSync(inWorkspace("bell.mlir"), "bell.ring\n");

  step("reads a .td file that appears in a new folder", async (code) => {
    await code.open("bell.mlir");
    const shown = (text: string) => code.page.locator(".monaco-hover", { hasText: text });
    await code.hover(code.source.word("bell.ring"), shown("dialect is unknown"));
    mkdirSync(inWorkspace("include/bell"), { recursive: true });
    const records = 'def D : Dialect { let name = "bell"; }\ndef Ring : Op<D, "ring"> { let summary = "Rings once"; }';
    writeFileSync(inWorkspace("include/bell/Bell.td"), `include "mlir/IR/OpBase.td"\n${records}\n`);
    await code.hover(code.source.word("bell.ring"), shown("Rings once"));
  });

  step("goes from an op to its record", async (code) => {
    await code.open("announcement.mlir");
    await code.goTo("audio.duck");
    await code.page.keyboard.press("F12");
    await code.page.locator(".view-line", { hasText: "Audio_DuckOp" }).waitFor();
  });
});
