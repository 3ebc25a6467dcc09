// Turns a JavaScript module's exports into those ops of the `cao` suite that are no plain export.
//
// Where a transcript's parents form a cycle, a planner may unroll the cycle into nodes that share
// their children. It builds such a tree at once, but written out as JSON it can have billions of
// rows. The contract fixes only the top rows of such a tree, so when one is large, only those are sent.

// Below a cycle, a tree is sent whole up to this depth, and up to this many rows for each entry.
const DEEPEST = 100;
const ROWS_PER_ENTRY = 100;

// Takes away each call that has no call left above it. Only a cycle can keep a call from going.
function hasCycle(calls) {
  const above = new Map(calls.map((call) => [call.toolUseId, 0]));
  const below = new Map(calls.map((call) => [call.toolUseId, []]));
  for (const { toolUseId, parentToolUseId } of calls) {
    if (!below.has(parentToolUseId)) continue;
    below.get(parentToolUseId).push(toolUseId);
    above.set(toolUseId, above.get(toolUseId) + 1);
  }
  const gone = [...above.keys()].filter((id) => above.get(id) === 0);
  for (const id of gone) {
    for (const child of below.get(id)) {
      above.set(child, above.get(child) - 1);
      if (above.get(child) === 0) gone.push(child);
    }
  }
  return gone.length < above.size;
}

// How many rows of a tree are worth sending, if the entries' parents form a cycle.
function rowLimit(batches) {
  const entries = batches.filter(Array.isArray).flat();
  const calls = entries.filter((entry) => ["tool", "command"].includes(entry?.kind) && entry.toolUseId);
  return hasCycle(calls) ? ROWS_PER_ENTRY * entries.length : undefined;
}

function isTooLarge(nodes, limit) {
  let rows = 0;
  const exceeds = (level, ancestors) =>
    [...(level ?? [])].some((node) => {
      if (ancestors.includes(node)) {
        throw new TypeError("the tree is not finite: a node is among its own descendants");
      }
      rows += 1;
      return rows > limit || ancestors.length > DEEPEST || exceeds(node?.children, [...ancestors, node]);
    });
  return exceeds(nodes, []);
}

// The nodes, or only their entries if they are too large to write out.
function sendable(nodes, limit) {
  if (limit === undefined || !nodes?.[Symbol.iterator] || !isTooLarge(nodes, limit)) return nodes;
  return [...nodes].map((node) => ({ entry: node.entry }));
}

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
  "cao.planTranscript"(exports) {
    const plan = exports.function("planTranscript");
    return async (...args) => {
      const limit = rowLimit(args);
      return sendable(await plan(...args), limit);
    };
  },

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
      const limit = rowLimit(steps);
      const answers = [];
      for (const step of steps) {
        const lists = { ...(await take(planner, step)), plan: await planner("plan") };
        const answer = Object.entries(lists).map(([name, nodes]) => [name, sendable(nodes, limit)]);
        answers.push(exports.snapshot(Object.fromEntries(answer)));
      }
      return answers;
    };
  },

  "cao.observePlanIdentity"(exports) {
    const start = plannerFactory(exports);
    return async (options, steps) => {
      const planner = await start(options);
      const limit = rowLimit(steps);
      const inputs = new Set(steps.flat());
      let before = await planner("plan");
      let earlier = new Set();
      const handedOut = [[before, JSON.stringify(before)]];
      const observations = [];
      for (const step of steps) {
        const delta = Object.values(await take(planner, step)).flat();
        const plan = await planner("plan");
        if (limit !== undefined && isTooLarge(plan, limit)) {
          throw new exports.Refused("the tree below a cycle is too large to observe");
        }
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
