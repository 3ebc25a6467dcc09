// The state of the page, and its address. All of it stands after the `#`, so every view has a link,
// survives a reload, and can be returned to with Back.
//
//   filters   which results are listed
//   open      the ids of the open results, or null if the reader has not opened or closed any
//   methods   which rows of the parity table are shown: "gap", "verified" or ""
//   section   the id of the section to scroll to; alone, it is written as a plain `#section`

const FILTERS = ["q", "status", "suite", "target", "differing", "rule", "method", "result"];

function stateOf(address) {
  const text = address.replace(/^#/, "");
  const given = new URLSearchParams(text);
  const filters = FILTERS.filter((name) => given.get(name)).map((name) => [name, given.get(name)]);
  return {
    filters: Object.fromEntries(filters),
    open: given.has("open") ? given.getAll("open").filter(Boolean) : null,
    methods: given.get("methods") ?? "",
    section: text.includes("=") ? (given.get("section") ?? "") : text,
  };
}

function addressOf({ filters = {}, open = null, methods = "", section = "" }) {
  const members = Object.entries({ ...filters, methods }).filter(([, value]) => value);
  if (open) members.push(...(open.length ? open : [""]).map((id) => ["open", id]));
  if (!members.length) return `#${section || "results"}`;
  if (section) members.push(["section", section]);
  // A slash and a comma are legal here, and an id is easier to read with them.
  return `#${new URLSearchParams(members)}`.replaceAll("%2F", "/").replaceAll("%2C", ",");
}

// A sandboxed frame, as some CI servers use, may refuse to change the address. The page works on.
function writeAddress(state, { replace }) {
  try {
    history[replace ? "replaceState" : "pushState"](null, "", addressOf(state));
  } catch {}
}
