// The official Node and web providers against the server that .ci/conformance starts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OFREPWebProvider } from "@openfeature/ofrep-web-provider";
import { OpenFeature } from "@openfeature/server-sdk";
import { OpenFeature as WebFeature } from "@openfeature/web-sdk";

const { TRANSOM, TRANSOM_URL: baseUrl, AGENT_TOKEN } = process.env;
const headers = [["X-API-Key", AGENT_TOKEN]];
const user = { targetingKey: "u-1" };

await OpenFeature.setProviderAndWait(new OFREPProvider({ baseUrl, headers }));
const client = OpenFeature.getClient();

async function whileKilled(flag, look) {
  execFileSync(TRANSOM, ["flag", "kill", flag]);
  try {
    await look();
  } finally {
    execFileSync(TRANSOM, ["flag", "revive", flag]);
  }
}

test("each type of flag has its value", async () => {
  assert.equal(await client.getBooleanValue("streaming", false, user), true);
  assert.equal(await client.getNumberValue("max_retries", 0, user), 3);
  assert.equal(await client.getNumberValue("temperature", 0, user), 2);
  assert.equal(await client.getStringValue("greeting", "", user), "hello");
});

test("a rule matches beside attributes that it cannot test", async () => {
  const context = { ...user, plan: "pro", team: { tags: ["a"] }, boss: null, since: new Date() };
  const { value, reason } = await client.getStringDetails("greeting", "", context);
  assert.deepEqual([value, reason], ["welcome", "TARGETING_MATCH"]);
});

test("a kill beats the default in the code", () =>
  whileKilled("streaming", async () => {
    const { value, reason, flagMetadata } = await client.getBooleanDetails("streaming", true, user);
    assert.deepEqual([value, reason, flagMetadata.reason], [false, "DISABLED", "killed"]);
  }));

test("a rollout's flag says where the session stands", async () => {
  const { value, flagMetadata } = await client.getBooleanDetails("planner", false, { ...user, session: "s-1" });
  const { rollout, attempt, stage, arm } = flagMetadata;
  assert.deepEqual([rollout, attempt, stage, arm], ["planning", 1, 1, value ? "treatment" : "control"]);
});

test("a failure keeps its code", async () => {
  for (const [key, context, code] of [
    ["nonesuch", user, "FLAG_NOT_FOUND"],
    ["max_retries", user, "TYPE_MISMATCH"],
    ["greeting", {}, "TARGETING_KEY_MISSING"],
  ]) {
    const { value, errorCode } = await client.getStringDetails(key, "fallback", context);
    assert.deepEqual([value, errorCode], ["fallback", code]);
  }
});

test("the web provider follows its context and a kill through the bulk route", async (t) => {
  const statuses = [];
  const fetchImplementation = async (...request) => {
    const response = await fetch(...request);
    statuses.push(response.status);
    return response;
  };
  t.after(() => WebFeature.close());
  await WebFeature.setProviderAndWait(new OFREPWebProvider({ baseUrl, headers, fetchImplementation }), user);
  const web = WebFeature.getClient();
  assert.equal(web.getBooleanValue("streaming", false), true);
  assert.equal(web.getNumberValue("max_retries", 0), 3);
  assert.equal(web.getBooleanDetails("planner", false).flagMetadata.rollout, "planning");

  await WebFeature.setContext({ ...user, plan: "free" });
  assert.equal(web.getStringValue("greeting", ""), "hello");
  await WebFeature.setContext({ ...user, plan: "pro" });
  assert.equal(web.getStringValue("greeting", ""), "welcome");
  await whileKilled("streaming", async () => {
    await WebFeature.setContext({ ...user, plan: "pro", page: 2 });
    assert.equal(web.getBooleanValue("streaming", true), false);
  });
  assert.deepEqual(statuses, [200, 304, 200, 200]);
});
