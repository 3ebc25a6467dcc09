// A driver that does next to nothing, so that the harness is what gets timed.
import { createInterface } from "node:readline";

const hello = { driverProtocol: 1, name: "bench", version: "1", ops: ["bench.label"] };
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = method === "driver.hello" ? hello : { name: params[0].name, twice: 2 * params[0].n };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
}
