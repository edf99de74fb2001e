// The console of a new `transom serve`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { act, button, go, launch, start, visit } from "./support.mjs";

const FLAGS = `
[flags.planner]
default = "old"
rules = [{ match = [{ attribute = "team", in = ["infra"] }], value = "new" }]

[cohorts.staff]
users = ["u-1"]

[rollouts.gated]
set = { token_budget = true }
stages = [{ cohort = "staff", bake = "1h" }, { percent = 100, approve = true }]
guardrails = [{ metric = "failed_turns", margin = 0.05 }, { metric = "failed_turns", ceiling = 0.3 }]
`;

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

async function serve(context) {
  const server = start(["serve", "--listen", "127.0.0.1:0", "--check-every", "200ms"]);
  context.after(() => server.stop());
  const { url } = await server.next();
  writeFileSync(join(server.home, "flags.toml"), FLAGS);
  return { server, url, transom: (...words) => server.run({ TRANSOM_URL: url }, words) };
}

async function reportATurn(url, transom) {
  const common = { at: "2026-01-01T00:00:00Z", user: "u", session: "s", window: 1, strategy: "summary" };
  const assignments = [{ rollout: "gated", attempt: 1, stage: 1, arm: "treatment" }];
  const events = [{ type: "turn", ...common, assignments, model: "m".repeat(100) }];
  const headers = { authorization: `Bearer ${transom("token", "create", "fleet", "--role", "agent").token}` };
  await fetch(`${url}/v1/events`, { method: "POST", headers, body: JSON.stringify({ batch_id: "b", events }) });
}

test("a shared link asks for a token, refuses a bad one, and then shows its page", async (context) => {
  const { url, transom } = await serve(context);
  const { page } = await visit(browser, `${url}/#/fleet`);
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await signIn("guess");
  await page.getByText("is not one of this server's").waitFor();
  await signIn(transom("token", "create", "fleet", "--role", "agent").token);
  await page.getByText("needs a token with the role viewer").waitFor();
  await signIn(transom("token", "create", "on-call", "--role", "viewer").token);
  await page.getByText("No agent has reported in the last 1h").waitFor();

  transom("token", "revoke", "on-call");
  await page.getByText("the token was revoked").waitFor();
  assert.equal(await page.evaluate(() => localStorage.length), 0);
});

test("a rollout is started, paused, approved and rolled back, each time for a reason", async (context) => {
  const { transom } = await serve(context);
  transom("apply", "flags.toml");
  const { page, complaints } = await visit(browser, transom("console").console);

  await button(page, "Start gated").click();
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("dialog input:invalid").count(), 1);
  await page.keyboard.press("Escape");
  const steps = ["Start", "Pause", "Resume", "Force promote", "Approve", "Roll back"];
  for (const verb of steps) await act(page, `${verb} gated`, `why: ${verb}`);

  const byPeople = transom("log", "gated").entries.filter((entry) => entry.author !== "transom").reverse();
  assert.deepEqual(byPeople.map((entry) => entry.why), steps.map((verb) => `why: ${verb}`));
  assert.equal(transom("rollout", "status", "gated").state, "rolled_back");
  assert.deepEqual(complaints, []);
});

test("rules are in words, and what a user gets is explained without losing what is being typed", async (context) => {
  const { transom } = await serve(context);
  transom("apply", "flags.toml");
  const { page } = await visit(browser, transom("console").console);
  await go(page, "Flags");
  assert.match(await page.getByRole("listitem", { name: "planner" }).innerText(), /team is .*infra[^]*"new"[^]*else/);

  await page.getByLabel("User").fill("u-7");
  await page.getByLabel("Attributes").fill("team = infra");
  transom("flag", "kill", "carry_over");
  await button(page, "Revive carry_over").waitFor();
  await page.keyboard.press("Enter");

  assert.match(await page.locator(".answer").innerText(), /planner\s+is\s+"new"\s+Rule/);
  assert.match(page.url(), /#\/flags\?flag=planner&user=u-7&attributes=team/);
});

test("two guardrails on one metric each chart their own limit, and long words fit a phone", async (context) => {
  const { url, transom } = await serve(context);
  transom("apply", "flags.toml");
  transom("rollout", "start", "gated");
  const { page } = await visit(browser, transom("console").console, { viewport: { width: 360, height: 740 } });
  await reportATurn(url, transom);
  transom("rollout", "pause", "gated", "--why", "x".repeat(300));

  await page.goto(`${url}/#/rollouts/gated`);
  await page.getByRole("article").nth(1).getByRole("group").press("ArrowLeft");
  assert.match(await page.getByRole("status").innerText(), /Limit\s+30%/);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.goto(`${url}/#/compaction`);
  await page.getByRole("group", { name: "Strategies" }).waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("a chart shows its tooltip at once, and keeps it when a refresh replaces its check", async (context) => {
  const { url, transom } = await serve(context);
  transom("apply", "flags.toml");
  transom("rollout", "start", "gated");
  const { page } = await visit(browser, transom("console").console);
  await reportATurn(url, transom);
  let moment = "2026-01-01T10:00:00Z";
  await page.route(/\/looks/, async (route) => {
    const body = await (await route.fetch()).json();
    const looks = body.looks.slice(-1).map((look) => ({ ...look, at: moment }));
    await route.fulfill({ json: { ...body, looks } });
  });
  await page.goto(`${url}/#/rollouts/gated`);
  await page.getByRole("article").nth(1).getByRole("group").press("ArrowLeft");
  assert.equal(await page.getByRole("status").getByText("Jan").count(), 1);

  moment = "2026-02-10T10:00:00Z";

  await page.getByRole("status").getByText("Feb").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("when the server goes away, the page says that what it shows is old", async (context) => {
  const { server, transom } = await serve(context);
  const { page } = await visit(browser, transom("console").console);
  await page.getByText("No reports in this time").waitFor();

  await server.stop();

  await page.getByText("The control plane does not answer. Showing what was known at").waitFor();
  assert.equal(await page.getByRole("article", { name: "fresh-windows" }).count(), 1);
});
