// Takes the documentation's pictures in real VS Code.
//
// usage: tsx tests/editors/screenshots.ts FOLDER

import assert from "node:assert/strict";
import * as path from "node:path";
import type { Locator } from "playwright-core";

import { CodeServer } from "./vscode/code-server";
import { eventually, type Workbench } from "./vscode/workbench";

async function take(
  name: string,
  theme: string,
  height: number,
  file: string,
  arrange: (code: Workbench) => Promise<void>,
): Promise<void> {
  const codeServer = new CodeServer({
    "workbench.colorTheme": theme,
    "workbench.activityBar.location": "hidden",
    "breadcrumbs.enabled": false,
    "editor.fontSize": 13,
  });
  try {
    const code = await codeServer.start({ viewport: { width: 1600, height } }, "--disable-workspace-trust");
    await code.open(file);
    await code.command("View: Toggle Primary Side Bar Visibility");
    await code.source.link("Preview").waitFor();
    await arrange(code);
    await code.page.mouse.move(0, 0);
    const clip = await code.page.locator(".part.editor").boundingBox();
    await code.page.screenshot({ path: path.join(process.argv[2] ?? ".", `${name}.png`), clip: clip ?? undefined });
  } finally {
    await codeServer.stop();
  }
}

async function drag({ page }: Workbench, sash: Locator, right: number, down: number): Promise<void> {
  const box = await sash.boundingBox();
  assert.ok(box);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + right, y + down, { steps: 10 });
  await page.mouse.up();
}

async function inlineAndBeside(code: Workbench): Promise<void> {
  await code.retype("MPI_ERR_TAGG", "%bad_tag = mpi.retval_check %status = <MPI_ERR_TAG> : i1");
  await code.goTo("arith.addf");
  await code.command("MLIR: Preview Lowering Beside");
  await code.beside.link("Save").waitFor();
  await code.goTo("mpi.send");
  await code.command("MLIR: Preview Lowering Inline");
  await code.inline.link("Save").waitFor();
  await drag(code, code.inline.root.locator(".monaco-sash.vertical").first(), 400, 0);
  await drag(code, code.page.locator(".zone-widget > .monaco-sash.horizontal"), 0, -130);
  await code.goTo("arith.addf");
  await eventually(async () => {
    assert.notEqual(await code.beside.litText(), "");
  });
}

async function timeline(code: Workbench): Promise<void> {
  await code.goTo("mpi.barrier");
  await code.command("MLIR: Preview MPI Timeline");
  await code.webview.locator(".event.stuck").first().waitFor();
}

async function failingTest(code: Workbench): Promise<void> {
  await code.click(code.source.link("Run test"), code.beside.link("Passes"));
  await code.retype("arith.muli %[[X]]", "// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]");
  await code.beside.link("Fails").waitFor();
  await code.hover(code.source.word("arith.mulf"), code.page.locator(".monaco-hover", { hasText: "has no match" }));
}

async function main(): Promise<void> {
  await take("preview", "Default Dark Modern", 660, "story.mlir", inlineAndBeside);
  await take("timeline", "Default Light Modern", 520, "exchange.mlir", timeline);
  await take("test", "Default Dark Modern", 480, "fold.mlir", failingTest);
}

void main();
