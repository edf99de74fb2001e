// One turn with a tool call, on a scripted model and the program that came with the client.

import { Sidecar } from "transom-sidecar";

const CLOCK = { name: "clock", description: "Tells the time", parameters: { type: "object" } };
const CALL = { id: "c1", type: "function", function: { name: "clock", arguments: "{}" } };

function model(body) {
  const last = body.messages.at(-1);
  const message = last.role === "tool" ? { content: `It is ${last.content}.` } : { tool_calls: [CALL] };
  return { choices: [{ message: { role: "assistant", ...message }, finish_reason: "stop" }] };
}

const sidecar = new Sidecar();
const session = await sidecar.open({ api: "chat", model: "my-model", context_window: 32_000, tools: [CLOCK] });
await session.beginTurn("What time is it?");
for (let request; (request = await session.nextRequest()); ) {
  const reply = await session.recordReply(request, model(request.body));
  if (reply.text) console.log(reply.text);
  for (const call of reply.calls) await session.recordOutput(call, "noon");
}
await sidecar.close();
