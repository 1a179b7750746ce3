import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, describe, it } from "node:test";

import { findProgram } from "../../editors/vscode/src/server/program";

describe("the program that the extension runs", () => {
  const root = mkdtempSync(path.join(tmpdir(), "mlir-analyzer-"));
  const program = (folder: string): string => {
    mkdirSync(path.join(root, folder));
    writeFileSync(path.join(root, folder, "server"), "", { mode: 0o755 });
    return path.join(root, folder, "server");
  };
  const [bundled, installed, local] = [program("extension"), program("project-tools"), program("project")];
  const env = { PATH: `.:${root}/none:${root}/project-tools`, TOOLS: `${root}/project-tools` };
  const trusted = { bundled, folders: [`${root}/project`], trusted: true, env };
  const untrusted = { ...trusted, trusted: false };
  after(() => {
    rmSync(root, { recursive: true });
  });

  it("is its own by default", () => {
    assert.equal(findProgram("", trusted), bundled);
  });

  it("is found on PATH, through variables, or relative to the workspace", () => {
    assert.equal(findProgram("server", trusted), installed);
    assert.equal(findProgram("${env:TOOLS}/server", trusted), installed);
    assert.equal(findProgram("${workspaceFolder}/server", trusted), local);
    assert.equal(findProgram("./server", trusted), local);
  });

  it("never comes from an untrusted workspace", () => {
    assert.equal(findProgram("${workspaceFolder}/server", untrusted), bundled);
    assert.equal(findProgram("./server", untrusted), bundled);
    assert.equal(findProgram("server", { ...untrusted, env: { PATH: `${root}/project` } }), bundled);
    assert.equal(findProgram("server", untrusted), installed);
  });

  it("is named when it is missing", () => {
    assert.throws(() => findProgram("absent", trusted), /absent is not on PATH/);
    assert.throws(() => findProgram("${env:UNSET}/server", trusted), /\$\{env:UNSET\} has no value/);
    assert.throws(() => findProgram(root, trusted), /no executable file at/);
  });
});
