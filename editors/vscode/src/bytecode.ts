// `.mlirbc` files shown as text, and text saved as bytecode.

import * as vscode from "vscode";

import { messageOf } from "./plain-text";
import type { Server } from "./server/server";

const scheme = "mlir-analyzer-bytecode";

function textUri(file: vscode.Uri): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `${file.path}.mlir`, query: file.toString() });
}

export function registerBytecode(server: Server): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.mlirbc");
  const reload = (file: vscode.Uri): void => {
    changed.fire(textUri(file));
  };
  watcher.onDidChange(reload);
  watcher.onDidCreate(reload);

  return [
    changed,
    watcher,
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: (uri) =>
        server.request<{ output: string }>("mlir/convertFromBytecode", { uri: uri.query }).then(
          ({ output }) => output,
          (error: unknown) => `This bytecode cannot be shown: ${messageOf(error)}`.replace(/^/gm, "// "),
        ),
    }),
    // Only a custom editor can claim a binary file. This one hands over to a text editor at once.
    vscode.window.registerCustomEditorProvider("mlir-analyzer.bytecode", {
      openCustomDocument: (uri: vscode.Uri) => ({ uri, dispose: () => undefined }),
      resolveCustomEditor: ({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel) => {
        reload(uri);
        void vscode.window.showTextDocument(textUri(uri), { viewColumn: panel.viewColumn, preview: false }).then(() => {
          panel.dispose();
        });
      },
    }),
    vscode.commands.registerCommand("mlir-analyzer.saveBytecode", () => saveBytecode(server)),
  ];
}

async function saveBytecode(server: Server): Promise<void> {
  const source = vscode.window.activeTextEditor?.document.uri;
  if (source === undefined) {
    return;
  }
  try {
    const { output } = await server.request<{ output: string }>("mlir/convertToBytecode", { uri: source.toString() });
    const destination = await vscode.window.showSaveDialog({
      defaultUri:
        source.scheme === "file" ? source.with({ path: source.path.replace(/(\.mlir)?$/, ".mlirbc") }) : undefined,
    });
    if (destination !== undefined) {
      await vscode.workspace.fs.writeFile(destination, Buffer.from(output, "base64"));
    }
  } catch (error) {
    void vscode.window.showErrorMessage(`No bytecode was written: ${messageOf(error)}`);
  }
}
