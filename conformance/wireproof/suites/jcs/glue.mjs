// Turns a JavaScript module's canonicalizer into the op of the `jcs` suite.

export const OPS = {
  "jcs.canonicalize"(exports) {
    const canonicalize = exports.function("canonicalize", "canonicalizeJcs");
    return (text) => canonicalize(JSON.parse(text));
  },
};
