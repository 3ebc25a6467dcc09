// Lines up two answers for a side-by-side view. Each row is {left, right, changed, pointer}.
//
// JSON is compared by structure, so key order is no difference. It is read into a tree of its own
// tokens, because JSON.parse would round long numbers and reorder keys. Anything else, such as a
// refusal or a clipped value, is one row of text.

const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\]]|[^\s,:{}[\]"]+/g;
// An escape, or a pair of them that spells one character, is marked whole or not at all.
const CHARACTER = /\\ud[89ab]\w\w\\u\w{4}|\\u\w{4}|\\.|[^]/gu;
const CLOSERS = new Map([["{", "}"], ["[", "]"]]);
const EQUAL_CHARACTERS_SHOWN = 160;
const EQUAL_ROWS_SHOWN = 3;

function readTree(text) {
  let tokens;
  let at = 0;
  function read() {
    const open = tokens[at++];
    const close = CLOSERS.get(open);
    if (!close) return { text: open };
    const members = new Map();
    while (tokens[at] !== close) members.set(open === "{" ? tokens[at++] : members.size, read());
    at++;
    const inner = [...members].map(([key, member]) => keyPrefix(key) + member.text);
    return { open, close, members, text: open + inner.join(", ") + close };
  }
  try {
    JSON.parse(text);
    tokens = text.match(TOKEN);
    return read();
  } catch {
    return null;
  }
}

const keyPrefix = (key) => (typeof key === "string" ? `${key}: ` : "");

function pointerStep(key) {
  const name = typeof key === "string" ? JSON.parse(key) : String(key);
  return "/" + name.replaceAll("~", "~0").replaceAll("/", "~1");
}

function sameTree(left, right) {
  if (!left || !right || left.open !== right.open) return false;
  if (!left.open) return left.text.replace(/\.0$/, "") === right.text.replace(/\.0$/, "");
  if (left.members.size !== right.members.size) return false;
  return [...left.members].every(([key, member]) => sameTree(member, right.members.get(key)));
}

// Items that close both arrays alike stay paired, so one missing item is one row.
function memberPairs(left, right) {
  if (left.open === "{") {
    const keys = new Set([...left.members.keys(), ...right.members.keys()]);
    return [...keys].map((key) => [key, left.members.get(key), right.members.get(key)]);
  }
  const [lefts, rights] = [left, right].map((tree) => [...tree.members.values()]);
  const tail = [];
  while (sameTree(lefts.at(-1), rights.at(-1))) {
    tail.push([lefts.length - 1, lefts.pop(), rights.pop()]);
  }
  const length = Math.max(lefts.length, rights.length);
  return [...Array.from({ length }, (_, at) => [at, lefts[at], rights[at]]), ...tail.reverse()];
}

function treeRows(left, right, indent, prefix, pointer) {
  const same = sameTree(left, right);
  if (same || !left?.open || left.open !== right?.open) {
    const line = (tree) => {
      if (!tree) return "";
      const long = same && tree.text.length > EQUAL_CHARACTERS_SHOWN;
      return indent + prefix + (long ? `${tree.text.slice(0, EQUAL_CHARACTERS_SHOWN)}…` : tree.text);
    };
    return [{ left: line(left), right: line(right), changed: !same, pointer }];
  }
  const inner = memberPairs(left, right).flatMap(([key, one, other]) =>
    treeRows(one, other, `${indent}  `, keyPrefix(key), pointer + pointerStep(key)),
  );
  return [bothSides(indent + prefix + left.open), ...inner, bothSides(indent + left.close)];
}

const bothSides = (text) => ({ left: text, right: text, changed: false });

// Long runs of equal members shrink to their ends; brackets have no pointer, and always stay.
function foldEqualRows(rows) {
  const isEqual = (row) => row && !row.changed && row.pointer !== undefined;
  const folded = [];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (isEqual(rows[end])) end++;
    const run = rows.slice(start, (end = Math.max(end, start + 1)));
    const hidden = run.length - 2 * EQUAL_ROWS_SHOWN;
    if (hidden > 1) run.splice(EQUAL_ROWS_SHOWN, hidden, bothSides(`  ⋯ ${hidden} equal`));
    folded.push(...run);
  }
  return folded;
}

function differenceRows(expected, got) {
  const [left, right] = [expected, got].map(readTree);
  if (left && right && !sameTree(left, right)) {
    return foldEqualRows(treeRows(left, right, "", "", ""));
  }
  return [{ left: expected, right: got, changed: expected !== got }];
}

// Splits `text` into what it shares with `other` at the start, its own part, and the shared end.
function ownPart(text, other) {
  const [mine, theirs] = [text, other].map((each) => each.match(CHARACTER) ?? []);
  const shorter = Math.min(mine.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shorter && mine[start] === theirs[start]) start++;
  while (start + end < shorter && mine.at(-1 - end) === theirs.at(-1 - end)) end++;
  const cuts = [[0, start], [start, mine.length - end], [mine.length - end]];
  return cuts.map((cut) => mine.slice(...cut).join(""));
}
