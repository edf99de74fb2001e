// Chromium, pointed at the console.

import { execFileSync } from "node:child_process";

import { chromium } from "playwright-core";

export { start } from "../support/transom.mjs";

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

export async function confirm(page, why) {
  await page.getByLabel("Why?").fill(why);
  await page.keyboard.press("Enter");
}

export function region(page, name) {
  return page.getByRole("region", { name, exact: true });
}

/** Presses a button, gives the reason that it asks for, and waits until that has gone through. */
export async function act(page, name, why) {
  await button(page, name).click();
  await confirm(page, why);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
