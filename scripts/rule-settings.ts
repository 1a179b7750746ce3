// Writes the server's rules into the extension's schema of settings, so that their codes complete.
//
// usage: tsx scripts/rule-settings.ts SERVER

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import * as path from "node:path";

const manifestPath = path.join(__dirname, "../editors/vscode/package.json");
const severities = ["error", "warning", "information", "hint", "off"];

interface Manifest {
  contributes: { configuration: { properties: Record<string, { properties?: object } | undefined> } };
}

const readManifest = (): Manifest => JSON.parse(readFileSync(manifestPath, "utf8")) as Manifest;

export function rulesInManifest(manifest = readManifest()): { properties?: object } {
  return manifest.contributes.configuration.properties["mlir-analyzer.rules"] ?? {};
}

/** The Settings page follows no `$ref`, so each rule lists the severities itself. */
export function rulesOfServer(server: string): object {
  const listing = execFileSync(server, ["explain"], { encoding: "utf8" });
  const rules = [...listing.matchAll(/^([a-z\d-]+) +([a-z]+)/gm)];
  return Object.fromEntries(
    rules.map(([, code = "", severity]) => [code, { type: "string", default: severity, enum: severities }]),
  );
}

if (require.main === module) {
  const manifest = readManifest();
  rulesInManifest(manifest).properties = rulesOfServer(process.argv[2] ?? "mlir-analyzer");
  const text = JSON.stringify(manifest, null, 2);
  writeFileSync(manifestPath, `${text}\n`);
}
