// The installed TypeScript client, on a real sidecar. `.ci/clients` runs this.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurnOfTheLoop } from "node:timers/promises";

import { Sidecar } from "transom-sidecar";

process.env.TRANSOM_HOME = mkdtempSync(resolve("home-"));
const AGENT = { api: "anthropic", model: "mock", context_window: 8000 };
const saying = (text) => ({ content: [{ type: "text", text }] });

function start(context, options) {
  const sidecar = new Sidecar(options);
  context.after(() => sidecar.close());
  return sidecar;
}

test("many sessions each get their own answers, whatever the text", async (context) => {
  const sidecar = start(context);
  const converse = async (text) => {
    const session = await sidecar.open({ ...AGENT, context_window: 1_000_000 });
    await session.beginTurn(text);
    const request = await session.nextRequest();
    return (await session.recordReply(request, saying(request.body.messages[0].content[0].text))).text;
  };
  const texts = ["a\u2028b\r\nc", "語".repeat(100_000), "half \ud83d", ...Array.from({ length: 20 }, (_, n) => `${n}`)];

  assert.deepEqual(await Promise.all(texts.map(converse)), texts.map((text) => text.toWellFormed()));
});

test("calls keep their order unawaited, and a cancel ends the wait for a retry", async (context) => {
  const events = [];
  const session = await start(context, { onEvent: (event) => events.push(event) }).open(AGENT);
  await session.beginTurn("Hello");
  const busy = new Response("Busy", { status: 429, headers: { "Retry-After": "100" } });

  const calls = [session.recordReply(await session.nextRequest(), busy), session.nextRequest(), session.cancelTurn()];

  assert.deepEqual(await Promise.all(calls), [{ text: "", calls: [] }, null, undefined]);
  assert.match(events[0].message, /again in 100.0 s/);
  assert.equal(events[1].failed, false);
});

test("a tool's error reaches the model, and a callback's becomes a warning", async (context) => {
  const sidecar = start(context, { onEvent: async () => assert.fail("a bug in the callback") });
  const session = await sidecar.open({ ...AGENT, tools: [{ name: "look", description: "", parameters: {} }] });
  const warned = once(process, "warning");
  await session.beginTurn("Hello");
  const answer = { content: [{ type: "tool_use", id: "t", name: "look", input: {} }] };
  const { calls } = await session.recordReply(await session.nextRequest(), answer);
  await assert.rejects(session.nextRequest(), { name: "TransomError", kind: "out_of_order" });
  await assert.rejects(session.recordOutput(calls[0], "x".repeat(65 << 20)), { kind: "limit" });

  await session.recordOutput(calls[0], new Error("Too dark."));

  assert.equal((await session.nextRequest()).body.messages[2].content[0].is_error, true);
  assert.match((await warned)[0].message, /a bug in the callback/);
});

test("a sidecar that is missing or dies fails the call, and every later one", async (context) => {
  for (const [command, message] of [
    ["./no-such-transom", /cannot start `.\/no-such-transom`/],
    [["sh", "-c", "read call; kill -9 $$"], /was killed by SIGKILL/],
    [["sh", "-c", "echo Welcome; exec cat"], /not its protocol/],
    [["transom", "--url", "nonsense"], /exited with code 1/],
  ]) {
    const sidecar = start(context, { command });
    await assert.rejects(sidecar.open(AGENT), { kind: "sidecar", message });
    await assert.rejects(sidecar.open(AGENT), { kind: "sidecar", message });
  }
});

test("a host that ends, throws or is killed leaves no sidecar, and its session can be resumed", async (context) => {
  const endings = [["", 0], ["throw new Error()", 1], ["process.kill(process.pid, 'SIGKILL')", null]];
  for (const [ending, status] of endings) {
    const settings = { ...AGENT, session: `ended-with-${status}` };
    const script = `
      import { Sidecar } from "transom-sidecar";
      const session = await new Sidecar().open(${JSON.stringify(settings)});
      await session.beginTurn("Last words");
      ${ending}`;

    // This waits for stderr to close, which the sidecar holds for as long as it runs.
    const host = spawnSync(process.execPath, ["--input-type=module", "--eval", script], { timeout: 30_000 });

    assert.deepEqual([host.error, host.status], [undefined, status]);
    const session = await start(context).open(settings);
    await session.beginTurn("Go on");
    assert.equal((await session.nextRequest()).body.messages[0].content[0].text, "Last words");
  }
});

