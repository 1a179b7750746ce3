// Which program to run as the server.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export interface Surroundings {
  /** The server that the extension carries. */
  bundled: string;
  folders: string[];
  trusted: boolean;
  env: NodeJS.ProcessEnv;
}

/** Throws an error whose message is for the user. */
export function findProgram(setting: string, surroundings: Surroundings): string {
  if (setting.trim() === "") {
    return requireExecutable(surroundings.bundled);
  }
  const program = locate(expand(setting.trim(), surroundings), surroundings);
  // VS Code hides an untrusted workspace's settings, but the user's own can still point into it.
  if (!surroundings.trusted && surroundings.folders.some((folder) => contains(folder, program))) {
    return requireExecutable(surroundings.bundled);
  }
  return requireExecutable(program);
}

function expand(setting: string, { folders, env }: Surroundings): string {
  return setting
    .replace(/^~(?=\/)/, () => homedir())
    .replace(/\$\{(workspaceFolder|env:[^}]*)\}/g, (variable, name: string) => {
      const value = name === "workspaceFolder" ? folders[0] : env[name.slice("env:".length)];
      if (value === undefined) {
        throw new Error(`${variable} has no value.`);
      }
      return value;
    });
}

function locate(program: string, { folders, env }: Surroundings): string {
  if (path.basename(program) !== program) {
    return path.resolve(folders[0] ?? homedir(), program);
  }
  const found = (env["PATH"] ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, program))
    .find(isExecutable);
  if (found === undefined) {
    throw new Error(`${program} is not on PATH.`);
  }
  return found;
}

function contains(folder: string, file: string): boolean {
  return path.relative(folder, file).split(path.sep)[0] !== "..";
}

function requireExecutable(program: string): string {
  if (!isExecutable(program)) {
    throw new Error(`There is no executable file at ${program}.`);
  }
  return program;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
