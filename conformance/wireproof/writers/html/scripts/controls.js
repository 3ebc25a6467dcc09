// Keeps the address, the controls and the list in step. A control changes the state through `go`.
// A link, Back and Forward change the address, and the state is then read from it.

const list = new ResultList();
const search = byId("search");
const statusButtons = [...byId("statuses").children];
const methodButtons = [...(byId("methods")?.children ?? [])];
const sectionLinks = new Map(
  [...document.querySelectorAll('a[href^="#"]:not([href*="="])')].map((a) => [a, a.hash.slice(1)]),
);

let state = stateOf("");
// The keystrokes of one search share one entry in the history.
let isTyping = false;

const hasButton = (status) => statusButtons.some((button) => button.value === status);

// Whether a control shows this filter. Any other gets a chip, so that no filter is invisible.
function hasControl(name, value) {
  if (name === "status") return value.split(",").some(hasButton);
  if (name === "suite") return [...byId("suite").options].some((option) => option.value === value);
  return name === "q" || (name === "differing" && Boolean(byId("differing")));
}

function chipView([name, value]) {
  const chip = element("button", "chip", `${name}: ${value} ✕`);
  chip.setAttribute("aria-label", `Remove the filter ${name}: ${value}`);
  chip.addEventListener("click", () => {
    refine({ [name]: "" });
    search.focus({ preventScroll: true });
  });
  return chip;
}

function drawFilters() {
  const { filters } = state;
  const active = Object.entries(filters);
  const total = `${withCommas(rows.length)} ${rows.length === 1 ? "result" : "results"}`;
  byId("showing").textContent = active.length ? `${withCommas(list.matching.length)} of ${total}` : total;
  byId("printed-filters").textContent = active.map((pair) => pair.join(": ")).join("; ");
  byId("chips").replaceChildren(...active.filter((pair) => !hasControl(...pair)).map(chipView));
  byId("clear").hidden = !active.length;
  byId("suite").value = filters.suite ?? "";
  byId("differing")?.setAttribute("aria-pressed", Boolean(filters.differing));
  if (search.value !== (filters.q ?? "")) search.value = filters.q ?? "";
  for (const button of statusButtons) {
    button.setAttribute("aria-pressed", statusesIn(filters).includes(button.value));
  }
}

function drawMethods() {
  const chosen = methodButtons.find((button) => button.value === state.methods);
  for (const button of methodButtons) button.setAttribute("aria-pressed", button === chosen);
  for (const row of document.querySelectorAll(".methods tbody tr")) {
    row.hidden = Boolean(chosen) && row.dataset.status !== chosen.value;
  }
}

// A link to a section keeps the rest of the state.
function drawSectionLinks() {
  for (const [anchor, section] of sectionLinks) anchor.href = addressOf({ ...state, section });
}

function draw() {
  list.show(state);
  drawFilters();
  drawMethods();
  drawSectionLinks();
}

function go(change, { replace = false } = {}) {
  const address = addressOf({ ...state, ...change });
  if (address === addressOf(state)) return;
  state = stateOf(address);
  isTyping = false;
  writeAddress(state, { replace });
  draw();
}

function refine(change, options) {
  go({ filters: { ...state.filters, result: "", ...change }, open: null, section: "" }, options);
}

function showAll() {
  if (!Object.keys(state.filters).length) return;
  const focusIsLost = document.activeElement.matches("#clear, .chip");
  go({ filters: {}, open: null, section: "" });
  if (focusIsLost) search.focus();
}

function scrollToState() {
  const isFiltered = Object.keys(state.filters).length > 0;
  const opened = list.summaryOf(state.open?.at(-1));
  if (state.section) {
    byId(state.section)?.scrollIntoView();
    if (state.section === "top") scrollTo(0, 0);
  } else if (opened) {
    opened.scrollIntoView();
    opened.focus({ preventScroll: true });
  } else if (isFiltered) {
    byId("results").scrollIntoView();
    list.summaryOf(list.matching[0]?.id)?.focus({ preventScroll: true });
  }
}

function followAddress() {
  state = stateOf(location.hash);
  isTyping = false;
  draw();
  scrollToState();
}

search.addEventListener("input", () => {
  refine({ q: search.value }, { replace: isTyping });
  isTyping = true;
});
search.addEventListener("blur", () => (isTyping = false));
byId("suite").addEventListener("change", (event) => refine({ suite: event.target.value }));
byId("differing")?.addEventListener("click", () => refine({ differing: state.filters.differing ? "" : "1" }));
byId("clear").addEventListener("click", () => {
  showAll();
  search.focus();
});
byId("more").addEventListener("click", () => list.showMore()?.focus({ preventScroll: true }));
for (const button of statusButtons) {
  button.addEventListener("click", () => {
    const statuses = new Set(statusesIn(state.filters).filter(hasButton));
    if (!statuses.delete(button.value)) statuses.add(button.value);
    refine({ status: [...statuses].join(",") });
  });
}
for (const button of methodButtons) {
  button.addEventListener("click", () => {
    go({ methods: state.methods === button.value ? "" : button.value, section: "parity" });
  });
}
byId("methods")?.removeAttribute("hidden");

// A row that was drawn open raises this event too. Only the reader's own change is recorded.
function recordToggle({ target }) {
  if (!target.matches(".result") || target.open === list.open.has(target.dataset.id)) return;
  if (!list.open.delete(target.dataset.id)) list.open.add(target.dataset.id);
  state = { ...state, open: [...list.open], section: "" };
  writeAddress(state, { replace: true });
  drawSectionLinks();
}
byId("list").addEventListener("toggle", recordToggle, { capture: true });

// A link to the address that is already shown raises no event of its own.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.href === location.href) followAddress();
});
addEventListener("hashchange", followAddress);
followAddress();
