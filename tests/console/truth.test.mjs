// The console says nothing that is not so.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { plan, serve, turns } from "./plane.mjs";
import { button, launch, region } from "./support.mjs";

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

async function newestChanges(page) {
  await page.getByText("What changed, and for whom").first().click();
  return page.locator("pre").first().innerText();
}

test("one word of a long prompt, and a rule below an exception, read as the command tells them", async (context) => {
  const prompt = (word) => `flags.summary_prompt.default = '${"Keep the decisions. ".repeat(430)}Be ${word}.'\n`;
  const exempt = `{ match = [{ attribute = "region", in = ["eu"] }], value = false }`;
  const file = (word, rules) => `${prompt(word)}[flags.planner]\ndefault = false\nrules = [${rules}]`;
  const plane = await serve(context, file("brief", exempt));
  plane.apply(file("thorough", `${exempt}, { value = true }`));
  const { page } = await plane.open(browser, "audit");

  const shown = await newestChanges(page);
  assert.match(shown, /summary_prompt: ".*Be brief\." -> ".*Be thorough\." for everyone who has the default/);
  assert.match(shown, /planner: false -> true for everyone \(by rule 2\)\s+unless another rule applies/);
  assert.equal(shown, plane.transom("log").entries[0].written.changes);
});

test("an attempt is shown as it ran, after its plan is edited and after a new one starts", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("rollout", "start", "change");
  await plane.report(turns(7, "first", { arm: "treatment" }));
  const { page } = await plane.open(browser, "rollouts/change");
  await page.getByRole("row", { name: /^Treatment 7/ }).waitFor();
  plane.transom("rollout", "rollback", "change", "--why", "it looked wrong");
  plane.apply(plan("", "auto_recall = true").replace("session", "user").replace("50", "5"));

  await page.getByText("Its plan has been edited since.").waitFor();
  const asItRan = /It set token_budget to true, by session[^]*it looked wrong[^]*50%[^]*Sessions[^]*Treatment\s+7/;
  assert.match(await page.locator("main").innerText(), asItRan);
  await button(page, "Start again change").click();
  assert.match(await page.getByRole("dialog").innerText(), /set auto_recall for 5% of users/);
  await page.keyboard.press("Escape");

  plane.transom("rollout", "start", "change");
  await page.getByRole("group", { name: "Attempt" }).getByRole("link", { name: "1" }).click();
  await page.getByText("This is attempt 1 of 2, as it ran.").waitFor();
  assert.match(await page.locator("main").innerText(), asItRan);
  assert.equal(await page.getByRole("button", { name: / change$/ }).count(), 0);
});

test("before a stage's first check, it does not say that nothing was reported", async (context) => {
  const plane = await serve(context, plan(`{ metric = "failed_turns", margin = 0.05 }`), ["--check-every", "1h"]);
  plane.transom("rollout", "start", "change");
  await plane.report(turns(200, "early", { arm: "treatment" }));
  const { page } = await plane.open(browser);
  await page.getByText("This stage's reports have not been summed yet.").waitFor();

  await page.getByRole("article").getByRole("link", { name: "change" }).click();
  await page.getByText("The reports of stage 1 have not been summed yet").waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /No data|Nothing that it measures|No reports/);
});

test("an attribute keeps its commas, and an answer goes when its question changes", async (context) => {
  const match = `[{ attribute = "dn", in = ["cn=bob,ou=eng"] }, { attribute = "seats", at_least = 3 }]`;
  const rule = `{ match = ${match}, value = true }`;
  const plane = await serve(context, `[flags.planner]\ndefault = false\nrules = [${rule}]`);
  const { page } = await plane.open(browser, "flags?flag=planner");
  await page.getByLabel("User").fill("bob");
  await page.getByLabel("Attributes").fill("dn=cn=bob,ou=eng");
  await button(page, "Add a field").click();
  await page.getByLabel("Attribute 2").fill("seats=4");
  await page.keyboard.press("Enter");
  assert.match(await page.locator(".answer").innerText(), /planner\s+is\s+true[^]*For bob, whose dn is cn=bob,ou=eng/);

  await page.route("**/explain", () => {});
  await page.getByLabel("User").fill("ann");
  assert.equal(await page.locator(".answer").count(), 0);
  await page.keyboard.press("Enter");
  await page.locator(".outdated").waitFor();
  assert.equal(await page.locator(".answer").isVisible(), false);
});

test("figures for one filter are not shown under another", async (context) => {
  const plane = await serve(context);
  await plane.report([...turns(3, "a", { arm: "control", agent: "codex" }), ...turns(5, "b", { arm: "control" })]);
  const { page } = await plane.open(browser, "compaction");
  await page.getByRole("row", { name: "Turns 8" }).waitFor();
  await page.getByLabel("Filter by agent").selectOption("codex");
  await page.getByRole("row", { name: "Turns 3" }).waitFor();

  await page.route("**/v1/activity*", (route) => route.abort());
  await page.getByLabel("Filter by agent").selectOption("unknown");
  await page.getByText("Not live").waitFor();
  assert.equal(await page.getByRole("row").count(), 0);
});

test("a part that cannot be loaded is named, and the page is not called live", async (context) => {
  const plane = await serve(context, plan(`{ metric = "failed_turns", margin = 0.05 }`));
  plane.transom("rollout", "start", "change");
  const { page } = await plane.open(browser, "rollouts/change");
  for (const [path, status, part] of [
    ["audit*", 503, "The history"],
    ["**/looks*", 500, "The guardrails' charts"],
  ]) {
    await page.route(`**/v1/${path}`, (route) => route.fulfill({ status }));
    await page.getByRole("alert").getByText(`${part} could not be loaded`).waitFor();
    assert.equal(await page.locator(".live").innerText(), "Incomplete");
  }
  await region(page, "History").getByText("This could not be loaded").waitFor();
  await button(page, "Roll back change").waitFor();

  await page.unrouteAll();
  await page.getByText("Live", { exact: true }).waitFor();
});

test("while its flag is killed, no dialog says that a rollout serves anyone", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("rollout", "start", "change");
  plane.transom("flag", "kill", "token_budget");
  const { page } = await plane.open(browser);
  for (const verb of ["Force promote", "Pause", "Roll back"]) {
    await button(page, `${verb} change`).click();
    assert.match(await page.getByRole("dialog").innerText(), /serves? nobody while token_budget is killed/);
    await page.keyboard.press("Escape");
  }
});

test("an alarm is not counted as a rollback, and says when it was raised", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("rollout", "start", "change");
  await plane.report(["treatment", "control"].flatMap((arm) => turns(60, arm, { arm })));
  for (let stage = 1; stage < 3; stage++) plane.transom("rollout", "promote", "change", "--force");
  await plane.report(turns(60, "late", { arm: "treatment", stage: 3, failed: true }));
  const { page } = await plane.open(browser);

  await page.getByText("1 with an alarm", { exact: true }).waitFor();
  assert.match(await page.getByRole("article", { name: "change" }).innerText(), /Alarm raised \d+ \w+, \d\d:\d\d:\d\d/);
});
