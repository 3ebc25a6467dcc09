// Draws one row of the list: a check, with its outcome in each report.

const NOTE_LABELS = { untested: "Untested", unsupported: "Not offered", gap: "Known gap" };

function outcomeFacts({ status, note, repeat }) {
  return facts({ [NOTE_LABELS[status] ?? "Note"]: note, Repeat: repeat && withCopyButton(repeat) });
}

const outcomeViews = (outcome) => [...outcome.findings.map(findingView), outcomeFacts(outcome)];

function targetHeading(outcomes) {
  const [{ status, column }] = outcomes;
  const names = outcomes.map((each) => data.columns[each.column]).join(", ");
  return element("h3", `run-${data.verdicts[column]}`, pill(status), ` ${names}`);
}

// A report keeps only wrong answers. What a passing target answered is known from what another
// report says was expected.
function passingAnswer(row) {
  const expected = row.outcomes.flatMap(({ findings }) => findings).find((each) => each.expected)?.expected;
  const words = element("small", "", "It passed. The answer that this check expects is:");
  return expected && facts({ Answer: element("div", "", words, well(expected)) });
}

// Targets with findings come first. Those with the same status and note share a heading.
function comparedViews(row, outcomes) {
  const groups = new Map();
  for (const outcome of outcomes.filter(({ status }) => status !== "absent")) {
    const { status, note, findings, column } = outcome;
    const key = findings.length ? column : JSON.stringify([status, status === "pass" ? "" : note]);
    groups.set(key, [...(groups.get(key) ?? []), outcome]);
  }
  const rank = ([first]) => (isFailing(first) ? 0 : first.findings.length ? 1 : 2);
  return [...groups.values()]
    .sort((one, other) => rank(one) - rank(other))
    .map((group) => {
      const views = group[0].status === "pass" ? [passingAnswer(row)] : outcomeViews(group[0]);
      return element("div", "outcome", targetHeading(group), ...views);
    });
}

function sourceView([text, url]) {
  if (!url) return text;
  const anchor = link(url, text);
  anchor.rel = "noreferrer";
  return anchor;
}

function citationView(row, filters) {
  const { grade, source } = row.rule;
  return element(
    "small",
    "",
    link(addressOf({ filters: { rule: row.requirement } }), element("code", "", row.requirement)),
    grade && ` · ${grade}`,
    source.length && " · ",
    ...source.map(sourceView),
    " · ",
    link(addressOf({ filters: { ...filters, result: row.id } }), "Link to this result"),
  );
}

function bodyView(row, filters) {
  const rule = element("p", "rule", element("b", "", row.rule.statement), citationView(row, filters));
  const outcomes = outcomesOf(row, filters);
  const views = data.columns.length > 1 ? comparedViews(row, outcomes) : outcomeViews(outcomes[0]);
  return element("div", "body", rule, ...views);
}

function cellView({ status, column }) {
  const cell = element("span", `cell run-${data.verdicts[column]}`, pill(status));
  cell.title = `${data.columns[column]}: ${status}`;
  return cell;
}

function summaryView(row) {
  const name = element("code", "", row.id);
  if (row.outcomes.length > 1) {
    return element("summary", "", element("span", "name", name), ...row.outcomes.map(cellView));
  }
  const [{ status, note, findings }] = row.outcomes;
  const gist = status === "gap" ? note : findings[0]?.message || note || row.rule.statement;
  return element("summary", "", pill(status), name, element("span", "gist", gist));
}

// The body is drawn when it is first opened, so that a long list costs only its summaries.
function resultView(row, filters, open) {
  const view = element("details", "result", summaryView(row));
  const fill = () => view.children.length === 1 && view.append(bodyView(row, filters));
  view.dataset.id = row.id;
  view.addEventListener("toggle", fill);
  if (open) fill();
  view.open = open;
  return view;
}
