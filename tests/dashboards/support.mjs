// The shipped files, and a Prometheus that runs on them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

export const ROOT = join(import.meta.dirname, "../..");

export function read(path) {
  return readFileSync(join(ROOT, path), "utf8");
}

export function dashboards() {
  return readdirSync(join(ROOT, "dashboards/grafana")).map((name) => JSON.parse(read(`dashboards/grafana/${name}`)));
}

/** Fills in variables as Grafana does. One that has no value is a mistake in the dashboard. */
export function interpolate(query, values) {
  return query.replaceAll(/\$(\w+)/g, (_, name) => values[name] ?? assert.fail(`${query} uses $${name}`));
}

export async function eventually(probe) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(200);
    }
  }
}

/** Runs the shipped config with these targets, scraping every second. */
export async function startPrometheus(urls, token) {
  const folder = mkdtempSync(join(tmpdir(), "transom-prometheus-"));
  cpSync(join(ROOT, "dashboards/prometheus"), folder, { recursive: true });
  const targets = JSON.stringify(urls.map((url) => new URL(url).host));
  const config = read("dashboards/prometheus/prometheus.yml").replace('["127.0.0.1:7070"]', targets);
  writeFileSync(join(folder, "prometheus.yml"), config.replaceAll("15s", "1s"));
  writeFileSync(join(folder, "transom.token"), `${token}\n`);

  const address = `127.0.0.1:${await freePort()}`;
  const args = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const child = spawn("prometheus", [...args, "--log.level=error"], { cwd: folder, stdio: "inherit" });
  const exited = once(child, "exit");
  return {
    async ask(route, parameters) {
      const reply = await (await fetch(`http://${address}/api/v1/${route}?${new URLSearchParams(parameters)}`)).json();
      assert.equal(reply.status, "success", `${JSON.stringify(parameters)}: ${reply.error}`);
      return reply.data;
    },
    async stop() {
      child.kill();
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}
