// Turns a JavaScript module's exports into those ops of the `cao` suite that are no plain export.

// Gives, for the options, a function that calls a new planner's methods by name.
function plannerFactory(exports) {
  const create = exports.function("createTranscriptPlan");
  return async (options) => {
    const planner = await create(options ?? undefined);
    return (method, ...args) => exports.call(exports.member(planner, method), ...args);
  };
}

async function take(planner, step) {
  const delta = await (typeof step === "string" ? planner(step) : planner("append", step));
  return step === "reset" ? {} : { added: delta.added, changed: delta.changed };
}

function* walk(nodes, pointer = "") {
  for (const [index, node] of (nodes ?? []).entries()) {
    yield [`${pointer}/${index}`, node];
    yield* walk(node.children, `${pointer}/${index}/children`);
  }
}

export const OPS = {
  "cao.createRunPaths"(exports) {
    const create = exports.function("createRunPaths");
    return async (root, name, ...args) => {
      const member = exports.member(await create(root), name);
      if (member === undefined) throw new TypeError(`the run paths have no member ${name}`);
      return typeof member === "function" ? exports.call(member, ...args) : member;
    };
  },

  "cao.createTranscriptPlan"(exports) {
    const start = plannerFactory(exports);
    return async (options, steps) => {
      const planner = await start(options);
      const answers = [];
      for (const step of steps) {
        const delta = await take(planner, step);
        answers.push(exports.snapshot({ ...delta, plan: await planner("plan") }));
      }
      return answers;
    };
  },

  "cao.observePlanIdentity"(exports) {
    const start = plannerFactory(exports);
    return async (options, steps) => {
      const planner = await start(options);
      const inputs = new Set(steps.flat());
      let before = await planner("plan");
      let earlier = new Set();
      const handedOut = [[before, JSON.stringify(before)]];
      const observations = [];
      for (const step of steps) {
        const delta = Object.values(await take(planner, step)).flat();
        const plan = await planner("plan");
        const tree = [...walk(plan)];
        const current = new Set(tree.map(([, node]) => node));
        observations.push({
          sameList: plan === before,
          steadyList: (await planner("plan")) === plan,
          newNodes: tree.filter(([, node]) => !earlier.has(node)).map(([pointer]) => pointer),
          deltaInTree: delta.every((node) => current.has(node)),
          entriesAreInputs: tree.every(([, node]) => inputs.has(node.entry)),
          mutated: handedOut.some(([value, then]) => JSON.stringify(value) !== then),
        });
        handedOut.push([plan, JSON.stringify(plan)]);
        [before, earlier] = [plan, current];
      }
      return observations;
    };
  },

  "cao.PROTOCOL_VERSION"(exports) {
    const version = exports.value("PROTOCOL_VERSION");
    return () => version;
  },
};
