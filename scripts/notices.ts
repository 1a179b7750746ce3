// Prints the licences of the third-party code in a package.
//
// usage: tsx scripts/notices.ts server|extension

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import * as path from "node:path";

interface Component {
  name: string;
  version: string;
  license: string | null;
  folder: string;
}

const run = (program: string, ...parameters: string[]): string =>
  execFileSync(program, parameters, { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "inherit"] });

function crates(): Component[] {
  const tree = ["tree", "--locked", "--package=mlir-analyzer", "--edges=normal,no-proc-macro", "--prefix=none"];
  const linked = new Set(run("cargo", ...tree).match(/^\S+ v\S+/gm));
  const { packages } = JSON.parse(
    run("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple"),
  ) as {
    packages: (Component & { source: string | null; manifest_path: string })[];
  };
  return packages
    .filter(({ name, version, source }) => source !== null && linked.has(`${name} v${version}`))
    .map((crate) => ({ ...crate, folder: path.dirname(crate.manifest_path) }));
}

function npmPackages(): Component[] {
  const packages = JSON.parse(run("npm", "query", ".workspace .prod")) as (Component & { realpath: string })[];
  return packages.map((found) => ({ ...found, folder: found.realpath }));
}

function licenceTexts(folder: string): string {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name))
    .map((entry) => readFileSync(path.join(folder, entry.name), "utf8").trim())
    .join("\n\n");
}

function section(heading: string, text: string): void {
  process.stdout.write(`${"=".repeat(100)}\n${heading}\n\n${text}\n\n`);
}

function printToolchain(): void {
  const debianNotices = "/usr/share/doc/llvm-22-dev/copyright";
  section(
    "LLVM and MLIR 22 (Apache-2.0 WITH LLVM-exception), https://llvm.org",
    "The program links both, holds MLIR's .td files, and takes its op documentation from them. " +
      "The licence's text is in LICENSE." +
      (existsSync(debianNotices) ? `\n\n${readFileSync(debianNotices, "utf8")}` : ""),
  );
  section(
    "The Rust standard library (MIT OR Apache-2.0), https://www.rust-lang.org",
    "Used under Apache-2.0, whose text is in LICENSE.",
  );
}

printToolchain();
const components = process.argv[2] === "extension" ? [...crates(), ...npmPackages()] : crates();
const namesByText = new Map<string, string[]>();
for (const { name, version, license, folder } of components) {
  const text = licenceTexts(folder) || "These packages name their licences and carry no text of them.";
  namesByText.set(text, [...(namesByText.get(text) ?? []), `${name} ${version} (${license ?? "see below"})`]);
}
for (const [text, names] of namesByText) {
  section(names.join("\n"), text);
}
