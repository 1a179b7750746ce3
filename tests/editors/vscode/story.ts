// A session in real VS Code as a suite. Each step builds on the one before, so the first failure ends it.

import assert from "node:assert/strict";
import * as path from "node:path";
import { after, before, it } from "node:test";

import { CodeServer, defaultDisplay, repository } from "./code-server";
import type { Workbench } from "./workbench";

export interface Story {
  codeServer: CodeServer;
  step: (name: string, run: (code: Workbench) => Promise<void>) => void;
  inWorkspace: (file: string) => string;
}

/** Call it inside `describe`. Files written there are in the workspace when the window opens. */
export function story({ trusted = true, settings = {} }: { trusted?: boolean; settings?: object } = {}): Story {
  const codeServer = new CodeServer(settings);
  let code: Workbench;
  let failed = false;
  before(async () => {
    code = await codeServer.start(defaultDisplay, ...(trusted ? ["--disable-workspace-trust"] : []));
  });
  after(() => codeServer.stop());

  return {
    codeServer,
    inWorkspace: (file) => path.join(codeServer.workspace, file),
    step: (name, run) => {
      it(name, async () => {
        assert.ok(!failed, "an earlier step failed");
        await run(code).catch(async (error: unknown) => {
          failed = true;
          await code.page.screenshot({ path: path.join(repository, "target/vscode-failure.png") });
          throw error;
        });
      });
    },
  };
}
