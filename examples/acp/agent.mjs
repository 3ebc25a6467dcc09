// A small, correct ACP agent on the TypeScript SDK (npm: @agentclientprotocol/sdk). It has no model.
//
//   wireproof agent -- node examples/acp/agent.mjs
import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk";

const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Refuse", kind: "reject_once" },
];
const sessions = new Map();
let files = {};

function find(sessionId) {
  if (!sessions.has(sessionId)) throw new acp.RequestError(-32002, "No such session", { sessionId });
  return sessions.get(sessionId);
}

async function work(client, sessionId, text, signal) {
  const { cwd, history } = find(sessionId);
  const send = (update) => {
    history.push(update);
    return client.notify("session/update", { sessionId, update });
  };
  const say = (text) => send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

  async function useTool(title, kind, action) {
    const toolCallId = randomUUID();
    const report = (status) => send({ sessionUpdate: "tool_call_update", toolCallId, status });
    await send({ sessionUpdate: "tool_call", toolCallId, title, kind, status: "pending" });
    const { outcome } = await client.request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId },
      options: OPTIONS,
    });
    if (outcome.optionId !== "yes") return report("failed");
    await report("in_progress");
    return report(await action().then(() => "completed", () => "failed"));
  }

  const path = join(cwd, text.match(/\w+\.txt/)?.[0] ?? "notes.txt");
  if (/^count/i.test(text)) {
    for (let number = 1; number <= 300 && !signal.aborted; number++) {
      await say(`${number}\n`);
      await sleep(20);
    }
  } else if (/^read/i.test(text) && files.readTextFile) {
    await useTool("Read a file", "read", async () => {
      await say((await client.request("fs/read_text_file", { sessionId, path })).content);
    });
  } else if (/^create/i.test(text) && files.writeTextFile) {
    await useTool("Write a file", "edit", () =>
      client.request("fs/write_text_file", { sessionId, path, content: "hello\n" }),
    );
  } else {
    await say(`You said: ${text}`);
  }
}

// serve.mjs imports this. It calls the function for each connection.
export const createAgent = () => acp
  .agent({ name: "example-typescript-agent" })
  .onRequest("initialize", ({ params }) => {
    files = params.clientCapabilities?.fs ?? {};
    return {
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "example-typescript-agent", version: "1.0.0" },
      agentCapabilities: { loadSession: true },
    };
  })
  .onRequest("session/new", ({ params }) => {
    const sessionId = randomUUID();
    sessions.set(sessionId, { cwd: params.cwd, history: [] });
    return { sessionId };
  })
  .onRequest("session/load", async ({ params: { sessionId }, client }) => {
    for (const update of find(sessionId).history) {
      await client.notify("session/update", { sessionId, update });
    }
    return {};
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    const session = find(sessionId);
    const { signal } = (session.turn = new AbortController());
    session.history.push(...prompt.map((content) => ({ sessionUpdate: "user_message_chunk", content })));
    await work(client, sessionId, prompt.map((block) => block.text ?? "").join(""), signal);
    return { stopReason: signal.aborted ? "cancelled" : "end_turn" };
  })
  .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.turn?.abort());

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  createAgent().connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
}