test("a body that stalls holds up nothing that ends its turn", async (context) => {
  for (const [end, failed] of [
    [(session) => session.cancelTurn(), false],
    [(session) => session.failTurn(), true],
    [(session) => session.close(), false],
    [(_, sidecar) => sidecar.close(), false],
  ]) {
    const events = [];
    const sidecar = start(context, { onEvent: (event) => events.push(event.failed) });
    const session = await sidecar.open(AGENT);
    await session.beginTurn("Hello");
    const stalled = session.recordReply(await session.nextRequest(), new Response(new ReadableStream()));

    await Promise.all([assert.rejects(stalled, { kind: "out_of_order" }), end(session, sidecar)]);

    assert.deepEqual(events, [failed]);
  }
});

test("a call is sent as it was made, and before the sidecar closes", async (context) => {
  const sidecar = start(context);
  const session = await sidecar.open(AGENT);
  const input = [{ text: "Hello" }];
  const begun = session.beginTurn(input);
  input[0].text = "Changed";
  await begun;
  const request = await session.nextRequest();
  assert.equal(request.body.messages[0].content[0].text, "Hello");
  await assert.rejects(session.recordReply(request, Promise.resolve(saying("Hi"))), /await the model's answer/);
  const { readable, writable } = new TransformStream();

  const reply = session.recordReply(request, new Response(readable));
  const closed = sidecar.close();
  await nextTurnOfTheLoop();
  await new Response(JSON.stringify(saying("Hi"))).body.pipeTo(writable);

  assert.equal((await reply).text, "Hi");
  await closed;
});

test("closing a session tells of a store's error, but not that it is closed already", async (context) => {
  const answers = [
    { id: 1, result: { session: "s" } },
    { id: 2, error: { message: "full", data: { kind: "store" } } },
  ];
  const script = answers.map((answer) => `read call; echo '${JSON.stringify(answer)}'`).join("; ");
  const session = await start(context, { command: ["sh", "-c", script] }).open(AGENT);

  await assert.rejects(session.close(), { kind: "store" });
  await session.close();
});

test("a flag is evaluated with its reason, and an unknown one is null", async (context) => {
  const sidecar = start(context);
  const choice = { user: "ann", session: "s", attributes: { plan: "pro" }, flags: { token_budget: true } };

  assert.deepEqual(await sidecar.evaluateFlag("token_budget"), { value: false, reason: "default" });
  assert.deepEqual(await sidecar.evaluateFlag("token_budget", choice), { value: true, reason: "user_override" });
  assert.equal(await sidecar.evaluateFlag("unheard_of"), null);
});

test("a history begins a session, which only its owner resumes", async (context) => {
  const sidecar = start(context);
  const history = [{ role: "user", content: "Which port?" }, { role: "assistant", content: "8417." }];
  const resume = (session, user) => sidecar.open({ ...AGENT, session, user, resume: true });

  const session = await sidecar.open({ ...AGENT, session: "brought", user: "one", history });
  await session.beginTurn("Again?");
  const sent = (await session.nextRequest()).body.messages.map((message) => message.content[0].text);
  await session.close();

  assert.deepEqual([session.created, sent], [true, ["Which port?", "8417.", "Again?"]]);
  await assert.rejects(resume("brought", "two"), { kind: "forbidden" });
  await assert.rejects(resume("elsewhere", "one"), { kind: "not_found" });
  assert.equal((await resume("brought", "one")).created, false);
});

test("a strict tool keeps its key order, and a file reaches the model", async (context) => {
  const parameters = { type: "object", properties: { reason: {}, amount: {} } };
  const tools = [{ name: "refund", description: "Refunds.", parameters, strict: true }];
  const session = await start(context).open({ ...AGENT, tools });

  await session.beginTurn([{ text: "Read it." }, { file: { url: "https://example.com/terms.pdf" } }]);
  const { body } = await session.nextRequest();

  const [{ strict, input_schema }] = body.tools;
  assert.deepEqual([strict, Object.keys(input_schema.properties)], [true, ["reason", "amount"]]);
  assert.deepEqual(body.messages[0].content[1].source, { type: "url", url: "https://example.com/terms.pdf" });
});
