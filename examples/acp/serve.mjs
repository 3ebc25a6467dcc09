// Serves an example agent on loopback, by Streamable HTTP and WebSocket (npm: ws), and prints its URL.
//
//   node examples/acp/serve.mjs examples/acp/agent.mjs 8080
//   wireproof agent http://127.0.0.1:8080/acp
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";
import { createNodeHttpHandler, createNodeWebSocketUpgradeHandler } from "@agentclientprotocol/sdk/experimental/node";
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server";
import { WebSocketServer } from "ws";

const [file, port = "0"] = process.argv.slice(2);
const { createAgent } = await import(pathToFileURL(file));
const agents = new AcpServer({ createAgent });
const server = createServer(createNodeHttpHandler(agents));
server.on("upgrade", createNodeWebSocketUpgradeHandler(agents, new WebSocketServer({ noServer: true })));
server.listen(Number(port), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/acp`));
