// The server's commands suit any client. This one does better with some.

import type { Middleware } from "vscode-languageclient";

/** Adds to `others` that `run` is given the command's one argument, in place of the server. */
export function intercept(others: Middleware, name: string, run: (argument: unknown) => unknown): Middleware {
  return {
    ...others,
    executeCommand: (command, parameters: unknown[], next): unknown => {
      if (command === name) {
        return run(parameters[0]);
      }
      return others.executeCommand ? others.executeCommand(command, parameters, next) : next(command, parameters);
    },
  };
}
