// One run's process. It starts without a shell, and reads the editor's text from a private folder.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import * as path from "node:path";

import type { Report, RunCommand } from "./protocol";

/** After each piece of output, so that a program that prints for ever leaves the editor time to stop it. */
const pauseMs = 10;

export interface Launch {
  command: RunCommand["command"];
  text: string;
  folder: string | undefined;
  print: (text: string) => void;
  signal: AbortSignal;
}

export interface Ending {
  /** It continues "The run". */
  summary: string;
  report: Report | undefined;
}

/** Rejects if the program cannot start, or once it is stopped. */
export async function execute({ command: [program, ...words], text, folder, print, signal }: Launch): Promise<Ending> {
  const scratch = await mkdtemp(path.join(tmpdir(), "mlir-analyzer-run-"));
  const [textFile, reportFile] = [path.join(scratch, "text"), path.join(scratch, "report")];
  try {
    await writeFile(textFile, text);
    signal.throwIfAborted();
    // The ranks end with this process.
    const child = spawn(program, [...words, "--one-stream", `--text=${textFile}`, `--report=${reportFile}`], {
      cwd: folder,
      env: { CLICOLOR_FORCE: "1", ...process.env },
      stdio: ["ignore", "pipe", "pipe"],
      signal,
      killSignal: "SIGKILL",
    });
    const streams = [child.stdout, child.stderr];
    for (const stream of streams) {
      stream.setEncoding("utf8").on("data", (chunk: string) => {
        print(chunk);
        stream.pause();
        setTimeout(() => stream.resume(), pauseMs);
      });
    }
    const [status, cause] = (await once(child, "close", { signal }).finally(() => {
      streams.forEach((stream) => stream.destroy());
    })) as [number | null, string | null];
    const report = await readFile(reportFile, "utf8").then(
      (json) => JSON.parse(json) as Report,
      () => undefined,
    );
    return { summary: `ended with ${cause ?? `status ${String(status)}`}`, report };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
