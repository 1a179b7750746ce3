// What a user does and sees in VS Code's window.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";

export const patienceMs = Number(process.env["PATIENCE_MS"] ?? 90_000);
const attemptMs = 10_000;
const keyPauseMs = 40;
/** Long enough for a list of suggestions to open. */
const thinkingPauseMs = 600;

/** Repeats `attempt` until it passes, and fails with its last error. */
export async function eventually(attempt: () => unknown): Promise<void> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await setTimeout(100);
    }
  }
}

/** Acting again can undo the first act, as with a toggle. So on a slow machine each wait is twice as long as the last. */
function waiter(outcome: Locator): () => Promise<void> {
  let waits = 0;
  return () => outcome.waitFor({ timeout: attemptMs * 2 ** waits++ });
}

/** One text editor on the screen. */
export class Pane {
  constructor(readonly root: Locator) {}

  private get lines(): Locator {
    return this.root.locator(".view-lines").first().locator("> .view-line");
  }

  line(text: string | RegExp): Locator {
    return this.lines.filter({ hasText: text }).first();
  }

  /** The token that holds `text`. */
  word(text: string): Locator {
    return this.lines.locator("span > span", { hasText: text }).first();
  }

  link(text: string | RegExp): Locator {
    return this.root.locator(".codelens-decoration a", { hasText: text }).first();
  }

  /** What sticks at the top while it is scrolled. */
  sticky(text: string): Locator {
    return this.root.locator(".sticky-line-content", { hasText: text }).first();
  }

  tab(text: string): Locator {
    return this.root.locator(".tab", { hasText: text });
  }

  /** The text of the lines that are lit as matching. */
  litText(): Promise<string> {
    return this.root.evaluate((root) => {
      const marks = [...root.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]")];
      const lit = marks.map((mark) => mark.getBoundingClientRect().top);
      const lines = [...root.querySelectorAll(".view-line")].filter((line) =>
        lit.includes(line.getBoundingClientRect().top),
      );
      return lines.map((line) => line.textContent).join("\n");
    });
  }
}

export class Workbench {
  constructor(readonly page: Page) {}

  private group(index: number): Locator {
    return this.page.locator(".editor-group-container").nth(index);
  }

  get source(): Pane {
    return new Pane(this.group(0));
  }

  get beside(): Pane {
    return new Pane(this.group(1));
  }

  /** The open inline preview that holds `text`. */
  inline(text: string | RegExp = ""): Locator {
    return this.inlinePreviews.filter({ hasText: text }).first();
  }

  get inlinePreviews(): Locator {
    return this.page.locator(".review-widget").filter({ visible: true });
  }

