// The ops of the `beeos` suite that are no plain function of a JavaScript module.

export const OPS = {
  "beeos.ACP_PROTOCOL_VERSION"(exports) {
    const version = exports.value("ACP_PROTOCOL_VERSION");
    return () => version;
  },

  "beeos.inputAfter.normalizeSessionUpdate"(exports) {
    const normalize = exports.function("normalizeSessionUpdate");
    return async (raw) => {
      await normalize(raw);
      return raw;
    };
  },
};
