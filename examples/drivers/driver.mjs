// A whole driver, for the npm package `canonicalize`.
import { createInterface } from "node:readline";
import canonicalize from "canonicalize";

const ops = { "jcs.canonicalize": (text) => canonicalize(JSON.parse(text)) };
const hello = { driverProtocol: 1, name: "example", version: "1.0.0", ops: Object.keys(ops) };

function answer({ method, params }) {
  if (method === "driver.hello") return { result: hello };
  try {
    return { result: ops[method](...params) };
  } catch (error) {
    // Code 1 says that the input was refused. A bug must not be passed off as that.
    return { error: { code: error instanceof TypeError ? -32603 : 1, message: error.message } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify({ jsonrpc: "2.0", id: request.id, ...answer(request) }));
}
