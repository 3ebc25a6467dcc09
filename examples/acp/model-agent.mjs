// A small ACP agent with a language model, on the TypeScript SDK. It speaks OpenAI chat completions,
// and has one tool, which writes a file.
//
//   wireproof agent --scripted-model -- node examples/acp/model-agent.mjs
import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const STOP_REASONS = { stop: "end_turn", length: "max_tokens", content_filter: "refusal" };
const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Refuse", kind: "reject_once" },
];
const WRITE_FILE = {
  type: "function",
  function: {
    name: "write_file",
    parameters: {
      type: "object",
      properties: { path: { type: "string" }, content: { type: "string" } },
      required: ["path", "content"],
    },
  },
};
const sessions = new Map();

async function askModel(messages, signal) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env.OPENAI_API_KEY}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ model: "gpt-4o", messages, tools: [WRITE_FILE] }),
    signal,
  });
  if (!response.ok) throw new Error(`The model answered with status ${response.status}`);
  return (await response.json()).choices[0];
}

async function runTool(client, sessionId, { id: toolCallId, function: call }) {
  const send = (update) => client.notify("session/update", { sessionId, update });
  const report = (status) => send({ sessionUpdate: "tool_call_update", toolCallId, status });
  const { path, content } = JSON.parse(call.arguments);
  await send({ sessionUpdate: "tool_call", toolCallId, title: `Write ${path}`, kind: "edit" });
  const { outcome } = await client.request("session/request_permission", {
    sessionId,
    toolCall: { toolCallId },
    options: OPTIONS,
  });
  if (outcome.optionId !== "yes") {
    await report("failed");
    return "The user did not allow it.";
  }
  await report("in_progress");
  await writeFile(resolve(sessions.get(sessionId).cwd, path), content);
  await report("completed");
  return "Written.";
}

async function runTurn(client, sessionId, signal) {
  const { messages } = sessions.get(sessionId);
  while (true) {
    const { message, finish_reason } = await askModel(messages, signal);
    messages.push(message);
    if (message.content) {
      const content = { type: "text", text: message.content };
      const update = { sessionUpdate: "agent_message_chunk", content };
      await client.notify("session/update", { sessionId, update });
    }
    if (!message.tool_calls) return STOP_REASONS[finish_reason];
    for (const call of message.tool_calls) {
      const content = await runTool(client, sessionId, call);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

acp
  .agent({ name: "example-model-agent" })
  .onRequest("initialize", () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: "example-model-agent", version: "1.0.0" },
    agentCapabilities: {},
  }))
  .onRequest("session/new", ({ params }) => {
    const sessionId = crypto.randomUUID();
    sessions.set(sessionId, { cwd: params.cwd, messages: [] });
    return { sessionId };
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    const session = sessions.get(sessionId);
    if (!session) throw new acp.RequestError(-32002, "No such session", { sessionId });
    const { signal } = (session.turn = new AbortController());
    const content = prompt.map((block) => block.text ?? block.uri).join("\n");
    session.messages.push({ role: "user", content });
    try {
      return { stopReason: await runTurn(client, sessionId, signal) };
    } catch (error) {
      if (signal.aborted) return { stopReason: "cancelled" };
      throw error;
    }
  })
  .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.turn?.abort())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
