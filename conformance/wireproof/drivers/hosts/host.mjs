// Serve a JavaScript or TypeScript module, ESM or CommonJS, as a Wireproof driver.
//
// An op is the export of the same name, unless a glue file lists it in `OPS`: a table from op to a
// function that takes `Exports` and returns the op. An op whose exports are absent is not offered.
// Only an exception that leaves the module's own code can be a refusal; one from glue is an error.

import { existsSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

class MissingExport extends Error {}

// The module declined its input. Glue may catch this, or throw it.
class Refused extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

const snakeCase = (name) => name.replace(/(?<=[a-z0-9])(?=[A-Z])/g, "_").toLowerCase();

const lookup = (owner, name) =>
  [name, snakeCase(name)].map((key) => owner?.[key]).find((found) => found !== undefined);

// What the engine itself throws at a mistake. A subclass is the author's own, and so a refusal.
const isProgrammingError = (error) =>
  [TypeError, ReferenceError].includes(error?.constructor) ||
  error?.code === "ERR_ASSERTION" ||
  error?.syscall !== undefined ||
  (error instanceof RangeError && /call stack|Invalid (array|string) length/.test(error.message));

// Left alone, JSON.stringify would pass off NaN as null and a Map as an empty object.
function encode(_key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TypeError(`${value} cannot be sent as JSON`);
  }
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
}

// The module as glue sees it. Names are given in camelCase and found in snake_case too.
class Exports {
  Refused = Refused;
  MissingExport = MissingExport;

  constructor(module, moduleName, renames, refusals) {
    Object.assign(this, { module, moduleName, renames, refusals });
  }

  // The first of these exports that exists, with the object that it was found on.
  #find(names) {
    const renamed = names.filter((name) => Object.hasOwn(this.renames, name));
    const wanted = renamed.length ? renamed.map((name) => this.renames[name]) : names;
    const main = this.module.default;
    for (const name of wanted) {
      for (const root of [this.module, main]) {
        const steps = name.split(".");
        const owner = steps.slice(0, -1).reduce(lookup, root);
        const found = lookup(owner, steps.at(-1));
        if (found !== undefined) return [found, owner];
      }
      // A default export goes by its own name, or by that of its module.
      const defaults = typeof main === "function" ? [main.name, this.moduleName] : [];
      if ([name, snakeCase(name)].some((each) => defaults.includes(each))) return [main];
    }
    throw new MissingExport(`no export named ${wanted.join(" or ")}`);
  }

  value(...names) {
    return this.#find(names)[0];
  }

  // The first of these exports, wrapped in `call`.
  function(...names) {
    const [found, owner] = this.#find(names);
    if (typeof found !== "function") {
      throw new MissingExport(`the export ${names[0]} is not a function`);
    }
    return (...args) => this.call(found.bind(owner), ...args);
  }

  // Run the module's code to its end, sync or async; a validation error becomes Refused.
  async call(action, ...args) {
    try {
      return await action(...args);
    } catch (error) {
      if (isProgrammingError(error) && !this.refusals.includes(error.name)) throw error;
      const code = typeof error?.code === "string" ? error.code : undefined;
      throw new Refused(String(error?.message ?? error), code);
    }
  }

  // A member of something that the module returned; a method stays bound to it.
  member(owner, name) {
    const found = lookup(owner, name);
    return typeof found === "function" ? found.bind(owner) : found;
  }

  // The value as plain JSON data now, whatever happens to it later.
  snapshot(value) {
    return JSON.parse(JSON.stringify(value ?? null, encode));
  }
}

async function answer(ops, line) {
  let id = null;
  const reply = (members) => JSON.stringify({ jsonrpc: "2.0", id, ...members }, encode);
  try {
    const request = JSON.parse(line);
    id = request.id;
    const op = ops.get(request.method);
    if (!op) return reply({ error: { code: -32601, message: "no such op" } });
    const result = await op(...request.params);
    const isBytes = result instanceof Uint8Array;
    const utf8 = { fatal: true, ignoreBOM: true };
    return reply({ result: isBytes ? new TextDecoder("utf-8", utf8).decode(result) : (result ?? null) });
  } catch (error) {
    if (!(error instanceof Refused)) return reply({ error: { code: -32603, message: `${error}` } });
    const data = error.code === undefined ? undefined : { code: error.code };
    return reply({ error: { code: 1, message: error.message, data } });
  }
}

