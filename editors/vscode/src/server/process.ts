// The server's process. The language client does not notice one that ends or stays silent before it has answered.

import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";

const errorOutputKept = 2000;

export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Says how it ended, in a sentence for the user. */
  readonly ended: Promise<string>;

  constructor(command: string, parameters: string[], cwd: string | undefined) {
    this.child = spawn(command, parameters, { cwd });
    let errors = "";
    this.child.stderr.on("data", (chunk: Buffer) => {
      errors = (errors + chunk.toString()).slice(0, errorOutputKept);
    });
    this.ended = new Promise((resolve) => {
      this.child.on("error", ({ message }) => {
        resolve(message);
      });
      this.child.on("close", (code, signal) => {
        const firstLine = errors.trim().split("\n")[0];
        resolve(`It ended with ${signal ?? `status ${String(code)}`}${firstLine ? `: ${firstLine}` : ""}`);
      });
    });
  }

  kill(): void {
    this.child.kill("SIGKILL");
    // A wrapper script's own child holds the pipes, and ends when its input does.
    for (const pipe of [this.child.stdin, this.child.stdout, this.child.stderr]) {
      pipe.destroy();
    }
  }
}
