// A small, correct ACP v2 agent on the TypeScript SDK (npm: @agentclientprotocol/sdk). It has no
// model. It keeps its sessions in the file that SESSIONS names, if that variable is set.
//
//   wireproof agent -- node examples/acp/agent-v2.mjs
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk/experimental/v2";

const INFO = { name: "example-typescript-v2-agent", version: "1.0.0" };
const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Refuse", kind: "reject_once" },
];
const STORE = process.env.SESSIONS;
// What outlasts a restart, by session id: { cwd, history, messageIdsByKey }.
const stored = new Map(STORE && existsSync(STORE) ? JSON.parse(readFileSync(STORE, "utf8")) : []);
const save = () => STORE && writeFileSync(STORE, JSON.stringify([...stored]));
const invalid = (message) => new acp.RequestError(-32602, message);

class Session {
  state = "idle";
  // Each prompt waits for the work before it. A cancel aborts all that were sent before it.
  queue = Promise.resolve();
  cancellation = new AbortController();

  constructor(sessionId, client) {
    Object.assign(this, stored.get(sessionId), { sessionId, client });
  }

  send(update) {
    return this.client.notify("session/update", { sessionId: this.sessionId, update });
  }

  retain(update) {
    this.history.push(update);
    return this.send(update);
  }

  enter(state, more) {
    this.state = state;
    return this.send({ sessionUpdate: "state_update", state, ...more });
  }

  cancel() {
    this.cancellation.abort();
    this.cancellation = new AbortController();
    return this.queue;
  }

  // Resolves once the message is inserted. The work goes on after that.
  submit(content, key) {
    const { signal } = this.cancellation;
    return new Promise((resolve, reject) => {
      this.queue = this.queue.then(async () => {
        const known = this.messageIdsByKey.find(([each]) => each === key);
        if (known) return resolve(known[1]);
        if (signal.aborted) return reject(new acp.RequestError(-32800, "Cancelled"));
        const messageId = randomUUID();
        if (key != null) this.messageIdsByKey.push([key, messageId]);
        await this.retain({ sessionUpdate: "user_message", messageId, content });
        resolve(messageId);
        await this.enter("running");
        await this.work(content.map((block) => block.text ?? "").join(""), signal);
        save();
        await this.enter("idle", { stopReason: signal.aborted ? "cancelled" : "end_turn" });
      }).catch(reject);
    });
  }

  async work(text, signal) {
    const messageId = randomUUID();
    const say = (text) => this.retain({ sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text } });
    await this.retain({ sessionUpdate: "agent_message", messageId, content: [] });
    if (/^count/i.test(text)) {
      for (let number = 1; number <= 100 && !signal.aborted; number++) {
        await say(`${number}\n`);
        await sleep(20);
      }
    } else if (/^create/i.test(text)) {
      await this.write(join(this.cwd, text.match(/\w+\.txt/)?.[0] ?? "hello.txt"), signal);
    } else {
      await say(`You said: ${text}`);
    }
  }

  async write(path, signal) {
    const toolCall = { toolCallId: randomUUID(), title: "Write a file", kind: "edit" };
    const report = (status) => this.retain({ sessionUpdate: "tool_call_update", ...toolCall, status });
    await report("pending");
    await this.enter("requires_action");
    const question = { sessionId: this.sessionId, title: toolCall.title, subject: { type: "tool_call", toolCall }, options: OPTIONS };
    const asked = this.client.request("session/request_permission", question, { cancellationSignal: signal });
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const answer = await Promise.race([asked.catch(() => null), aborted]);
    if (signal.aborted) return report("cancelled");
    await this.enter("running");
    if (answer?.outcome.outcome !== "selected" || answer.outcome.optionId !== "yes") return report("failed");
    writeFileSync(path, "hello\n");
    return report("completed");
  }
}

// serve.mjs imports this. It calls the function for each connection.
export function createAgent() {
  const active = new Map();

  function find(sessions, sessionId) {
    if (!sessions.has(sessionId)) throw new acp.RequestError(-32002, "No such session", { sessionId });
    return sessions.get(sessionId);
  }

  function refuseExtras({ mcpServers, systemPrompt }) {
    if (mcpServers?.length || systemPrompt) throw invalid("No MCP servers and no system prompt");
  }

  return acp
    .agent(INFO)
    .onRequest("initialize", () => ({ protocolVersion: 2, info: INFO, capabilities: { session: {} } }))
    .onRequest("session/new", ({ params, client }) => {
      refuseExtras(params);
      const sessionId = randomUUID();
      stored.set(sessionId, { cwd: params.cwd, history: [], messageIdsByKey: [] });
      active.set(sessionId, new Session(sessionId, client));
      return { sessionId };
    })
    .onRequest("session/resume", async ({ params, client }) => {
      const { sessionId, replayFrom } = params;
      refuseExtras(params);
      if (replayFrom && replayFrom.type !== "start") throw invalid("Unknown replayFrom");
      const { history } = find(stored, sessionId);
      const session = active.get(sessionId) ?? new Session(sessionId, client);
      active.set(sessionId, session);
      if (replayFrom) {
        await Promise.all([...history, { sessionUpdate: "replay_complete" }].map((update) => session.send(update)));
      }
      await session.enter(session.state);
      return {};
    })
    .onRequest("session/list", ({ params: { cwd, cursor } }) => {
      if (cursor != null) throw invalid("Unknown cursor");
      const sessions = [...stored].map(([sessionId, { cwd }]) => ({ sessionId, cwd })).reverse();
      return { sessions: sessions.filter((session) => cwd == null || session.cwd === cwd) };
    })
    .onRequest("session/close", async ({ params: { sessionId } }) => {
      const session = active.get(sessionId);
      active.delete(sessionId);
      await session?.cancel();
      return {};
    })
    .onRequest("session/prompt", async ({ params: { sessionId, prompt, idempotencyKey } }) => {
      const session = find(active, sessionId);
      if (prompt.some(({ type }) => type !== "text" && type !== "resource_link")) throw invalid("Only text and links");
      return { messageId: await session.submit(prompt, idempotencyKey) };
    })
    .onNotification("session/cancel", ({ params }) => void active.get(params.sessionId)?.cancel());
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  createAgent().connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
}
