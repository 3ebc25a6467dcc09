// A client on the TypeScript SDK's v2 that goes through what is new in it. Its arguments are the
// agent's command.
import { spawn } from "node:child_process";
import { once, EventEmitter } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/experimental/v2";

const INFO = { name: "test-client", version: "1" };
const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(child, "exit");
const updates = new EventEmitter();
const cwd = process.cwd();

await acp
  .client(INFO)
  .onNotification("session/update", ({ params: { update } }) => {
    updates.emit(update.stopReason ?? update.sessionUpdate);
  })
  .onRequest("session/request_permission", ({ params: { options } }) => ({
    outcome: { outcome: "selected", optionId: options[0].optionId },
  }))
  .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
    await agent.request("initialize", { protocolVersion: 2, info: INFO });
    const { sessionId } = await agent.request("session/new", { cwd });
    const send = (text, more) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }], ...more });

    await Promise.all([once(updates, "end_turn"), send("Say hello", { idempotencyKey: "first" })]);
    await send("Say hello", { idempotencyKey: "first" });
    await Promise.all([once(updates, "end_turn"), send("Create a.txt")]);

    await Promise.all([once(updates, "agent_message_chunk"), send("Count")]);
    const held = send("Say this next").catch(() => {});
    await agent.request("session/list", { cwd });
    await Promise.all([once(updates, "cancelled"), agent.notify("session/cancel", { sessionId }), held]);

    await agent.request("session/close", { sessionId });
    await agent.request("session/resume", { sessionId, cwd, replayFrom: { type: "start" } });
    await agent.request("session/resume", { sessionId, cwd });
    await agent.request("session/list", {});
  });

child.stdin.end();
[process.exitCode] = await exited;
