// The list of results: search, filters and keys. The filters live in the address, after `#`, so
// every view has a link and the Back button works.

const FIRST_PAGE = 30;
// With nothing to look into, the requirements below the list are the better read.
const QUIET_PAGE = 8;
const NEXT_PAGE = 300;
const FAILURES_OPEN = 3;
const FILTERS = ["q", "status", "suite", "rule", "result", "differing"];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rules = new Map(
  data.rules.map(([id, statement, grade, source]) => [id, { statement, grade, source }]),
);
const rows = data.rows.map(([id, suite, requirement, outcomes]) => ({
  id,
  suite,
  requirement,
  outcomes,
  rule: rules.get(requirement) ?? {},
  statuses: outcomes.map(([status]) => status),
}));
const [list, search] = [byId("list"), byId("search")];
const statusButtons = [...byId("statuses").children];

let filters = {};
let matching = [];

const texts = (value) => (typeof value === "object" ? Object.values(value).flatMap(texts) : value);

function searchText(row) {
  row.text ??= texts([row.id, row.requirement, row.rule.statement ?? "", row.outcomes])
    .join("\n")
    .toLowerCase();
  return row.text;
}

const wantedStatuses = () => filters.status?.split(",") ?? [];

function matchingRows() {
  const { q = "", suite, rule, result, differing } = filters;
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const statuses = wantedStatuses();
  return rows.filter(
    (row) =>
      (!result || row.id === result) &&
      (!suite || row.suite === suite) &&
      (!rule || row.requirement === rule) &&
      (!statuses.length || row.statuses.some((status) => statuses.includes(status))) &&
      (!differing || new Set(row.statuses).size > 1) &&
      words.every((word) => searchText(row).includes(word)),
  );
}

function opensAtOnce(row, position) {
  const failing = row.statuses.length === 1 && ["fail", "error"].includes(row.statuses[0]);
  return matching.length === 1 || (failing && position < FAILURES_OPEN);
}

function showMore(count) {
  const from = list.children.length;
  const next = matching.slice(from, from + count);
  list.append(...next.map((row, at) => resultView(row, data, opensAtOnce(row, from + at))));
  const left = matching.length - list.children.length;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show more (${left.toLocaleString("en")} left)`;
}

function draw() {
  matching = matchingRows();
  const filtered = Object.keys(filters).length > 0;
  const [some, all] = [matching, rows].map((each) => each.length.toLocaleString("en"));
  const named = filters.result ?? filters.rule;
  byId("showing").textContent =
    `${filtered ? `${some} of ` : ""}${all} ${rows.length === 1 ? "result" : "results"}` +
    (named ? `, for ${named}` : "");
  byId("clear").hidden = !filtered;
  byId("suite").value = filters.suite ?? "";
  byId("differing")?.setAttribute("aria-pressed", Boolean(filters.differing));
  if (search.value !== (filters.q ?? "")) search.value = filters.q ?? "";
  for (const button of statusButtons) {
    button.setAttribute("aria-pressed", wantedStatuses().includes(button.value));
  }
  list.replaceChildren();
  const quiet = !filtered && rows[0]?.statuses.every((status) => status === "pass");
  showMore(quiet ? QUIET_PAGE : FIRST_PAGE);
}

function setFilters(wanted) {
  filters = Object.fromEntries(Object.entries(wanted).filter(([, value]) => value));
  draw();
  history.replaceState(null, "", `#${String(new URLSearchParams(filters)) || "results"}`);
}

const refine = (change) => setFilters({ ...filters, result: "", ...change });

function followAddress() {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  const wanted = given.filter(([name, value]) => FILTERS.includes(name) && value);
  const wasFiltered = Object.keys(filters).length > 0;
  filters = Object.fromEntries(wanted);
  if (wanted.length || wasFiltered || !list.children.length) draw();
  // The list has just changed its height, so the browser's own jump to a section is off.
  (wanted.length ? byId("results") : byId(location.hash.slice(1)))?.scrollIntoView();
  if (wanted.length) list.querySelector("summary")?.focus({ preventScroll: true });
}

function move(step) {
  const current = document.activeElement.closest(".result");
  if (step > 0 && current && !current.nextElementSibling) showMore(NEXT_PAGE);
  const neighbour = step > 0 ? current?.nextElementSibling : current?.previousElementSibling;
  (current ? neighbour : list.firstElementChild)?.firstElementChild.focus();
}

const KEYS = new Map([
  ["/", () => search.focus()],
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["Escape", () => setFilters({})],
]);
const KEYS_WHILE_TYPING = new Map([
  ["Enter", () => move(1)],
  ["ArrowDown", () => move(1)],
  ["Escape", () => setFilters({})],
]);

document.addEventListener("keydown", (event) => {
  const action = (event.target === search ? KEYS_WHILE_TYPING : KEYS).get(event.key);
  const taken = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  if (!action || taken || event.target === byId("suite")) return;
  event.preventDefault();
  action();
});

search.addEventListener("input", () => refine({ q: search.value }));
byId("suite").addEventListener("change", (event) => refine({ suite: event.target.value }));
byId("differing")?.addEventListener("click", () => refine({ differing: filters.differing ? "" : "1" }));
byId("clear").addEventListener("click", () => {
  setFilters({});
  search.focus();
});
byId("more").addEventListener("click", () => {
  const next = list.children.length;
  showMore(NEXT_PAGE);
  list.children[next].firstElementChild.focus({ preventScroll: true });
});
for (const button of statusButtons) {
  button.addEventListener("click", () => {
    const statuses = new Set(wantedStatuses());
    if (!statuses.delete(button.value)) statuses.add(button.value);
    refine({ status: [...statuses].join(",") });
  });
}
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = (dataset.theme ? dataset.theme === "dark" : systemIsDark) ? "light" : "dark";
});

// A link to the address that is already shown raises no event of its own.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.href === location.href) followAddress();
});
addEventListener("hashchange", followAddress);
followAddress();
