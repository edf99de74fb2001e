// Two replicas share the reports, and the dashboards' sums must be those of the database.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { start } from "../support/transom.mjs";
import { dashboards, eventually, interpolate, read, startPrometheus } from "./support.mjs";

const TOKEN = "an-admin-token-for-this-test-alone";
const [servers, urls] = [[], []];
let prometheus;

async function call(replica, path, body, method = body ? "POST" : "GET") {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  const reply = await fetch(urls[replica] + path, { method, headers, body: JSON.stringify(body) });
  assert.ok(reply.ok, `${path}: ${reply.status}`);
  return path === "/metrics" ? reply.text() : reply.json();
}

/** No two batches have the same numbers, so a sum that misses a replica, or takes a mean of means, shows. */
function batch(n, arm = "treatment") {
  const assignments = [{ rollout: "fresh-windows", attempt: 1, stage: 1, arm }];
  const common = { at: "2026-01-01T00:00:00Z", user: "u", session: `s-${n}`, window: 2, model: "gpt-5", assignments };
  const tokens = { input_tokens: 900 * n, cached_tokens: 500 * n, cache_write_tokens: 30, output_tokens: n * n };
  const calls = { tool_calls: 2 * n, repeated_calls: n % 3, overflows: n % 2 };
  const outcome = ["ok", "failed", "vetoed", "fallback"][n % 4];
  const events = [
    { type: "turn", failed: n % 4 === 0, cancelled: n % 5 === 0, duration_ms: 70 * n, ...tokens, ...calls },
    { type: "compaction", trigger: "auto", outcome, identifiers_lost: n },
    { type: "window_switch", trigger: "auto" },
    { type: "retrieval", tool: "notes_read_file", miss: n % 5 === 0, first_in_window: n % 2 === 0 },
    { type: "recall", hits: n % 4, tokens: 90 * n },
    { type: "outcome", success: n > 2 },
  ];
  return { batch_id: `b-${n}`, events: events.map((event) => ({ ...common, strategy: "fresh_window", ...event })) };
}

before(async () => {
  const database = process.env.POSTGRES_URL ?? assert.fail("run this under .ci/postgres");
  for (let replica = 0; replica < 2; replica++) {
    const variables = { TRANSOM_ADMIN_TOKEN: TOKEN, TRANSOM_DATABASE: database };
    servers.push(start(["serve", "--listen", "127.0.0.1:0", "--check-every", "1s"], variables));
    urls.push((await servers[replica].next()).url);
  }
  prometheus = await startPrometheus(urls, TOKEN);
  await call(0, "/v1/rollouts/fresh-windows/start", {});
  await call(0, "/v1/tokens", { name: "fleet", role: "agent", expires_in_s: 3600 });
  for (let n = 1; n <= 11; n++) await call(Number(n > 3), "/v1/events", batch(n));
  assert.equal((await call(1, "/v1/events", batch(1))).duplicate, true);
});

after(async () => {
  await prometheus?.stop();
  await Promise.all(servers.map((server) => server.stop()));
});

async function value(expr) {
  const values = { job: "transom", model: ".*", rollout: "fresh-windows" };
  // Totals in place of rates, so that the result is exact.
  const query = interpolate(expr.replaceAll(/rate\(([^()]*)\[\$__rate_interval\]\)/g, "$1"), values);
  const { result } = await prometheus.ask("query", { query });
  assert.equal(result.length, 1, query);
  return Number(result[0].value[1]);
}

test("each metric's panels show what the control plane computes from all replicas' reports", async () => {
  const [{ total }] = (await call(0, "/v1/activity")).strategies;
  const panels = dashboards().flatMap((dashboard) => dashboard.panels);
  assert.equal(Object.keys(total.metrics).length, 14);
  for (const [metric, expected] of Object.entries(total.metrics)) {
    const drawing = panels.filter((panel) => panel.description?.startsWith(`\`${metric}\`:`));
    assert.notDeepEqual(drawing, [], metric);
    for (const { expr } of drawing.flatMap((panel) => panel.targets)) {
      await eventually(async () => assert.equal((await value(expr)).toPrecision(9), expected.toPrecision(9), expr));
    }
  }
});

test("what every replica knows is shown once", async () => {
  const { panels } = dashboards().find((dashboard) => dashboard.uid === "transom-rollouts");
  const { expr } = panels.find((panel) => panel.title === "Units").targets[0];
  await eventually(async () => assert.equal(await value(`sum(${expr})`), 11));
});

test("the alerts and the manual name only metrics that exist, and the manual names them all", async () => {
  const sqlite = start(["serve", "--listen", "127.0.0.1:0", "--check-every", "1s"], { TRANSOM_ADMIN_TOKEN: TOKEN });
  servers.push(sqlite);
  urls.push((await sqlite.next()).url);
  const toml = `[rollouts.fresh-windows]
    set.token_budget = true
    unit = "session"
    stages = [{ percent = 50, bake = "1h" }, { percent = 100 }]
    goal = { metric = "dollars", relative_gain = 0.05 }`;
  await call(2, "/v1/definitions", { toml }, "PUT");
  await call(2, "/v1/rollouts/fresh-windows/start", {});
  for (let n = 1; n <= 24; n++) await call(2, "/v1/events", batch(n, n % 2 ? "treatment" : "control"));
  const named = (path) => new Set(read(path).match(/\btransom_[a-z_]*[a-z]\b/g));
  await eventually(async () => {
    const text = (await Promise.all(urls.map((_, server) => call(server, "/metrics")))).join("");
    const served = new Set([...text.matchAll(/^# TYPE (transom_\w+)/gm)].map(([, name]) => name));
    const manual = named("docs/reference/monitoring.md");
    const isTwin = (name) => manual.has(name.replace("transom_rollout_", "transom_"));
    assert.deepEqual([...named("dashboards/prometheus/alerts.yml"), ...manual].filter((name) => !served.has(name)), []);
    assert.deepEqual([...served].filter((name) => !manual.has(name) && !isTwin(name)), []);
  });
});
