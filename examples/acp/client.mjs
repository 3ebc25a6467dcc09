// A small ACP client on the TypeScript SDK. It starts the agent that it is given, sends one prompt
// in a temporary folder, allows each tool once, and ends with the agent's exit status.
//
//   node examples/acp/client.mjs wireproof reference-agent --out wireproof-out
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [program, ...args] = process.argv.slice(2);
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(child, "exit");
const cwd = await mkdtemp(join(tmpdir(), "acp-client-"));

await acp
  .client({ name: "example-typescript-client" })
  .onNotification("session/update", ({ params: { update } }) => {
    if (update.sessionUpdate === "agent_message_chunk") console.log(update.content.text);
  })
  .onRequest("session/request_permission", ({ params: { options } }) => {
    const allow = options.find((option) => option.kind === "allow_once");
    return { outcome: allow ? { outcome: "selected", optionId: allow.optionId } : { outcome: "cancelled" } };
  })
  .onRequest("fs/read_text_file", async ({ params: { path, line, limit } }) => {
    const text = await readFile(path, "utf8").catch(() => {
      throw acp.RequestError.resourceNotFound(path);
    });
    const lines = text.split(/(?<=\n)/).slice((line ?? 1) - 1);
    return { content: lines.slice(0, limit ?? undefined).join("") };
  })
  .onRequest("fs/write_text_file", async ({ params: { path, content } }) => {
    await writeFile(path, content);
    return {};
  })
  .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
    await agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "example-typescript-client", version: "1.0.0" },
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true } },
    });
    const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
    const text = "Create the file hello.txt.";
    await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  });

child.stdin.end();
[process.exitCode] = await exited;
await rm(cwd, { recursive: true });
