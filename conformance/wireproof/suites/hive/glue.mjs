// The ops of the `hive` suite that take more than one call of a JavaScript module's exports.

import { setTimeout as pause } from "node:timers/promises";

const PAUSE_MS = 5;

export const OPS = {
  "hive.createInTurn"(exports) {
    const create = exports.function("createEnvelope");
    return async (partials) => {
      const turns = [];
      for (const partial of partials) {
        await pause(PAUSE_MS);
        const before = Date.now();
        const envelope = exports.snapshot(await create(partial));
        turns.push({ before, envelope, after: Date.now() });
      }
      return turns;
    };
  },

  "hive.validateCreated"(exports) {
    const create = exports.function("createEnvelope");
    const validate = exports.function("validateEnvelope");
    return async (partial) => validate(exports.snapshot(await create(partial)));
  },
};

for (const name of ["createEnvelope", "filterByDomain", "groupByTrace", "getTraceChain"]) {
  OPS[`hive.inputAfter.${name}`] = (exports) => {
    const action = exports.function(name);
    return async (first, ...rest) => {
      await action(first, ...rest);
      return first;
    };
  };
}
