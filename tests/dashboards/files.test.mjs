// What can be checked with nothing running.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { ROOT, dashboards, read } from "./support.mjs";

const RULES = read("dashboards/prometheus/alerts.yml");
const ALERTS = [...RULES.matchAll(/alert: (\w+)/g)].map(([, name]) => name);

test("promtool passes the config, the rules and their tests", () => {
  const promtool = (...args) => execFileSync("promtool", args, { cwd: join(ROOT, "dashboards/prometheus") });
  assert.match(String(promtool("check", "config", "--syntax-only", "prometheus.yml")), /SUCCESS/);
  assert.match(String(promtool("check", "rules", "alerts.yml")), new RegExp(`SUCCESS: ${ALERTS.length} rules`));
  assert.match(String(promtool("test", "rules", "alerts.test.yml")), /SUCCESS/);
});

test("each alert has a test that fires it, one that does not, and a section of the runbook", () => {
  const cases = [...read("dashboards/prometheus/alerts.test.yml").matchAll(/alertname: (\w+)\n.*\n *exp_alerts:(.*)/g)];
  for (const alert of ALERTS) {
    const outcomes = cases.filter(([, name]) => name === alert).map(([, , none]) => (none ? "quiet" : "fires"));
    assert.deepEqual(new Set(outcomes), new Set(["fires", "quiet"]), alert);
    assert.ok(RULES.includes(`runbook_url: docs/guides/runbook.md#${alert.toLowerCase()}\n`), alert);
    assert.ok(read("docs/guides/runbook.md").includes(`\n## ${alert}\n`), alert);
  }
});

test("the dashboards are what their source generates", () => {
  const folder = mkdtempSync(join(tmpdir(), "transom-dashboards-"));
  execFileSync("python3", [join(ROOT, "dashboards/source/generate.py"), folder]);
  const generated = readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name))));
  rmSync(folder, { recursive: true });
  assert.equal(generated.length, 3);
  assert.deepEqual(dashboards(), generated);
});

test("no two panels overlap, and none leaves the grid", () => {
  for (const { panels } of dashboards()) {
    const taken = new Set();
    for (const { title, gridPos: { x, y, w, h } } of panels) {
      assert.ok(x + w <= 24, title);
      for (let cell = 0; cell < w * h; cell++) {
        const place = `${x + (cell % w)},${y + Math.floor(cell / w)}`;
        assert.ok(!taken.has(place), title);
        taken.add(place);
      }
    }
  }
});
