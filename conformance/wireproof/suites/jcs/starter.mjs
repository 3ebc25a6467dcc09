// An example to replace with your own code: `export { canonicalize } from "../src/index.js";`

export function canonicalize(value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error("not finite");
  if (typeof value === "string" && /\p{Surrogate}/u.test(value)) throw new Error("lone surrogate");
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalize).join(",")}]`;
  const member = (key) => `${canonicalize(key)}:${canonicalize(value[key])}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}
