// No list is cut without a word.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { plan, serve, turns } from "./plane.mjs";
import { launch, region } from "./support.mjs";

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

async function times(amount, action) {
  for (let number = 0; number < amount; number++) await action(number);
}

test("an apply that is too long for the log says how much is left out", async (context) => {
  const flag = (_, number) =>
    `[flags.flag_${number}]\ndefault = '${"x".repeat(60)}'\ndescription = '${"y".repeat(60)}'`;
  const plane = await serve(context, Array.from({ length: 120 }, flag).join("\n"));
  const { page } = await plane.open(browser, "audit");
  await page.getByText("What changed, and for whom").click();

  const [edits] = (await page.locator("pre").innerText()).split("Whom it moves");
  assert.equal(edits.match(/\+ flag flag_/g).length + Number(edits.match(/and (\d+) more/)[1]), 120);
});

test("a large fleet lists its most outdated group, counts the rest, and is not behind by a token", async (context) => {
  const plane = await serve(context, plan());
  const { revision } = plane.transom("flag", "list");
  await plane.report([], { id: "forgotten", version: "0.9", revision: 1 });
  await times(230, (number) => plane.report([], { id: `agent-${number}`, version: `2.${number}`, revision }));
  plane.transom("token", "create", "another", "--role", "agent");
  const { page } = await plane.open(browser, "fleet");

  await page.getByRole("row", { name: "0.9 1 (1 change behind)" }).waitFor();
  await page.getByText("Not listed: 31 agents in 31 more groups.").waitFor();
  assert.match(await page.locator(".tiles").innerText(), /231\s+Up to date with the flags\s+99\.6%\s+Versions\s+231/);
});

test("a hundred tokens neither sink a fresh rollback nor wipe its mark from the charts", async (context) => {
  const plane = await serve(context, plan() + plan("", "auto_recall = true").replace("change", "another"));
  await plane.report(turns(3, "a", { arm: "control" }));
  for (const name of ["change", "another"]) plane.transom("rollout", "start", name);
  plane.transom("rollout", "rollback", "change");
  await times(110, (number) => plane.call("tokens", { name: `token-${number}`, role: "agent" }));
  const { page } = await plane.open(browser);

  assert.match(await page.getByRole("article").first().innerText(), /^change[^]*Rolled back \d+ \w+, \d\d:\d\d:\d\d/);
  await page.getByRole("group", { name: "Cost over time" }).waitFor();
  assert.equal(await page.getByRole("group", { name: "Cost over time" }).locator(".mark").count(), 4);
});

test("a history has its flags' kills and no token, and its older entries start at the top", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("rollout", "start", "change");
  await times(90, (number) =>
    plane.call(`rollouts/change/${number % 2 ? "resume" : "pause"}`, { why: `step ${number}` }),
  );
  plane.transom("token", "create", "change", "--role", "agent");
  for (const flag of ["token_budget", "carry_over"]) plane.transom("flag", "kill", flag);
  const { page } = await plane.open(browser, "rollouts/change");

  const history = await region(page, "History").innerText();
  assert.match(history, /killed token_budget[^]*step 71[^]*These are the newest 20 entries/);
  assert.doesNotMatch(history, /made the token|carry_over/);
  for (const newest of ["step 70", "step 20"]) {
    await page.getByRole("link", { name: "Older" }).click();
    await page.getByRole("listitem").first().getByText(newest, { exact: true }).waitFor();
    assert.equal(await page.evaluate(() => scrollY), 0);
  }
});
