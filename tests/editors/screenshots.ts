// Takes the documentation's pictures: whole windows of real VS Code, with its default settings and sizes.
//
// usage: tsx tests/editors/screenshots.ts FOLDER

import { cpSync, rmSync } from "node:fs";
import * as path from "node:path";

import { CodeServer, defaultDisplay, repository } from "./vscode/code-server";
import type { Workbench } from "./vscode/workbench";

async function main(): Promise<void> {
  const codeServer = new CodeServer();
  rmSync(codeServer.workspace, { recursive: true });
  cpSync(path.join(repository, "examples"), codeServer.workspace, { recursive: true });
  async function take({ page }: Workbench, name: string): Promise<void> {
    // Scrolling and the scroll bars come to rest.
    await page.waitForTimeout(3000);
    await page.screenshot({ path: path.join(process.argv[2] ?? ".", `${name}.png`) });
  }
  try {
    const code = await codeServer.start(defaultDisplay, "--disable-workspace-trust");
    await code.open("ring.mlir");
    await code.source.link("no deadlock").waitFor();
    await code.pressButton("mpi.send", code.inline("MPI_Send"));
    // The preview has scrolled the row of lenses out of sight.
    await code.page.waitForTimeout(1000);
    await code.page.mouse.move(1000, 200);
    await code.page.mouse.wheel(0, -100);
    await code.page.mouse.move(0, 0);
    await take(code, "preview");

    await code.click(code.inline().getByLabel("Close Inline Preview"), code.source.line("mpi.wait"));
    await code.goTo("func.func");
    await code.click(code.source.link("timeline"), code.page.locator("iframe.webview"));
    await code.webview.getByRole("button", { name: "4", exact: true }).click();
    await code.webview.getByText("rank 3", { exact: true }).waitFor();
    await take(code, "timeline");

    await code.command("View: Close All Editors");
    cpSync(path.join(repository, "tests/editors/workspace/fold.mlir"), path.join(codeServer.workspace, "fold.mlir"));
    await code.open("fold.mlir");
    await code.click(code.source.link("Run test"), code.beside.link("Passes"));
    await code.command("View: Toggle Primary Side Bar Visibility");
    await code.goTo("return %[[SQUARE]]");
    await code.page.keyboard.press("End");
    await code.type(" : i64");
    await code.beside.link("Fails").waitFor();
    await code.page.keyboard.press("F8");
    await code.page.locator(".marker-widget", { hasText: "has no match" }).waitFor();
    await code.page.setViewportSize({ width: 1440, height: 520 });
    await take(code, "test");

    await code.page.setViewportSize({ width: 1440, height: 900 });
    await code.command("View: Toggle Primary Side Bar Visibility");
    await code.command("View: Revert and Close Editor");
    await code.command("View: Close All Editors");
    cpSync(
      path.join(repository, "tests/editors/workspace/passes.mlir"),
      path.join(codeServer.workspace, "passes.mlir"),
    );
    await code.open("passes.mlir");
    await code.click(code.source.link("+3"), code.beside.root.locator(".line-delete").first());
    await code.goTo("linalg.matmul");
    await code.command("MLIR: Show History of Op");
    await code.choice("removed it").waitFor();
    await take(code, "dump");
  } finally {
    await codeServer.stop();
  }
}

void main();
