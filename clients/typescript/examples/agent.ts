// An agent on Anthropic's Messages. Each line of its input is a task.
//
// node agent.js MODEL CONTEXT_WINDOW

import { readFile, realpath } from "node:fs/promises";
import { sep } from "node:path";
import { createInterface } from "node:readline";

import Anthropic from "@anthropic-ai/sdk";
import { type Session, type SessionEvent, Sidecar, type Tool, type ToolCall } from "transom-sidecar";

type Body = Anthropic.MessageCreateParamsNonStreaming;

const READ_FILE: Tool = {
  name: "read_file",
  description: "Reads a text file in the working folder.",
  parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

// The session does the retrying.
const model = new Anthropic({ maxRetries: 0 });

async function runTurn(session: Session<Body>, task: string): Promise<void> {
  await session.beginTurn(task);
  for (let request; (request = await session.nextRequest()); ) {
    const options = { headers: request.headers, timeout: request.timeout_ms };
    const answer = await model.messages.create(request.body, options).catch((error) => error);
    const reply = await session.recordReply(request, answer);
    if (reply.text) console.log(reply.text);
    for (const call of reply.calls) {
      await session.recordOutput(call, await runTool(call).catch((error) => error));
    }
  }
}

async function runTool(call: ToolCall): Promise<string> {
  const path = await realpath(JSON.parse(call.arguments).path);
  if (!path.startsWith(process.cwd() + sep)) throw new Error("That is outside the working folder.");
  return readFile(path, "utf8");
}

function show(event: SessionEvent): void {
  if (event.type === "context_compaction" && event.status === "completed") {
    console.error(`compacted: ${event.strategy}`);
  }
}

const sidecar = new Sidecar({ version: "1.0.0", onEvent: show });
const session = await sidecar.open<Body>({
  api: "anthropic",
  base_url: model.baseURL,
  model: process.argv[2] ?? "",
  context_window: Number(process.argv[3]),
  provider_compaction: "on_demand",
  instructions: "You answer questions about the files in this folder.",
  tools: [READ_FILE],
});
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await runTurn(session, line);
}
await sidecar.close();
