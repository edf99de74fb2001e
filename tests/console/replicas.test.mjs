// Two replicas on PostgreSQL, behind nginx, which serves them under a prefix and sends each request to the next.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { plan, planeAt, serve, turns } from "./plane.mjs";
import { act, button, confirm, launch, visit } from "./support.mjs";

let browser;

before(async () => (browser = await launch()));
after(() => browser.close());

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

async function proxy(context, replicas) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "transom-nginx-")), await freePort()];
  const servers = replicas.map(({ url }) => `server ${new URL(url).host};`);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${temporary.join(" ")}
      upstream replicas { ${servers.join(" ")} }
      server { listen 127.0.0.1:${port}; location /tools/transom/ { proxy_pass http://replicas/; } }
    }`,
  );
  const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { stdio: "inherit" });
  context.after(async () => {
    nginx.kill();
    await once(nginx, "exit");
    rmSync(folder, { recursive: true });
  });
  const url = `http://127.0.0.1:${port}/tools/transom`;
  while (!(await fetch(`${url}/healthz`).catch(() => null))) assert.equal(nginx.exitCode, null);
  return url;
}

async function deployment(context, flags) {
  assert.ok(process.env.POSTGRES_URL, "run this under .ci/postgres");
  const name = `console_${randomBytes(6).toString("hex")}`;
  execFileSync("psql", ["-XAqc", `CREATE DATABASE ${name}`, process.env.POSTGRES_URL]);
  const options = ["--check-every", "200ms", "--database", process.env.POSTGRES_URL.replace(/postgres$/, name)];
  const replicas = [await serve(context, flags, options), await serve(context, "", options)];
  return { replicas, options, front: planeAt(await proxy(context, replicas), replicas[0].server) };
}

test("a code that one replica made signs in at the other, once", async (context) => {
  const {
    replicas: [one, other],
    front,
  } = await deployment(context);
  const { hash } = new URL(one.transom("console").console);

  const { page } = await visit(browser, `${other.url}/${hash}`);
  await page.getByRole("heading", { name: "Rollouts" }).waitFor();
  const again = await visit(browser, `${front.url}/${hash}`);
  await again.page.getByText("this link has been used").waitFor();
});

test("a pin from either replica holds at the other", async (context) => {
  const { replicas, front } = await deployment(context, plan());
  const { page, requests } = await front.open(browser);
  for (const verb of ["Start", "Pause", "Resume"]) await act(page, `${verb} change`, "a reason");
  await button(page, "Force promote change").click();

  replicas[1].transom("rollout", "pause", "change");
  await confirm(page, "it looks fine");

  await page.getByRole("dialog").getByText("changed since you looked").waitFor();
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(`${front.url}/`)),
    [],
  );
});

test("every replica, a new one too, shows a failed attempt as it ran and whom it hurt", async (context) => {
  const { replicas, options, front } = await deployment(context, plan(`{ metric = "cost", relative_margin = 0.1 }`));
  front.transom("rollout", "start", "change");
  await front.report(turns(20, "hurt", { arm: "treatment", agent: "codex", output_tokens: 9000 }));
  await front.report(turns(20, "control", { arm: "control", agent: "codex" }));
  const { page, complaints } = await front.open(browser, "rollouts/change?by=agent");
  await page.getByRole("heading", { name: "A guardrail was breached" }).waitFor();

  front.apply(plan("", "auto_recall = true"));

  await page.getByText("Its plan has been edited since.").waitFor();
  assert.match(
    await page.locator("main").innerText(),
    /It set token_budget[^]*codex\s+▲[^]*hurt-19[^]*rolled back change/,
  );
  for (const { transom } of [...replicas, await serve(context, "", options)]) {
    const status = transom("rollout", "status", "change");
    assert.deepEqual([status.plan.set, status.hurt[0].metric], [{ token_budget: true }, "cost"]);
  }
  assert.deepEqual(complaints, []);
});