// Lines end at the byte \n alone; readline would also split at U+2028.
async function* linesOf(stream) {
  let unfinished = "";
  for await (const chunk of stream.setEncoding("utf8")) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    yield* lines.filter((line) => line.trim());
  }
}

function manifestOf(folder) {
  const file = join(folder, "package.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

function installedManifest(name) {
  const packageName = name.split("/").slice(0, name.startsWith("@") ? 2 : 1).join("/");
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    const manifest = manifestOf(join(folder, "node_modules", packageName));
    if (manifest || folder === dirname(folder)) return manifest;
  }
}

// Node applies a package's `exports` only when it is imported by name, and not by its folder.
function mainExport(entry) {
  if (!entry || typeof entry === "string") return entry;
  const conditions = [".", "node", "import", "default", "require"];
  return conditions.map((condition) => mainExport(entry[condition])).find(Boolean);
}

// The user's mistake and not the module's, so a stack would only hide the cause.
function giveUp(message) {
  console.error(message);
  process.exit(1);
}

async function importFile(file) {
  if (/\.[mc]?ts$/.test(file)) {
    const { enableTypeScript } = await import("./typescript.mjs");
    if (!(await enableTypeScript(file))) {
      giveUp(
        `Node ${process.versions.node} cannot read TypeScript. Run \`npm install --save-dev tsx\`` +
          " (on Node 20.6 or later), use Node 22.13 or later, or name the compiled JavaScript file.",
      );
    }
  }
  return import(pathToFileURL(file));
}

async function load(name, importPackage) {
  if (!existsSync(name)) {
    if (/^[./]|\.[mc]?ts$/.test(name)) giveUp(`${name} does not exist`);
    return [await importPackage(name), { ...installedManifest(name), name }];
  }
  const path = resolve(name);
  if (!statSync(path).isDirectory()) return [await importFile(path)];
  const manifest = manifestOf(path);
  const entry = mainExport(manifest?.exports);
  const file = entry ? join(path, entry) : createRequire(import.meta.url).resolve(path);
  return [await importFile(file), manifest];
}

// A CommonJS module's exports are the members of its default export.
function exportNames(loaded) {
  const main = loaded.default;
  const members = typeof main === "object" && main !== null ? Object.keys(main) : [];
  const names = [...Object.keys(loaded), ...members];
  return [...new Set(names)].filter((name) => !["default", "module.exports", "__esModule"].includes(name));
}

// `importPackage` comes from the caller, since a bare name resolves from the importing file.
export async function serveModule({ module, ops, glue, renames = {}, refusals = [] }, importPackage) {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);

  const [loaded, manifest] = await load(module, importPackage).catch((error) => {
    if (!/MODULE_NOT_FOUND$/.test(error?.code)) throw error;
    giveUp(error.message);
  });
  const exports = new Exports(loaded, basename(module, extname(module)), renames, refusals);
  const builders = {};
  for (const file of glue) Object.assign(builders, (await import(file)).OPS);
  const offered = new Map();
  const missing = {};
  for (const op of ops) {
    try {
      const name = op.slice(op.indexOf(".") + 1);
      offered.set(op, builders[op] ? builders[op](exports) : exports.function(name));
    } catch (error) {
      if (!(error instanceof MissingExport)) throw error;
      missing[op] = error.message;
    }
  }
  const { name = module, version } = manifest ?? {};
  const hello = { driverProtocol: 1, name, version, ops: [...offered.keys()], missing };
  hello.exports = exportNames(loaded);
  offered.set("driver.hello", () => hello);

  // The first line feed ends whatever the module wrote straight to descriptor 1.
  for await (const line of linesOf(process.stdin)) write(`\n${await answer(offered, line)}\n`);
  write("", () => process.exit(0));
}
