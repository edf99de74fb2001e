// An action does what its dialog said, and no more.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { plan, serve } from "./plane.mjs";
import { act, button, confirm, launch, visit } from "./support.mjs";

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

const MEANWHILE = {
  "pauses it": ({ transom }) => transom("rollout", "pause", "change"),
  "edits its plan": ({ apply }) => apply(plan().replace(`{ percent = 55, bake = "1h" }, `, "")),
  "kills its flag": ({ transom }) => transom("flag", "kill", "token_budget"),
  "restarts it": ({ transom }) => ["rollback", "start"].forEach((step) => transom("rollout", step, "change")),
};

for (const [deed, interfere] of Object.entries(MEANWHILE)) {
  test(`a promotion is refused if a colleague ${deed} while its dialog is open`, async (context) => {
    const plane = await serve(context, plan());
    plane.transom("rollout", "start", "change");
    const { page } = await plane.open(browser);
    await button(page, "Force promote change").click();
    await page.getByText("It will serve 55% of sessions.").waitFor();

    interfere(plane);
    await confirm(page, "it looks fine");

    await page.getByRole("dialog").getByText("changed since you looked").waitFor();
    assert.equal(plane.transom("rollout", "status", "change").stage, 1);
  });
}

test("a revival is refused if it would now reach more users than its dialog said", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("flag", "kill", "token_budget");
  const { page } = await plane.open(browser, "flags");
  await button(page, "Revive token_budget").click();

  plane.transom("rollout", "start", "change");
  await confirm(page, "nobody has it anyway");

  await page.getByRole("dialog").getByText("changed since you looked").waitFor();
});

test("a slow save offers no Cancel, and its failure is shown after its dialog is closed", async (context) => {
  const plane = await serve(context, plan());
  const { page } = await plane.open(browser);
  const held = new Promise((resolve) => page.route("**/start", resolve));
  await button(page, "Start change").click();
  await confirm(page, "go");
  await page.getByText("cannot be called back").waitFor();
  assert.equal(await button(page, "Cancel").count(), 0);
  await button(page, "Close").click();

  plane.transom("rollout", "start", "change");
  await (await held).continue();

  await page.getByRole("alert").getByText("Start change has failed").waitFor();
});

test("a second kill says that it changed nothing, and its reason is kept", async (context) => {
  const plane = await serve(context);
  const { page } = await plane.open(browser, "flags");
  await button(page, "Kill carry_over").click();

  plane.transom("flag", "kill", "carry_over", "--why", "the first reason");
  await confirm(page, "the second reason");

  await page.getByRole("alert").getByText("No change: carry_over is killed already.").waitFor();
  const reasons = plane.transom("log", "carry_over").entries.map((entry) => entry.why);
  assert.deepEqual(reasons, ["the second reason", "the first reason"]);
});

test("after an action from the list, the focus stays with its rollout", async (context) => {
  const plane = await serve(context, plan() + plan("", "auto_recall = true").replace("change", "another"));
  for (const name of ["change", "another"]) plane.transom("rollout", "start", name);
  const { page } = await plane.open(browser);

  await act(page, "Roll back change", "it hurts");
  await button(page, "Start again change").waitFor();

  assert.equal(await page.evaluate(() => document.activeElement.closest("article")?.ariaLabel), "change");
});

test("the command's link holds no token, and signs in only once", async (context) => {
  const plane = await serve(context);
  const link = plane.transom("console").console;
  assert.ok(!link.includes(plane.token));

  const first = await visit(browser, link);
  await first.page.getByRole("heading", { name: "Rollouts" }).waitFor();
  assert.equal(first.page.url(), `${plane.url}/#/rollouts`);
  const second = await visit(browser, link);
  await second.page.getByRole("alert").getByText("this link has been used").waitFor();
  assert.equal(await second.page.evaluate(() => localStorage.length), 0);
});

test("a revival does not lift a newer kill", async (context) => {
  const plane = await serve(context, plan());
  plane.transom("flag", "kill", "token_budget");
  const { page } = await plane.open(browser, "flags");
  await button(page, "Revive token_budget").click();

  plane.transom("flag", "revive", "token_budget");
  plane.transom("flag", "kill", "token_budget", "--why", "another incident");
  await confirm(page, "the first incident is over");

  await page.getByRole("dialog").getByText("changed since you looked").waitFor();
});

test("a start is refused if its cohort has been widened, and the reason is kept for the next try", async (context) => {
  const flags = (cohort) => `cohorts.beta = { ${cohort} }\n${plan().replace("percent = 50", `cohort = "beta"`)}`;
  const plane = await serve(context, flags(`users = ["a"]`));
  const { page } = await plane.open(browser);
  await button(page, "Start change").click();

  plane.apply(flags(`match = [{ attribute = "email", ends_with = ".com" }]`));
  await confirm(page, "only one user");
  await page.getByRole("dialog").getByText("changed since you looked").waitFor();
  await button(page, "Close").click();

  await button(page, "Start change").click();
  assert.equal(await page.getByLabel("Why?").inputValue(), "only one user");
});

test("a rollback goes through though a colleague has paused, but not into a new attempt", async (context) => {
  const plane = await serve(context, plan());
  const { pin } = plane.transom("rollout", "start", "change");
  const { page } = await plane.open(browser);
  await button(page, "Roll back change").click();

  plane.transom("rollout", "pause", "change");
  await confirm(page, "it does harm");
  await button(page, "Start again change").waitFor();

  plane.transom("rollout", "start", "change");
  await assert.rejects(plane.call("rollouts/change/rollback", { expect_pin: pin }), /changed_meanwhile/);
});
