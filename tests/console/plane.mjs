// A control plane with a flags file, and made-up agents that report to it.

import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { start, visit } from "./support.mjs";

const ADMIN = "an-admin-token-for-the-console-tests";

/** `more` are further options of `serve`. */
export async function serve(context, flags, more = ["--check-every", "200ms"]) {
  const server = start(["serve", "--listen", "127.0.0.1:0", ...more], { TRANSOM_ADMIN_TOKEN: ADMIN });
  context.after(() => server.stop());
  const plane = planeAt((await server.next()).url, server);
  if (flags) plane.apply(flags);
  return plane;
}

export function planeAt(url, server) {
  const transom = (...words) => server.run({ TRANSOM_URL: url }, words);
  const call = async (route, body) => {
    const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const response = await fetch(`${url}/v1/${route}`, { ...request, headers: { authorization: `Bearer ${ADMIN}` } });
    const reply = await response.json();
    if (!response.ok || reply.rejected?.length) throw new Error(`${route}: ${JSON.stringify(reply)}`);
    return reply;
  };
  return {
    url,
    server,
    transom,
    call,
    token: ADMIN,
    apply(flags) {
      writeFileSync(join(server.home, "flags.toml"), flags);
      transom("apply", "flags.toml");
    },
    report: (events, agent = { id: "laptop-7", version: "2.4.0" }) =>
      call("events", { batch_id: randomUUID(), agent, events }),
    async open(browser, path = "rollouts", options = {}) {
      const visited = await visit(browser, transom("console").console, options);
      await visited.page.getByRole("heading", { name: "Rollouts" }).waitFor();
      await visited.page.goto(`${url}/#/${path}`);
      return visited;
    },
  };
}

/** So many sessions of one turn, each of a user of its own. They are named `PREFIX-N`. */
export function turns(amount, prefix, { rollout = "change", attempt = 1, stage = 1, arm, ...fields }) {
  return Array.from({ length: amount }, (_, number) => ({
    type: "turn",
    at: "2026-01-01T00:00:00Z",
    user: `${prefix}-user-${number}`,
    session: `${prefix}-${number}`,
    window: 1,
    strategy: "summary",
    assignments: [{ rollout, attempt, stage, arm }],
    model: "healthy-model",
    input_tokens: 1000 + number,
    output_tokens: 100,
    ...fields,
  }));
}

/** A file with one rollout by session, named `change`, whose first stage is at 50%. */
export function plan(guardrails = "", set = "token_budget = true") {
  return `
[rollouts.change]
set = { ${set} }
unit = "session"
stages = [{ percent = 50, bake = "1h" }, { percent = 55, bake = "1h" }, { percent = 100 }]
guardrails = [${guardrails}]
`;
}
