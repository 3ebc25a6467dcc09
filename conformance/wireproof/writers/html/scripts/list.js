// The list of results. It is drawn a page at a time, since a run may have a million.

const FIRST_PAGE = 30;
// With nothing to look into, the sections below the list are the better read.
const QUIET_PAGE = 8;
const NEXT_PAGE = 300;
const FAILURES_OPEN = 3;

class ResultList {
  #element = byId("list");
  #filters = {};
  #matching = [];
  #pageEnd = 0;
  // The ids of rows that are drawn even if they lie past the end of the page.
  #kept = new Set();
  open = new Set();

  get matching() {
    return this.#matching;
  }

  get focusedId() {
    return document.activeElement.closest(".result")?.dataset.id;
  }

  // Lists the rows that the state asks for. The row that has the focus keeps it, if it is listed.
  show({ filters, open }) {
    const focused = this.focusedId;
    this.#filters = filters;
    this.#matching = matchingRows(filters);
    this.open = new Set(open ?? this.#openAtFirst());
    this.#kept = new Set([...this.open, focused]);
    const allPass = rows[0]?.outcomes.every(({ status }) => status === "pass");
    this.#pageEnd = allPass && !Object.keys(filters).length ? QUIET_PAGE : FIRST_PAGE;
    this.#element.replaceChildren();
    this.#draw();
    this.summaryOf(focused)?.focus();
  }

  // Draws the next page, and gives the summary of its first row.
  showMore() {
    const next = this.#matching[this.#pageEnd];
    this.#pageEnd += NEXT_PAGE;
    this.#draw();
    return this.summaryOf(next?.id);
  }

  // Draws this many rows with every finding open, until `show` is called again.
  showForPrint(most) {
    const printed = this.#matching.slice(0, most);
    const hasFindings = (row) => outcomesOf(row, this.#filters).some(({ findings }) => findings.length);
    for (const row of printed.filter(hasFindings)) this.open.add(row.id);
    this.#pageEnd = Math.max(this.#pageEnd, most);
    this.#element.replaceChildren();
    this.#draw();
  }

  summaryOf(id) {
    return [...this.#element.children].find((view) => view.dataset.id === id)?.firstElementChild;
  }

  moveFocus(step) {
    const at = this.#matching.findIndex((row) => row.id === this.focusedId);
    const next = this.#matching[at < 0 ? 0 : at + step];
    if (!next) return;
    if (at + step === this.#pageEnd) this.#pageEnd += NEXT_PAGE;
    this.#kept.add(next.id);
    if (!this.summaryOf(next.id)) this.#draw();
    this.summaryOf(next.id).focus();
  }

  #openAtFirst() {
    if (this.#matching.length === 1) return [this.#matching[0].id];
    // A row of an overview holds the findings of many targets, which would bury the other rows.
    if (data.columns.length > 1 && !this.#filters.target) return [];
    const fails = (row) => outcomesOf(row, this.#filters).some(isFailing);
    return this.#matching.slice(0, FAILURES_OPEN).filter(fails).map((row) => row.id);
  }

  #draw() {
    const drawn = new Map([...this.#element.children].map((view) => [view.dataset.id, view]));
    const shown = this.#matching.filter((row, at) => at < this.#pageEnd || this.#kept.has(row.id));
    const views = new DocumentFragment();
    for (const row of shown) {
      views.append(drawn.get(row.id) ?? resultView(row, this.#filters, this.open.has(row.id)));
    }
    this.#element.replaceChildren(views);
    const left = withCommas(this.#matching.length - shown.length);
    byId("more").textContent = `Show more (${left} left)`;
    byId("not-printed").textContent = `Not printed: ${left} more. report.json has them all.`;
    byId("more").hidden = byId("not-printed").hidden = shown.length === this.#matching.length;
  }
}
