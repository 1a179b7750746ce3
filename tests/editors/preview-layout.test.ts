// The parts of previews that need no editor.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { Anchor, type Text } from "../../editors/vscode/src/preview/anchor";
import { wrapLine } from "../../editors/vscode/src/preview/inline/wrap";
import { layOut } from "../../editors/vscode/src/timeline/layout";
import type { TimelineEvent } from "../../editors/vscode/src/timeline/protocol";

const rangeOf = (first: number, stop: number) => ({
  start: { line: first, character: 0 },
  end: { line: stop, character: 0 },
});

describe("a preview's anchor", () => {
  const textOf = (lines: string[]): Text => ({ lineCount: lines.length, lineAt: (at) => ({ text: lines[at] ?? "" }) });
  const body = ["  a.send(%x)", "  a.wait", "  a.send(%x)", "  return", "}"];
  const [alpha, beta] = [
    ["func.func @alpha() {", ...body],
    ["func.func @beta() {", ...body],
  ];

  /** Where the second send of `@beta` is after whole lines are replaced. */
  function lineAfter(...edits: [first: number, stop: number, lines: string[]][]): number | "lost" {
    const lines = [...alpha, ...beta];
    const anchor = new Anchor(textOf(lines), { line: 9, character: 2 });
    for (const [first, stop, inserted] of edits) {
      lines.splice(first, stop - first, ...inserted);
      anchor.follow(textOf(lines), [{ range: rangeOf(first, stop), text: inserted.map((it) => `${it}\n`).join("") }]);
    }
    return anchor.lost ? "lost" : anchor.position.line;
  }

  it("moves with lines that come and go above it", () => {
    assert.equal(lineAfter([9, 9, ["  a.send(%x)"]]), 10);
    assert.equal(lineAfter([0, 6, []]), 3);
  });

  it("finds its own among equal ops when the text is replaced", () => {
    assert.equal(lineAfter([0, 12, [...beta, ...alpha]]), 3);
    assert.equal(lineAfter([9, 10, ["  a.send(%y)"]]), 9);
  });

  it("takes no other op for one that is deleted, and comes back with it", () => {
    assert.equal(lineAfter([9, 10, []]), "lost");
    assert.equal(lineAfter([0, 12, [...alpha, ...alpha]]), "lost");
    assert.equal(lineAfter([9, 10, []], [8, 8, ["  a.send(%x)"]]), 8);
  });
});

describe("an inline preview's lines", () => {
  it("break before the types, and comments stay comments", () => {
    assert.deepEqual(wrapLine("%a = call @f(%b, %c) : (i32, i32) -> i32", 30, "//"), [
      "%a = call @f(%b, %c)",
      "    : (i32, i32) -> i32",
    ]);
    assert.deepEqual(wrapLine("; one two three four five", 20, ";"), ["; one two three four", "    ; five"]);
  });

  it("always fit, and lose nothing", () => {
    for (const line of ["x".repeat(200), `${" ".repeat(90)}deep op`, `%s = "a // b" ${"y, ".repeat(40)}z`]) {
      const rows = wrapLine(line, 24, "//");
      assert.ok(rows.every((row) => row.length <= 24));
      assert.equal(rows.join("").replaceAll(" ", ""), line.replaceAll(" ", ""));
    }
  });
});

describe("a timeline's layout", () => {
  const event = (rank: number, row: number): TimelineEvent => {
    return { rank, row, kind: "other", label: "step", range: rangeOf(0, 0), stuck: false };
  };

  it("puts a receive below a send of the same row, and marks steps that are left out", () => {
    const events = [event(0, 0), event(1, 0), event(0, 1)];
    const timeline = { ranks: 2, summary: "", events, messages: [{ from: 1, to: 0 }], gaps: [{ row: 1, steps: 9 }] };
    const { boxes, gaps } = layOut(timeline, 500, (text) => text.length * 6);
    const [receive, send, later] = boxes;
    assert.ok(receive && send && later && gaps[0]);
    assert.ok(send.bottom < receive.top && receive.bottom < gaps[0].y && gaps[0].y < later.top);
  });
});
