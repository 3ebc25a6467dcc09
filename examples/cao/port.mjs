// A small, slow, model-written JavaScript port with the owner's export names.
// With FOLLOW=docs it does what the owner's documentation says where the owner's code does not.

const followsDocs = process.env.FOLLOW === "docs";

export const PROTOCOL_VERSION = 1;

export const stamp = ({ protocol: _old, ...rest }) => ({ protocol: PROTOCOL_VERSION, ...rest });

export const isFutureProtocol = (value) => typeof value?.protocol === "number" && value.protocol > 1;

function segment(name) {
  if (/^[a-z0-9][\w.-]*$/i.test(name) && !name.includes("..")) return name;
  throw new Error(`unsafe segment ${name}`);
}

export function createRunPaths(repository) {
  const root = `${repository.replace(/[\\/]+$/, "")}/.orchestrator`;
  const runDir = (run) => `${root}/runs/${segment(run)}`;
  const taskDir = (run, task) => `${runDir(run)}/tasks/${segment(task)}`;
  const attemptDir = (run, task, number) => `${taskDir(run, task)}/attempts/${number}`;
  const under = (folder, name) => (...args) => `${folder(...args)}/${name}`;
  return {
    root, runDir, taskDir, attemptDir,
    runsDir: `${root}/runs`,
    latestFile: `${root}/latest`,
    workflowFile: under(runDir, "workflow.json"),
    eventsFile: under(runDir, "events.jsonl"),
    liveFile: under(runDir, "live.json"),
    lockFile: under(runDir, "lock.json"),
    runLogFile: under(runDir, "orchestrator.log"),
    reportFile: under(runDir, "report.md"),
    requestsDir: under(runDir, "requests"),
    requestAcksDir: under(runDir, "requests/acks"),
    requestRejectedDir: under(runDir, "requests/rejected"),
    resultFile: under(taskDir, "result.json"),
    contextFile: under(taskDir, "context.md"),
    diffPatchFile: under(attemptDir, "diff.patch"),
    diffJsonFile: under(attemptDir, "diff.json"),
  };
}

