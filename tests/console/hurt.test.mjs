// After a rollback, the console shows whom it hurt.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { plan, serve, turns } from "./plane.mjs";
import { button, launch, region } from "./support.mjs";

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

const LONG_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";

/** Starts the rollout. Half of each arm is on the long model, and treatment there gets the `harm`. */
async function harmed(context, flags, harm) {
  const plane = await serve(context, flags);
  plane.transom("rollout", "start", "change");
  const suspect = { model: LONG_MODEL, agent: "claude-code" };
  await plane.report([
    ...turns(100, "control", { arm: "control" }),
    ...turns(100, "spared", { arm: "treatment" }),
    ...turns(100, "control-too", { arm: "control", ...suspect }),
    ...turns(100, "hurt", { arm: "treatment", ...suspect }).flatMap(harm),
  ]);
  return plane;
}

function worst(page, metric) {
  return page.getByRole("list", { name: `Worst by ${metric}` }).getByRole("listitem");
}

test("a breach of cost names the dearest sessions, each with its agent and a way to copy it", async (context) => {
  const dearer = (turn) => ({ ...turn, input_tokens: 3 * turn.input_tokens });
  const plane = await harmed(context, plan(`{ metric = "cost", relative_margin = 0.1 }`), dearer);
  const { page } = await plane.open(browser, "rollouts/change?by=agent", {
    permissions: ["clipboard-read", "clipboard-write"],
  });

  assert.match(
    await worst(page, "cost").first().innerText(),
    /hurt-99\s+claude-code · 2\.4\.0 · us\.\S+ · agent laptop-7/,
  );
  assert.match(await page.getByRole("group", { name: "By agent" }).innerText(), /claude-code\s+▲[^▲]*$/);
  await button(page, "Copy hurt-99").click();
  await page.locator("[data-outcome=Copied]").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "hurt-99");
});

test("a tripwire on an unguarded metric tells a broken model from a healthy one, on a phone too", async (context) => {
  const failing = (turn) => [{ ...turn, type: "compaction", trigger: "auto", outcome: "failed" }, turn];
  const plane = await harmed(context, plan(`{ metric = "latency", relative_margin = 0.5 }`), failing);
  const { page } = await plane.open(browser, "rollouts/change", { viewport: { width: 360, height: 740 } });

  assert.match(await worst(page, "failed compactions").first().innerText(), /^hurt-/);
  const [name, value] = [page.getByRole("rowheader", { name: LONG_MODEL }), page.getByText("▲ 100%")];
  const [nameBox, valueBox] = [await name.boundingBox(), await value.boundingBox()];
  assert.ok(nameBox.x + nameBox.width <= valueBox.x && valueBox.x + valueBox.width <= 360);
  const { split, split_metrics } = plane.transom("rollout", "status", "change", "--by", "model");
  assert.equal(split_metrics[0], "failed_compactions");
  assert.deepEqual(
    split.map((row) => [row.value, row.past_limit]),
    [
      ["healthy-model", []],
      [LONG_MODEL, ["failed_compactions"]],
    ],
  );
});

test("poor scores that come after a promotion are shown by the stage that they are about", async (context) => {
  const flags = `metrics.csat = { better = "higher", range = [1, 5] }\n${plan(`{ metric = "csat", margin = 0.2 }`)}`;
  const plane = await harmed(context, flags, (turn) => turn);
  plane.transom("rollout", "promote", "change", "--force");
  const scores = (prefix, arm, value) => turns(100, prefix, { arm, type: "metric", metric: "csat", value });
  await plane.report([
    ...scores("control", "control", 5),
    ...scores("spared", "treatment", 5),
    ...scores("hurt", "treatment", 1),
  ]);
  const { page } = await plane.open(browser, "rollouts/change");

  assert.match(await worst(page, "csat").first().innerText(), /^hurt-[^]*1$/);
  assert.match(await region(page, "Whom it affects").innerText(), /Treatment in stage 1[^]*v1:0\s+▲ 1\s/);
});

