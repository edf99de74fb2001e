// The real binary, and Chromium pointed at it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

/** Runs `transom` in a scratch home. `next` waits for a line of its JSON. */
export function start(args, variables = {}) {
  const home = mkdtempSync(join(tmpdir(), "transom-console-"));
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

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  return chromium.launch({ executablePath });
}

/** A page in a profile of its own, with all that it has complained of and every URL that it has asked for. */
export async function visit(browser, url, options = {}) {
  const page = await (await browser.newContext({ viewport: { width: 1360, height: 900 }, ...options })).newPage();
  const [complaints, requests] = [[], []];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  return { page, complaints, requests };
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

export function go(page, section) {
  return page.getByRole("navigation").getByRole("link", { name: section }).click();
}

/** Presses a button, gives the reason that it asks for, and waits until that has gone through. */
export async function act(page, name, why) {
  await button(page, name).click();
  await page.getByLabel("Why?").fill(why);
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
