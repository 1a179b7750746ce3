// Inline previews in place of the server's file, and the lenses for other ways to open them.

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import { intercept } from "../server/intercept";
import type { PreviewKind, PreviewParams } from "./protocol";

const serverCommand = "mlir-analyzer.preview";

/** Each inline preview's lens is followed by "beside", and the first of a line that can show one op by "every op". */
function withCompanions(lenses: vscode.CodeLens[], kinds: PreviewKind[]): vscode.CodeLens[] {
  const linesWithEveryOp = new Set<number>();
  return lenses.flatMap((lens) => {
    const params = lens.command?.arguments?.[0] as PreviewParams | undefined;
    const kind = kinds.find(({ target }) => target === params?.target);
    if (lens.command?.command !== serverCommand || kind?.view !== "inline" || params?.scope === "op") {
      return [lens];
    }
    const companion = (title: string, tooltip: string, command: string): vscode.CodeLens =>
      new vscode.CodeLens(lens.range, { title, tooltip, command: `mlir-analyzer.${command}`, arguments: [params] });
    const row = [lens, companion("beside", `${lens.command.title}, beside the source`, "previewBeside")];
    if (kind.choices.some(({ id }) => id === "scope") && !linesWithEveryOp.has(lens.range.start.line)) {
      linesWithEveryOp.add(lens.range.start.line);
      row.push(companion("every op", "Open or close a preview under every op", "previewEveryOp"));
    }
    return row;
  });
}

export function previewMiddleware(kinds: () => Promise<PreviewKind[]>): Middleware {
  return {
    ...intercept({}, serverCommand, (params) => vscode.commands.executeCommand("mlir-analyzer.previewInline", params)),
    provideCodeLenses: async (document, token, next) => {
      const [lenses, announced] = [await next(document, token), await kinds()];
      return lenses && withCompanions(lenses, announced);
    },
  };
}