  get webview(): FrameLocator {
    return this.page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  notification(text: string): Locator {
    return this.page.locator(".notification-list-item-message", { hasText: text });
  }

  status(health: string): Locator {
    return this.page.locator(`.statusbar-item [aria-label*="mlir-analyzer: ${health}"]`);
  }

  /** Playwright's own pointer actions scroll their target into view, which displaces an editor's layers. */
  private async point(target: Locator): Promise<void> {
    const box = await target.boundingBox({ timeout: attemptMs });
    assert.ok(box, "the target is not on the screen");
    await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 2 });
    assert.ok(await target.evaluate((element) => element.matches(":hover")), "the target moved");
  }

  /** Where it rests, a tooltip opens and covers other things. */
  private async putPointerAway(): Promise<void> {
    await this.page.mouse.move(0, 0);
  }

  /** A real click would focus the page. VS Code hears of that late, and then takes the page's group for the active one. */
  async followInWebview(link: Locator): Promise<void> {
    await link.waitFor();
    await link.dispatchEvent("click");
  }

  /** Lenses and hints arrive late and move the text, so the pointer tries again until `outcome` shows. */
  async hover(target: Locator, outcome: Locator): Promise<void> {
    const wait = waiter(outcome);
    await eventually(async () => {
      await this.putPointerAway();
      await this.point(target);
      await wait();
    });
  }

  /** `reveal` brings up the target before each attempt. */
  async click(target: Locator, outcome: Locator, reveal?: () => Promise<void>): Promise<void> {
    const wait = waiter(outcome);
    let clicked = false;
    await eventually(async () => {
      if (!clicked || !(await outcome.isVisible())) {
        await reveal?.();
        await this.point(target);
        await this.page.mouse.down();
        await this.page.mouse.up();
        clicked = true;
        await wait();
      }
    });
  }

  /** Clicks the gutter's button on the source line that holds `text`. */
  async pressButton(text: string, outcome: Locator): Promise<void> {
    const buttons = this.source.root.locator(".margin-view-overlays .comment-thread");
    const wait = waiter(outcome);
    await eventually(async () => {
      if (await outcome.isVisible()) {
        return;
      }
      const line = await this.source.line(text).boundingBox();
      const boxes = await Promise.all((await buttons.all()).map((button) => button.boundingBox()));
      const box = boxes.find((it) => it && line && Math.abs(it.y - line.y) < line.height / 2);
      assert.ok(box, `the line with ${text} has no button`);
      await this.page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
      await wait();
    });
  }

  /** Puts the cursor before the first `text` in the source or in the editor beside it. */
  async goTo(text: string, side: "source" | "beside" = "source"): Promise<void> {
    await this[side].root.locator(".tab.active .label-name").click();
    await this[side].root.locator(".monaco-editor.focused").first().waitFor();
    const selected = this.page.locator(".statusbar-item", { hasText: `(${text.length} selected)` });
    const input = this[side].root.locator(".find-widget.visible").getByRole("textbox", { name: "Find" });
    await this.page.keyboard.press("Control+Home");
    await this.page.keyboard.press("Control+f");
    await input.fill("");
    await input.fill(text);
    await selected.waitFor();
    // A notification takes the first Escape.
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await input.waitFor({ state: "hidden", timeout: 2000 });
    });
    await this.page.keyboard.press("ArrowLeft");
    await selected.waitFor({ state: "hidden" });
  }

  async open(file: string): Promise<void> {
    await this.page.locator(".explorer-item", { hasText: file }).dblclick();
    await this.page.locator(".tab.active", { hasText: file }).waitFor();
  }

  /** Answers the input box that is opening. */
  async enter(text: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    await input.fill(text);
    await input.press("Enter");
  }

  choice(label: string | RegExp): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first();
  }

  async pick(label: string | RegExp): Promise<void> {
    await this.putPointerAway();
    await this.choice(label).click();
  }

  async command(title: string): Promise<void> {
    await this.putPointerAway();
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.pick(title);
  }

  /** VS Code drops the menu, or the request for it, when it happens to refresh its actions, so it is asked again. */
  async codeAction(title: string | RegExp, outcome: Locator): Promise<void> {
    const row = this.page.locator(".action-widget .monaco-list-row.action", { hasText: title }).first();
    await this.click(row, outcome, async () => {
      if (!(await row.isVisible())) {
        await this.page.keyboard.press("Control+.");
        await row.waitFor({ timeout: attemptMs });
      }
    });
  }

  /** A hover shows what is known when it opens, and closes when the text moves, so it is opened again. */
  async expectHover(text: string): Promise<void> {
    const wait = waiter(this.page.locator(".monaco-hover", { hasText: text }));
    await eventually(async () => {
      await this.command("Show or Focus Hover");
      await wait().finally(() => this.page.keyboard.press("Escape"));
    });
  }

  /** The extension that makes the suggestion may still be starting, so it is asked again. */
  async expectSuggestion(text: string): Promise<void> {
    const wait = waiter(this.page.locator(".suggest-widget .monaco-list-row", { hasText: text }));
    await eventually(async () => {
      await this.page.keyboard.press("Control+Space");
      await wait().finally(() => this.page.keyboard.press("Escape"));
    });
  }

  /** Answers the page that asks for the workspace's trust. */
  async grantTrust(): Promise<void> {
    await this.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await this.page.locator(".workspace-trust-editor.trusted").waitFor();
    // A click outside closes the page where it is a dialog.
    await this.page.mouse.click(100, 700);
  }

  /** Types key by key, and pauses at the end of each line, as a person does. */
  async type(text: string): Promise<void> {
    for (const [index, line] of text.split("\n").entries()) {
      if (index > 0) {
        await this.page.keyboard.press("Enter");
      }
      await this.page.keyboard.type(line, { delay: keyPauseMs });
      await setTimeout(thinkingPauseMs);
    }
  }

  /** Pastes over the whole text of the focused editor. */
  async paste(text: string): Promise<void> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await this.page.keyboard.press("Control+a");
    await this.page.keyboard.press("Control+v");
  }

  /** Retypes the source line that holds `text`. */
  async retype(text: string, line: string): Promise<void> {
    await this.goTo(text);
    await this.page.keyboard.press("End");
    await this.page.keyboard.press("Shift+Home");
    await this.type(line);
  }
}
