// One notebook behind two transports: ACP on a WebSocket, and a Service API of operations.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { commands, notes, Refusal } from "./notes.mjs";
import { acceptWebSocket } from "./websocket.mjs";

const ACP_CODES = { invalid: -32602, missing: -32002, unsupported: -32601 };
const SERVICE_CODES = { invalid: "INVALID_INVOCATION", missing: "NO_SUCH_NOTE" };
const operations = new Map();

function overAcp(method, params = {}) {
  if (method === "initialize") {
    const _meta = { methods: ["initialize", ...commands.keys()] };
    return { protocolVersion: 1, agentInfo: { name: "notebook", version: "1.0.0" }, _meta };
  }
  if (!commands.has(method)) throw new Refusal("unsupported", "no such method");
  return commands.get(method)(params);
}

function answerAcp(text, send) {
  let id = null;
  function reply(members) {
    if (id !== undefined) send(JSON.stringify({ jsonrpc: "2.0", id, ...members }));
  }
  try {
    const message = JSON.parse(text);
    id = message.id;
    reply({ result: overAcp(message.method, message.params) });
  } catch (error) {
    reply({ error: { code: ACP_CODES[error.reason] ?? -32600, message: error.message } });
  }
}

// The Service calls a note's id `platformNoteId`.
function renamed(value, from, to) {
  return JSON.parse(JSON.stringify(value).replaceAll(`"${from}":`, `"${to}":`));
}

function overService(method, params) {
  const ours = renamed(params, "platformNoteId", "noteId");
  return renamed(commands.get(method)(ours), "noteId", "platformNoteId");
}

function accept({ id, method, params }) {
  if (!commands.has(method)) {
    return [200, { jsonrpc: "2.0", id, error: { code: -32001, message: "METHOD_NOT_SUPPORTED" } }];
  }
  const operation = { id: randomUUID(), method, terminal: true, status: "succeeded" };
  try {
    operation.result = overService(method, params);
  } catch (error) {
    operation.status = "failed";
    operation.error = { code: SERVICE_CODES[error.reason], message: error.message };
  }
  operations.set(`/service/operations/${operation.id}`, operation);
  return [202, { jsonrpc: "2.0", id, result: {} }, { "X-BeeOS-Operation-Id": operation.id }];
}

async function route(request) {
  switch (`${request.method} ${request.url}`) {
    case "POST /service/methods":
      return accept(await json(request));
    case "GET /service/runtime-capabilities":
      return [200, { serviceMethods: [...commands.keys()] }];
    case "POST /test/reset":
      notes.clear();
      operations.clear();
      return [200, {}];
    default:
      return operations.has(request.url) ? [200, operations.get(request.url)] : [404, {}];
  }
}

createServer(async (request, response) => {
  const [status, body, headers] = await route(request).catch(() => [400, {}]);
  response.writeHead(status, { "Content-Type": "application/json", ...headers });
  response.end(JSON.stringify(body));
})
  .on("upgrade", (request, socket) => acceptWebSocket(request, socket, answerAcp))
  .listen(process.env.PORT, "127.0.0.1");
