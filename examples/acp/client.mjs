// An ACP client on the TypeScript SDK, with files and terminals. It starts the agent that it is
// given or connects to its URL, sends one prompt in a temporary folder, allows each tool once, and
// ends with the agent's exit status.
//
//   wireproof client -- node examples/acp/client.mjs '${AGENT}'
//   wireproof client -- node examples/acp/client.mjs '${AGENT_URL}'
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { createHttpStream } from "@agentclientprotocol/sdk/experimental/http-client";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";

async function connect(program, ...args) {
  if (/^https?:/.test(program)) return { stream: createHttpStream(program) };
  if (/^wss?:/.test(program)) return { stream: createWebSocketStream(program, await import("ws")) };
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const stream = acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout));
  return { stream, child, exited: once(child, "exit") };
}

const { stream, child, exited } = await connect(...process.argv.slice(2));
const cwd = await mkdtemp(join(tmpdir(), "acp-client-"));
const terminals = new Map();

async function startTerminal({ command, args, env, cwd, outputByteLimit }) {
  const variables = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]));
  const options = { cwd: cwd ?? undefined, env: { ...process.env, ...variables } };
  const program = spawn(command, args ?? [], { ...options, stdio: ["ignore", "pipe", "pipe"] });
  await once(program, "spawn");
  const terminal = { program, bytes: Buffer.alloc(0), truncated: false, exitStatus: null };
  const gather = (chunk) => {
    const bytes = Buffer.concat([terminal.bytes, chunk]);
    let start = Math.max(0, bytes.length - (outputByteLimit ?? Infinity));
    // Drop what is left of a character that the cut went through.
    while (start > 0 && (bytes[start] & 0xc0) === 0x80) start++;
    terminal.bytes = bytes.subarray(start);
    terminal.truncated ||= start > 0;
  };
  program.stdout.on("data", gather);
  program.stderr.on("data", gather);
  terminal.exited = once(program, "close").then(([exitCode, signal]) => {
    return (terminal.exitStatus = { exitCode, signal });
  });
  return terminal;
}

function terminalOf({ terminalId }) {
  if (!terminals.has(terminalId)) throw acp.RequestError.resourceNotFound(terminalId);
  return terminals.get(terminalId);
}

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
  .onRequest("terminal/create", async ({ params }) => {
    const terminalId = randomUUID();
    terminals.set(terminalId, await startTerminal(params));
    return { terminalId };
  })
  .onRequest("terminal/output", ({ params }) => {
    const { bytes, truncated, exitStatus } = terminalOf(params);
    return { output: bytes.toString(), truncated, exitStatus };
  })
  .onRequest("terminal/wait_for_exit", ({ params }) => terminalOf(params).exited)
  .onRequest("terminal/kill", ({ params }) => {
    terminalOf(params).program.kill();
    return {};
  })
  .onRequest("terminal/release", ({ params }) => {
    terminalOf(params).program.kill();
    terminals.delete(params.terminalId);
    return {};
  })
  .connectWith(stream, async (agent) => {
    await agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: "example-typescript-client", version: "1.0.0" },
      clientCapabilities: { fs: { readTextFile: true, writeTextFile: true }, terminal: true },
    });
    const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
    const text = "Create the file hello.txt.";
    await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  });

if (child) {
  child.stdin.end();
  [process.exitCode] = await exited;
}
await rm(cwd, { recursive: true });
