// A driver whose one op answers with a list of empty objects that fills so many bytes.
import { createInterface } from "node:readline";

const hello = JSON.stringify({ driverProtocol: 1, name: "bench", version: "1", ops: ["bench.fill"] });
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = method === "driver.hello" ? hello : `[${"{},".repeat(params[0] / 3)}{}]`;
  process.stdout.write(`{"jsonrpc":"2.0","id":${id},"result":${result}}\n`);
}
