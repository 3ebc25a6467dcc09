// Lets Node import TypeScript, with whatever the user's project or Node already has.
//
// `tsx` comes first, since it also follows tsconfig.json. Failing that, this file registers itself
// as Node's module hooks, which strip the types with the project's `typescript` or with Node's own
// stripper. Node runs the hooks on another thread, where it loads this file a second time.

import { existsSync, readFileSync } from "node:fs";
import * as nodeModule from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

const TYPESCRIPT = /\.[mc]?ts$/;
const require = nodeModule.createRequire(import.meta.url);

function installed(name, file) {
  try {
    return nodeModule.createRequire(file).resolve(name);
  } catch {
    return undefined;
  }
}

// Gives false if nothing here can read TypeScript.
export async function enableTypeScript(file) {
  if (process.versions.bun || process.versions.deno) return true;
  if (!nodeModule.register) return false;
  const tsx = installed("tsx", file);
  if (tsx) {
    await import(pathToFileURL(tsx));
    return true;
  }
  // From version 7 on, the package may be a native compiler with no such function.
  const found = installed("typescript", file);
  const compiler = found && require(found).transpileModule ? found : undefined;
  if (!compiler && !nodeModule.stripTypeScriptTypes) return false;
  nodeModule.register(import.meta.url, { data: compiler });
  return true;
}

let typescript;

export function initialize(compiler) {
  typescript = compiler && require(compiler);
}

// TypeScript names a neighbour by the file that it will be compiled to, or with no ending at all.
export function resolve(specifier, context, next) {
  if (!specifier.startsWith(".") || !TYPESCRIPT.test(context.parentURL ?? "")) return next(specifier);
  const sources = [specifier.replace(/\.([mc]?)js$/, ".$1ts"), `${specifier}.ts`, `${specifier}/index.ts`];
  const exists = (name) => TYPESCRIPT.test(name) && existsSync(new URL(name, context.parentURL));
  return next(sources.find(exists) ?? specifier);
}

export function load(url, context, next) {
  if (!url.startsWith("file:") || !TYPESCRIPT.test(url)) return next(url);
  const fileName = fileURLToPath(url);
  const text = readFileSync(fileName, "utf8");
  const format = url.endsWith(".cts") ? "commonjs" : "module";
  if (!typescript) {
    const source = nodeModule.stripTypeScriptTypes(text, { mode: "transform" });
    return { format, source, shortCircuit: true };
  }
  const compilerOptions = { target: "ES2022", module: format === "module" ? "ESNext" : "CommonJS" };
  const { outputText } = typescript.transpileModule(text, { fileName, compilerOptions });
  return { format, source: outputText, shortCircuit: true };
}
