import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { after, before, describe, it } from "node:test";

import { rulesInManifest, rulesOfServer } from "../../scripts/rule-settings";

describe("the archive, unpacked outside the checkout", () => {
  const folder = mkdtempSync(path.join(tmpdir(), "mlir-analyzer-"));
  const program = path.join(folder, "bin/mlir-analyzer");
  const run = (...parameters: string[]) => spawnSync(program, parameters, { cwd: folder, env: {}, encoding: "utf8" });

  before(() => {
    const dist = path.join(__dirname, "../../dist");
    const archive = readdirSync(dist).find((name) => name.endsWith(".tar.gz"));
    assert.ok(archive, "run `make dist` first");
    execFileSync("tar", ["-xzf", path.join(dist, archive), "-C", folder, "--strip-components=1"]);
  });
  after(() => {
    rmSync(folder, { recursive: true });
  });

  it("needs no library of LLVM's", () => {
    assert.doesNotMatch(execFileSync("ldd", [program], { encoding: "utf8" }), /^\s*lib(LLVM|MLIR|clang)|not found/m);
  });

  it("checks and lowers its examples with an empty environment", () => {
    assert.equal(run("check", "examples/mistake.mlir").status, 1);
    assert.equal(run("check", "examples/ring.mlir").status, 0);
    assert.match(run("lower", "--to", "llvm-ir", "examples/ring.mlir").stdout, /call i32 @MPI_Init/);
    assert.match(run("lower", "--to", "loops", "examples/sair-matmul.mlir").stdout, /scf\.for/);
    for (const api of ["vulkan", "opencl"]) {
      assert.match(run("lower", "--to", "spirv-asm", "--api", api, "examples/transpose.mlir").stdout, /OpEntryPoint/);
    }
  });

  it("is installed by the commands of its README", () => {
    const readme = readFileSync(path.join(folder, "README.md"), "utf8");
    const commands = [...readme.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join("");
    const home = path.join(folder, "new home");
    const env = { HOME: home, PATH: `${home}/.local/bin:/usr/bin:/bin` };
    assert.match(execFileSync("sh", ["-ec", commands], { cwd: folder, env, encoding: "utf8" }), /@MPI_Init/);
  });

  it("has examples that are all formatted", () => {
    const { status, stdout } = run("fmt", "--check", "examples");
    assert.deepEqual({ status, stdout }, { status: 0, stdout: "" });
  });

  it("has the rules that the extension's settings list", () => {
    const rules = rulesOfServer(program);
    assert.ok("mpi-deadlock" in rules);
    assert.deepEqual(rulesInManifest().properties, rules, "run `make rule-settings`");
  });

  it("carries shell completions that load", () => {
    const completions = "share/bash-completion/completions/mlir-analyzer";
    assert.match(
      execFileSync("bash", ["-c", `. ${completions} && complete -p`], { cwd: folder, encoding: "utf8" }),
      /mlir-analyzer/,
    );
    assert.match(readFileSync(path.join(folder, "share/zsh/site-functions/_mlir-analyzer"), "utf8"), /^#compdef/);
  });

  it("carries the licences of what it links", () => {
    const notices = readFileSync(path.join(folder, "THIRD-PARTY-NOTICES"), "utf8");
    for (const expected of [/^LLVM and MLIR/m, /^melior \d/m, /^tokio \d/m, /Permission is hereby granted/]) {
      assert.match(notices, expected);
    }
  });
});
