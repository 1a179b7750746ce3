// What an inline preview shows, as the comments of a thread.

import * as vscode from "vscode";

import { choiceLabels, commentMark, languageId, stageLabel } from "../labels";
import type { Preview } from "../preview";
import { wrapLine } from "./wrap";

/** A long stage is cut into parts that fit a window, each under the stage's name, so that this stays in sight. */
const rowsPerPart = 30;
const mostParts = 10;
const linkCommands = ["chooseValue", "showRefusal", "moveBeside"];

export interface Part {
  heading: string;
  note: string;
  markdown: string;
}

const escaped = (text: string): string => text.replace(/[!-/:-@[-`{-~]/g, "\\$&");

/** The server quotes code in backticks. */
const prose = (text: string): string =>
  text
    .split(/(`[^`]+`)/)
    .map((part, index) => (index % 2 ? part : escaped(part)))
    .join("");

function codeBlock(lines: string[], language: string): string {
  const text = lines.join("\n");
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** `id` names the preview to the commands that its links run. */
export function partsOf(preview: Preview, id: string, columns: number): Part[] {
  const link = (title: string, command: string, tooltip: string, ...rest: string[]): string => {
    const query = encodeURIComponent(JSON.stringify([id, ...rest]));
    return `[${escaped(title)}](command:mlir-analyzer.${command}?${query} "${escaped(tooltip)}")`;
  };
  const { result, stage, refused } = preview;
  const controls = result.choices.map((choice) =>
    choice.values
      .map((value) =>
        value.id === preview.chosenValue(choice.id)
          ? `**${escaped(value.title)}**`
          : link(value.title, "chooseValue", choice.title, choice.id, value.id),
      )
      .join(" · "),
  );
  if (result.refusal && !refused) {
    controls.push(link("A later stage is refused", "showRefusal", "Show why"));
  }

  const lines = stage.text.trimEnd().split(/\r?\n/);
  const mostRows = rowsPerPart * mostParts;
  const rows = lines
    .slice(0, mostRows + 1)
    .flatMap((line) => (refused ? line : wrapLine(line.slice(0, mostRows * columns), columns, commentMark(stage))));
  const shown = Math.min(rows.length, mostRows);
  const count = Math.ceil(shown / rowsPerPart);
  const size = Math.ceil(shown / count);
  const choices = choiceLabels(preview).map(({ label }) => label);
  return Array.from({ length: count }, (_, index) => {
    const own = rows.slice(index * size, Math.min((index + 1) * size, shown));
    const blocks = [refused ? own.map(prose).join("  \n") : codeBlock(own, languageId(stage))];
    if (index === 0) {
      blocks.unshift(controls.join(" &emsp;|&emsp; "));
    }
    if (index === count - 1 && shown < rows.length) {
      blocks.push(link(`There is more: open all ${lines.length} lines beside`, "moveBeside", "Open beside the source"));
    }
    const extent = count > 1 ? [`part ${index + 1} of ${count}`] : [];
    return {
      heading: stageLabel(preview),
      note: [...(index > 0 ? choices : []), ...extent].join(" · "),
      markdown: blocks.join("\n\n"),
    };
  });
}

export function commentOf({ heading, note, markdown }: Part): vscode.Comment {
  const body = new vscode.MarkdownString(markdown);
  body.isTrusted = { enabledCommands: linkCommands.map((name) => `mlir-analyzer.${name}`) };
  return { body, author: { name: heading }, label: note, mode: vscode.CommentMode.Preview };
}