test("one number is written one way in the reason, the guardrail and the log", async (context) => {
  const repeating = (turn) => ({ ...turn, repeated_calls: 3 });
  const plane = await serve(context, plan(`{ metric = "repeated_calls", margin = 0.03 }`));
  plane.transom("rollout", "start", "change");
  const [treated, control] = ["treatment", "control"].map((arm) => turns(200, arm, { arm, tool_calls: 20 }));
  await plane.report([...treated.map(repeating), ...control]);
  const { page } = await plane.open(browser, "rollouts/change");
  await page.getByText(/^Evidence:/).click();

  assert.match(await page.locator(".verdict").innerText(), /is worse by 15 pt .*the limit is 3 pt/);
  assert.match(await page.getByRole("article").innerText(), /Worse by\s+\+15 pt[^]*Limit\s+3 pt/);
  assert.match(await page.getByRole("group", { name: "Evidence" }).innerText(), /15%\s+0%\s+\+15 pt.*\s3 pt/);
});

test("a long cohort stays in its stage, and a long prompt stays folded", async (context) => {
  const cohort = "internal_beta_testers_of_the_platform_team";
  const flags = plan("", `summary_prompt = "${"Keep the decisions. ".repeat(430)}"`).replace(
    "percent = 50",
    `cohort = "${cohort}"`,
  );
  const plane = await serve(context, `cohorts.${cohort}.users = ["u-1"]\n${flags}`);
  const { page } = await plane.open(browser, "rollouts/change", { viewport: { width: 360, height: 740 } });

  assert.ok((await button(page, "Start change").boundingBox()).y < 500);
  const stage = page.getByRole("list", { name: "Stages" }).getByRole("listitem").first();
  assert.equal(await stage.evaluate((item) => item.scrollWidth - item.clientWidth), 0);
  await page.getByText("The whole value of summary_prompt").click();
  assert.equal((await page.locator("pre").innerText()).length, 8_600);
});

test("a dearer model stands out though the margin is in dollars for a whole session", async (context) => {
  const price = (model, input) => `prices."${model}" = { input = ${input}, output = ${input} }\n`;
  const flags = price("healthy-model", 1) + price(LONG_MODEL, 1) + plan(`{ metric = "dollars", margin = 0.0001 }`);
  const plane = await harmed(context, flags, (turn) => ({ ...turn, input_tokens: 9 * turn.input_tokens }));
  const { page } = await plane.open(browser, "rollouts/change");
  await worst(page, "dollars").first().waitFor();

  const { split } = plane.transom("rollout", "status", "change", "--by", "model");
  assert.deepEqual(split.map((row) => row.past_limit), [[], ["dollars_per_turn"]]);
});

test("a score's evidence keeps its unit after the metric is redefined", async (context) => {
  const flags = (range) =>
    `metrics.csat = { better = "higher", range = ${range} }\n${plan(`{ metric = "csat", margin = 0.2 }`)}`;
  const plane = await harmed(context, flags("[1, 5]"), (turn) => turn);
  const scores = (prefix, arm, value) => turns(100, prefix, { arm, type: "metric", metric: "csat", value });
  await plane.report([...scores("control", "control", 5), ...scores("hurt", "treatment", 2)]);
  const { page } = await plane.open(browser, "rollouts/change");
  await worst(page, "csat").first().waitFor();

  plane.apply(flags("[0, 1]"));
  await page.reload();
  await worst(page, "csat").first().waitFor();

  assert.doesNotMatch(await page.getByRole("main").innerText(), /\d pt/);
  const [rollback] = plane.transom("log", "--rollout", "change").entries;
  assert.equal(rollback.written.evidence.guardrails[0].written.control, "5");
});

test("whom an alarm was about stays on show after the rollback that it asked for", async (context) => {
  const plane = await harmed(context, plan(`{ metric = "failed_turns", margin = 0.02 }`), (turn) => turn);
  for (let stage = 1; stage < 3; stage++) plane.transom("rollout", "promote", "change", "--force");
  await plane.report(turns(200, "failing", { arm: "treatment", stage: 3, failed: true }));
  const { page } = await plane.open(browser, "rollouts/change");
  await page.getByText("It has raised an alarm").waitFor();

  plane.transom("rollout", "rollback", "change");

  const { fired, split, last_comparison } = plane.transom("rollout", "status", "change", "--by", "model");
  assert.deepEqual([fired.metric, split[0].past_limit], ["failed_turns", ["failed_turns"]]);
  assert.ok(last_comparison);
});
