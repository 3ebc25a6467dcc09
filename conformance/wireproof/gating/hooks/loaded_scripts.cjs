// Logs each script that Node loads, for a gate that cannot trace the process from outside.
// The gate puts a copy of this file beside the log, and names it in NODE_OPTIONS.

const { appendFileSync } = require("fs");
const { join } = require("path");
const { fileURLToPath } = require("url");

function record({ params: { url } }) {
  const path = url.startsWith("file:") ? fileURLToPath(url) : url;
  if (path && !path.startsWith("node:")) appendFileSync(join(__dirname, "loaded.log"), `${path}\0`);
}

// The inspector is the one place that sees CommonJS and ES modules alike, in every release of Node.
if (process.features.inspector) {
  const session = new (require("inspector").Session)();
  session.connect();
  session.on("Debugger.scriptParsed", record);
  session.post("Debugger.enable");
  session.post("Debugger.setSkipAllPauses", { skip: true });
}
