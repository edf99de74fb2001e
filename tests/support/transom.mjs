// The real binary, for the tests that are written for Node.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Runs `transom` in a scratch home. `next` waits for a line of its JSON. */
export function start(args, variables = {}) {
  const home = mkdtempSync(join(tmpdir(), "transom-test-"));
  const env = { PATH: process.env.PATH, TRANSOM_HOME: home, TRANSOM_LOG: "warn", ...variables };
  const child = spawn(process.env.TRANSOM, [...args, "--json"], { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    home,
    async next(isWanted = () => true) {
      for (;;) {
        const { value, done } = await lines.next();
        if (done) throw new Error(`transom ${args[0]} has ended`);
        if (isWanted(JSON.parse(value))) return JSON.parse(value);
      }
    },
    run(more, words) {
      const options = { env: { ...env, ...more }, cwd: home, stdio: "pipe" };
      return JSON.parse(execFileSync(process.env.TRANSOM, [...words, "--json"], options));
    },
    async stop() {
      child.kill();
      await exited;
      rmSync(home, { recursive: true, force: true });
    },
  };
}
