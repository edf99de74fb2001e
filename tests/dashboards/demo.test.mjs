// A real Prometheus scrapes `transom demo`, and is asked all that Grafana would ask.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";

import { start } from "../support/transom.mjs";
import { dashboards, eventually, interpolate, startPrometheus } from "./support.mjs";

let demo, prometheus, told, viewer, began;

before(async () => {
  began = Date.now() / 1000;
  demo = start(["demo"]);
  told = await demo.next((event) => event.type === "started");
  viewer = new URLSearchParams(new URL(told.viewer_console).hash.slice(1)).get("token");
  prometheus = await startPrometheus([told.url], viewer);
  await demo.next((event) => event.type === "finished");
  // Kills have an annotation of their own.
  demo.run({ TRANSOM_URL: told.url, TRANSOM_TOKEN: told.token }, ["flag", "kill", "carry_over"]);
});

after(async () => {
  await prometheus?.stop();
  await demo.stop();
});

/** Every way to set the variables, where each takes one of the values that Prometheus offers it. */
async function settings([variable, ...rest], chosen = { __rate_interval: "4s" }) {
  if (!variable) return [chosen];
  if (variable.type !== "query") return settings(rest, chosen);
  const [, series, label] = interpolate(variable.query, chosen).match(/^label_values\((.*), (\w+)\)$/);
  const values = await prometheus.ask(`label/${label}/values`, { "match[]": series });
  assert.notDeepEqual(values, [], variable.query);
  const each = [...values, ...(variable.allValue ? [variable.allValue] : [])];
  return (await Promise.all(each.map((value) => settings(rest, { ...chosen, [variable.name]: value })))).flat();
}

/** A ratio of nothing to nothing is NaN, which is no data. */
async function hasData({ expr, instant }, values) {
  const query = interpolate(expr, values);
  const span = { start: began, end: Date.now() / 1000, step: 1 };
  const { result } = await prometheus.ask(instant ? "query" : "query_range", { query, ...span });
  return result.some((series) => (series.values ?? [series.value]).some(([, value]) => Number.isFinite(Number(value))));
}

for (const { title, templating, annotations, panels } of dashboards()) {
  test(`every query of every panel of ${title} returns data, however its variables are set`, async (context) => {
    const queries = [...panels.flatMap((panel) => panel.targets ?? []), ...annotations.list];
    assert.ok(panels.every((panel) => panel.type === "row" || panel.targets.length > 0));
    await eventually(async () => {
      const empty = [];
      for (const values of await settings(templating.list)) {
        for (const query of queries) {
          // Only one of the demo's rollouts has a goal.
          if (query.expr.includes("transom_goal_") && values.rollout !== "fresh-windows") continue;
          if (!(await hasData(query, values))) empty.push(interpolate(query.expr, values));
        }
      }
      assert.deepEqual([...new Set(empty)], []);
    });
    context.diagnostic(`${queries.length} queries`);
  });
}

test("promtool finds no fault in the metrics", async () => {
  const reply = await fetch(`${told.url}/metrics`, { headers: { authorization: `Bearer ${viewer}` } });
  const input = await reply.text();
  assert.match(input, /^transom_compaction_before_tokens_bucket/m);
  assert.equal(String(execFileSync("promtool", ["check", "metrics"], { input })), "");
});

test("the rollback raises its alert, and nothing else raises any", async () => {
  await eventually(async () => {
    const { alerts } = await prometheus.ask("alerts", {});
    const firing = alerts.filter((alert) => alert.state === "firing").map((alert) => alert.annotations.summary);
    const rolledBack = ["empty-windows", "marked-guidance"];
    assert.deepEqual(firing.toSorted(), rolledBack.map((name) => `${name} was rolled back in the last hour.`));
  });
});
