// Comment threads, which hold inline previews and, collapsed, are the buttons in the gutter.

import * as vscode from "vscode";

export function createThread(
  controller: vscode.CommentController,
  source: vscode.TextDocument,
  line: number,
  comments: vscode.Comment[],
): vscode.CommentThread {
  const thread = controller.createCommentThread(source.uri, rangeAt(source, line), comments);
  thread.canReply = false;
  return thread;
}

/** VS Code moves a thread with the text without telling, and ignores a range that equals the last one given. */
export function placeThread(thread: vscode.CommentThread, source: vscode.TextDocument, line: number): void {
  thread.range = new vscode.Range(line + 1, 0, line + 1, 0);
  thread.range = rangeAt(source, line);
}

export function isExpanded(thread: vscode.CommentThread): boolean {
  return thread.collapsibleState === vscode.CommentThreadCollapsibleState.Expanded;
}

function rangeAt(source: vscode.TextDocument, line: number): vscode.Range {
  const start = source.lineAt(Math.min(line, source.lineCount - 1)).firstNonWhitespaceCharacterIndex;
  return new vscode.Range(line, start, line, start);
}
