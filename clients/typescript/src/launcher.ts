#!/usr/bin/env node
// The npm package's `transom` command. It runs the program, and ends as that does.

import { spawn } from "node:child_process";

import { bundledBinary, PLATFORM_PACKAGE } from "./binary.js";

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const PARENT_CHECK_MS = 1_000;

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

const binary = bundledBinary() ?? fail(`the program is in the package ${PLATFORM_PACKAGE}; install that too`);
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

for (const signal of PASSED_ON) {
  process.on(signal, () => {
    // A terminal sends Ctrl-C to the child too, and a second one would mean something else.
    const childHasIt = signal === "SIGINT" && (process.stdin.isTTY || process.stderr.isTTY);
    if (!childHasIt) child.kill(signal);
  });
}
// A signal ends npx and the shell that it starts, and reaches no further.
if (process.env.npm_command === "exec") {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    child.kill("SIGTERM");
  }, PARENT_CHECK_MS).unref();
}
child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 1;
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
});
