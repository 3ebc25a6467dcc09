// An ACP v2 client on the TypeScript SDK. It starts the agent that it is given, sends one prompt in
// a temporary folder, allows each tool once, cancels each that can be, and waits for the agent to
// go idle.
//
//   wireproof client -- node examples/acp/client-v2.mjs '${AGENT}'
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/experimental/v2";

const INFO = { name: "example-typescript-v2-client", version: "1.0.0" };
const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(child, "exit");
const cwd = await mkdtemp(join(tmpdir(), "acp-client-"));
let finish;
const finished = new Promise((resolve) => (finish = resolve));

await acp
  .client(INFO)
  .onNotification("session/update", ({ params: { sessionId, update }, agent }) => {
    if (update.sessionUpdate === "agent_message_chunk") console.log(update.content.text);
    if (update.sessionUpdate === "state_update" && update.stopReason) finish();
    if (update.sessionUpdate === "tool_call_update" && update.capabilities?.cancel) {
      // The tool may end first, and the request is then refused.
      agent.request("tool_call/cancel", { sessionId, toolCallId: update.toolCallId }).catch(() => {});
    }
  })
  .onRequest("session/request_permission", ({ params: { options } }) => {
    const { optionId } = options.find(({ kind }) => kind === "allow_once") ?? options[0];
    return { outcome: { outcome: "selected", optionId } };
  })
  .onRequest("elicitation/create", () => ({ action: "decline" }))
  .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
    await agent.request("initialize", { protocolVersion: 2, info: INFO, capabilities: { elicitation: { form: {} } } });
    const { sessionId } = await agent.request("session/new", { cwd });
    await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Show me around." }] });
    await finished;
  });

child.stdin.end();
[process.exitCode] = await exited;
await rm(cwd, { recursive: true });