const first = (text) => text.split(/\r?\n/).map((line) => line.trim()).find(Boolean) ?? "";
const after = (mark, text) => (text ? mark + text : "");
const SUMMARIES = new Map(Object.entries({
  text: (e) => first(e.text.replace(/^#+\s*/gm, "")),
  thinking: (e) => `(thinking) ${first(e.text)}`,
  command: (e) => `$ ${first(e.command)}`,
  tool: (e) => e.line,
  tool_result: (e) => `${e.isError ? "!" : "->"} ${first(e.text)}`,
  stderr: (e) => `[stderr] ${e.text}`,
  user: (e) => `> ${first(e.text)}`,
  question: (e) => `? ${e.questions[0]?.question ?? "question"}${after(" -> ", e.answer)}`,
  permission: (e) => `? ${e.title}${after(" -> ", e.decision)}`,
  result: (e) =>
    `${e.intermediate ? "intermediate " : ""}result: ${e.status ?? (e.isError ? "error" : "done")}` +
    (e.summary ? ` - ${first(e.summary)}` : ""),
  error: (e) => `error: ${first(e.text)}`,
  system: (e) => e.text,
}));

export const transcriptLine = (entry) => SUMMARIES.get(entry.kind)?.(entry) ?? `(${entry.type})`;

const VIEWS = {
  text: ["text", "thinking", "result", "user"],
  tools: ["tool", "command", "tool_result"],
  issues: ["error", "stderr", "question", "permission"],
};

export const filterEntries = (entries, view, showThinking = false) =>
  entries.filter(({ kind, isError }) =>
    (showThinking || kind !== "thinking") &&
    (view === "all" || VIEWS[view].includes(kind) || (view === "issues" && kind === "tool_result" && isError)));

const LEGACY = new Map(Object.entries({
  activity: (r) => ({ kind: "tool", tool: `${r.tool ?? "tool"}`, line: `${r.line ?? ""}` }),
  command: (r) => ({ kind: "command", command: `${r.command ?? ""}`, tool: `${r.tool ?? "Bash"}` }),
  text: (r) => ({ kind: "text", text: `${r.text ?? ""}` }),
  result: (r) => ({ kind: "result", status: r.subtype, costUsd: r.costUsd, isError: !!r.isError }),
  error: (r) => ({ kind: "error", text: `${r.message ?? "agent error"}` }),
  init: (r) => ({ kind: "system", text: `session ${r.sessionId ?? ""}${r.model ? ` (${r.model})` : ""}` }),
  resume: (r) => ({ kind: "system", text: `resumed session ${r.sessionId ?? ""}` }),
  raw: (r) => ({ kind: "stderr", text: `${r.line ?? ""}` }),
}));

export function parseTranscriptLine(line) {
  try {
    const record = JSON.parse(line) ?? {};
    const ts = typeof record.ts === "string" ? record.ts : "";
    const name = [record.kind, record.type].find((each) => typeof each === "string");
    if (SUMMARIES.has(record.kind)) return { ...record, ts };
    const legacy = followsDocs && typeof record.kind === "string" ? null : LEGACY.get(record.type);
    if (legacy) return { ...legacy(record), ts };
    return name === undefined ? null : { kind: "unknown", ts, type: name, raw: line };
  } catch (error) {
    if (followsDocs || error instanceof SyntaxError) return null;
    throw error;
  }
}

const isCall = (entry) => entry.kind === "tool" || entry.kind === "command";
const closes = (entry) =>
  entry?.kind === "error" || (entry?.kind === "result" && !(followsDocs && entry.intermediate));
const sameList = (a, b) => a?.length === b?.length && (a ?? []).every((item, at) => item === b[at]);
const sameNode = (a, b) =>
  ["elapsedMs", "result", "unanswered"].every((key) => a[key] === b[key]) &&
  sameList(a.children, b.children);

// Works the whole tree out afresh, and takes from `before` each node that came out the same.
function layOut(entries, over, before = new Map()) {
  const carrying = (id) => entries.filter((entry) => id && entry.toolUseId === id);
  const callsOf = (id) => carrying(id).filter(isCall);
  const resultsOf = (id) => carrying(id).filter((entry) => entry.kind === "tool_result");
  const membersOf = (id) => (callsOf(id).length ? entries.filter((e) => e.parentToolUseId === id) : []);
  const absorbed = (entry) =>
    membersOf(entry.toolUseId).length > 0 &&
    resultsOf(entry.toolUseId).slice(0, followsDocs ? 1 : undefined).includes(entry);
  const nodes = new Map();

  function nodeOf(entry, above) {
    if (nodes.has(entry) || above.includes(entry)) return nodes.get(entry) ?? { entry };
    const node = { entry };
    if (isCall(entry)) {
      const id = entry.toolUseId;
      const answeredAt = resultsOf(id).map((e) => Date.parse(e.ts)).find((time) => !isNaN(time));
      const took = answeredAt - Date.parse(callsOf(id)[0]?.ts);
      if (!isNaN(took)) node.elapsedMs = Math.max(took, 0);
      if (membersOf(id).length) {
        node.children = membersOf(id).filter((e) => !absorbed(e)).map((e) => nodeOf(e, [...above, entry]));
        node.nested = node.children.reduce((sum, c) => sum + 1 + (c.nested ?? 0) + !!c.result, 0);
        node.result = resultsOf(id)[0];
      }
      if (over && id !== undefined && !resultsOf(id).length) node.unanswered = true;
    }
    const old = before.get(entry);
    return nodes.set(entry, old && sameNode(old, node) ? old : node).get(entry);
  }

  const shown = entries.filter((entry) => !absorbed(entry));
  const plan = shown.filter((e) => !callsOf(e.parentToolUseId).length).map((e) => nodeOf(e, []));
  for (const entry of shown) nodeOf(entry, []);
  return { nodes, plan };
}

export const planTranscript = (entries) => layOut(entries, closes(entries.at(-1))).plan;

export function createTranscriptPlan({ showThinking = true } = {}) {
  let entries, ended, over, tree;

  function replace(next) {
    tree = followsDocs && sameList(tree?.plan, next.plan) ? { ...next, plan: tree.plan } : next;
  }

  function advance(batch) {
    const earlier = tree.nodes;
    let next = tree;
    for (const entry of batch) {
      entries.push(entry);
      if (!followsDocs) next = layOut(entries, over, next.nodes);
    }
    const wasOver = over;
    over = ended || closes(entries.at(-1));
    if (batch.length || over !== wasOver) replace(layOut(entries, over, next.nodes));
    const current = (list) => list.map((entry) => tree.nodes.get(entry)).filter(Boolean);
    const changed = current([...earlier.keys()]).filter((node) => node !== earlier.get(node.entry));
    return { added: current(batch), changed };
  }

  function reset() {
    [entries, ended, over] = [[], false, false];
    replace(layOut([], false));
  }

  reset();
  return {
    reset,
    plan: () => tree.plan,
    append: (batch) => advance(batch.filter((entry) => showThinking || entry.kind !== "thinking")),
    end() {
      ended = true;
      return advance([]);
    },
  };
}
