// Previews in real VS Code, with its default settings and size: they are readable, and never mislead.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { describe } from "node:test";
import type { Locator } from "playwright-core";

import { repository } from "./vscode/code-server";
import { story } from "./vscode/story";
import { eventually, type Workbench } from "./vscode/workbench";

function barrierIn(name: string): string {
  return `func.func @${name}(%${name}_comm: !mpi.comm) {\n  mpi.barrier(%${name}_comm)\n  return\n}\n`;
}

async function assertNothingIsCutOff(code: Workbench): Promise<void> {
  await eventually(async () => {
    const overflows = await code.inlinePreviews
      .locator(".comment-body")
      .evaluateAll((all) => all.map((it) => it.scrollWidth > it.clientWidth || it.scrollHeight > it.clientHeight));
    assert.deepEqual(new Set(overflows), new Set([false]));
  });
}

describe("previews in VS Code", () => {
  const { step, inWorkspace } = story();
  for (const name of ["deadlock.mlir", "ring.mlir", "sair-matmul.mlir"]) {
    copyFileSync(path.join(repository, "examples", name), inWorkspace(name));
  }
  writeFileSync(inWorkspace("two.mlir"), barrierIn("alpha") + barrierIn("beta"));
  writeFileSync(inWorkspace("many.mlir"), barrierIn("many").replace(/.*barrier.*\n/, "$&".repeat(100)));

  step("one click shows an op under it, whole, coloured and read-only, and opens no panel", async (code) => {
    await code.open("ring.mlir");
    await code.source.link("Preview").waitFor();
    await code.pressButton("mpi.send", code.inline("MPI_Send"));
    await assertNothingIsCutOff(code);
    await eventually(async () => {
      const [op, preview] = [await code.source.line("mpi.send").boundingBox(), await code.inline().boundingBox()];
      assert.ok(op && preview && Math.abs(preview.y - op.y - op.height) < op.height);
      const colours = await code
        .inline()
        .locator("[class^=mtk]")
        .evaluateAll((tokens) => tokens.map((token) => token.getAttribute("class")));
      assert.ok(new Set(colours).size > 3);
    });
    assert.equal(await code.inline().locator(".monaco-editor").filter({ visible: true }).count(), 0);
    assert.ok(!(await code.page.locator(".part.panel").isVisible()));
  });

  step("an open preview takes the colours of a new theme", async (code) => {
    const colourIn = (place: Locator): Promise<string> =>
      place
        .locator("[class^=mtk]", { hasText: /^\s*1\s*$/ })
        .first()
        .evaluate((token) => getComputedStyle(token).color);
    const before = await colourIn(code.inline());
    await code.command("Preferences: Toggle between Light/Dark Themes");
    await eventually(async () => {
      const number = await colourIn(code.source.root.locator(".view-lines"));
      assert.notEqual(number, before);
      assert.equal(await colourIn(code.inline()), number);
    });
  });

  step("one click switches the library, or to MLIR's own passes", async (code) => {
    await code.click(code.inline().getByText("Open MPI", { exact: true }), code.inline("ompi_"));
    await code.click(code.inline().getByText("Upstream", { exact: true }), code.inline("unchecked"));
    await code.click(code.inline().getByText("Ours", { exact: true }), code.inline("Stage 1/3: MPI calls"));
  });

  step("another lowering opens beside to compare, and the inline one wraps in what room is left", async (code) => {
    await code.click(code.inline().getByLabel("Compare Preview with Another"), code.choice("Upstream"));
    await code.pick("Upstream");
    await code.beside.line("UPSTREAM").waitFor();
    await code.inline("Stage 1/3: MPI calls").waitFor();
    await assertNothingIsCutOff(code);
    await code.command("View: Close Editors in Other Groups");
  });

  step("a half-typed op leaves the last good result and its stage, marked stale", async (code) => {
    await code.click(code.inline().getByLabel("Next Stage"), code.inline("2/3"));
    await code.goTo("mpi.wait");
    await code.page.keyboard.press("End");
    for (const keys of ["\nmpi.", "bar", "rier("]) {
      await code.type(keys);
      await code.inline(/Stale · Stage 2\/3.*MPI_Send/s).waitFor();
    }
    await code.type("%world)");
    await code.inline("Stale").waitFor({ state: "detached" });
    await code.inline("2/3").waitFor();
    await code.command("File: Revert File");
    await code.command("MLIR: Close All Inline Previews");
    await code.inline().waitFor({ state: "detached" });
  });

  step("beside, the stage, its choices and Stale stay in sight, and Save warns of a stale result", async (code) => {
    await code.goTo("mpi.finalize");
    await code.command("MLIR: Preview Lowering Beside");
    await code.beside.sticky("Stage 1/3: MPI calls").waitFor();
    await code.beside.sticky("MPICH · Ours").waitFor();
    await code.command("MLIR: Next Stage of Preview");
    await code.beside.sticky("2/3").waitFor();
    await code.type("mpi.send(");
    await code.beside.sticky("Stale").waitFor();
    await code.command("MLIR: Save Preview As...");
    const dialog = code.page.getByRole("dialog").filter({ hasText: "This preview is stale" });
    await dialog.getByRole("button", { name: "Cancel" }).click();
    assert.ok(!existsSync(inWorkspace("ring.lowered.mlir")));
    await code.goTo("mpi.finalize");
    await code.command("File: Revert File");
    await code.command("View: Close All Editors");
  });

  step("a preview keeps to its function when the file changes on disk or is pasted over", async (code) => {
    await code.open("two.mlir");
    await code.pressButton("mpi.barrier(%beta", code.inline("%beta_comm"));
    await code.goTo("mpi.barrier(%beta");
    await code.command("MLIR: Preview Lowering Beside");
    await code.beside.line("func.func @beta").waitFor();
    const showsBeta = async (): Promise<void> => {
      await eventually(async () => {
        assert.match(await code.beside.root.innerText(), /^(?![^]*(Stale|alpha))[^]*func.func\s@beta/);
        const [op, preview] = [
          await code.source.line("barrier(%beta").boundingBox(),
          await code.inline().boundingBox(),
        ];
        assert.ok(op && preview && Math.abs(preview.y - op.y - op.height) < op.height);
      });
    };

    writeFileSync(inWorkspace("two.mlir"), barrierIn("beta") + barrierIn("gamma") + barrierIn("alpha"));
    await code.source.line("@gamma").waitFor();
    await showsBeta();

    await code.goTo("@gamma");
    await code.paste(barrierIn("alpha") + barrierIn("delta"));
    await code.beside.line("Stale").waitFor();
    await code.inline("no longer in the file").waitFor();
    await code.beside.line("func.func @beta").waitFor();
    await code.paste(barrierIn("alpha") + barrierIn("delta") + barrierIn("beta"));
    await showsBeta();
  });

  step("a tab follows its function's new name", async (code) => {
    await code.goTo("(%beta_comm:");
    await code.type("_two");
    await code.beside.tab("@beta_two").waitFor();
    await eventually(async () => {
      assert.equal(await code.beside.tab("").count(), 1);
    });
    await code.source.line("func.func @beta_two(").waitFor();
    await code.command("File: Revert File");
    await code.command("View: Close All Editors");
  });

  step("one click opens a preview under every op, and another closes them", async (code) => {
    await code.open("deadlock.mlir");
    await code.click(code.source.link("every op"), code.inline("MPI_Init"));
    await eventually(async () => {
      assert.equal(await code.page.locator(".review-widget", { hasText: "MPI to LLVM" }).count(), 7);
    });
    await code.goTo("func.func");
    await code.command("MLIR: Preview Every Op");
    await code.inline().waitFor({ state: "detached" });
  });

  step("closing all previews also stops those that are still to open", async (code) => {
    await code.open("many.mlir");
    await code.click(code.source.link("every op"), code.inline("MPI_Barrier"));
    await code.command("MLIR: Close All Inline Previews");
    await code.page.locator(".statusbar-item", { hasText: "Lowering" }).waitFor({ state: "hidden" });
    await eventually(async () => {
      assert.equal(await code.page.locator(".review-widget", { hasText: "MPI to LLVM" }).count(), 0);
    });
    await code.open("deadlock.mlir");
  });

  step("the timeline lists the stuck ops first, and is stale while a call is broken", async (code) => {
    await code.click(code.source.link("timeline"), code.page.locator("iframe.webview"));
    await code.followInWebview(code.webview.locator(".stuck-ops a", { hasText: "rank 1, line 15" }));
    await code.page.locator(".statusbar-item", { hasText: "Ln 15," }).waitFor();
    await code.goTo("(%mine, %tag");
    await code.page.keyboard.press("Delete");
    await code.webview.locator(".notice", { hasText: "Stale" }).waitFor();
    assert.match(await code.webview.locator(".summary").innerText(), /Before the edit.*deadlock/);
    await code.command("File: Revert File");
    await code.command("View: Close All Editors");
  });

  step("the timeline fits eight ranks, folds iterations, and its arrows point down and lead to ops", async (code) => {
    await code.open("rounds.mlir");
    await code.click(code.source.link("timeline"), code.page.locator("iframe.webview"));
    await code.webview.getByRole("button", { name: "8", exact: true }).click();
    await code.webview.getByText("rank 7", { exact: true }).waitFor();
    await code.webview.getByText("repeated 1,000 times").waitFor();
    await eventually(async () => {
      assert.ok(await code.webview.locator("html").evaluate((page) => page.scrollWidth <= page.clientWidth));
    });
    const descents = await code.webview
      .locator(".head .stroke")
      .evaluateAll((all: SVGPathElement[]) =>
        all.map((it) => it.getPointAtLength(it.getTotalLength()).y > it.getPointAtLength(0).y),
      );
    assert.deepEqual(descents, Array<boolean>(8).fill(true));
    await code.webview.locator(".arrow.tail").first().dispatchEvent("click");
    await code.page.locator(".statusbar-item", { hasText: "Ln 20," }).waitFor();
    await code.webview.locator(".arrow.head").first().dispatchEvent("click");
    await code.page.locator(".statusbar-item", { hasText: "Ln 21," }).waitFor();
    await code.command("View: Close All Editors");
  });

  step("a lens opens its preview under the header, and a schedule has colour", async (code) => {
    await code.open("sair-matmul.mlir");
    await code.click(code.source.link("schedule"), code.inline("for tile"));
    await assertNothingIsCutOff(code);
    await code.source.line("sair.program").waitFor();
    const colourOf = (text: string): Promise<string | null> =>
      code.inline().locator("[class^=mtk]", { hasText: text }).first().getAttribute("class");
    await eventually(async () => {
      assert.equal(new Set(await Promise.all(["external", "memref", "default"].map(colourOf))).size, 3);
    });
  });
});
