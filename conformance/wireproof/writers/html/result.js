// Draws one result. A string only ever becomes a text node.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function link(filters, ...children) {
  const anchor = element("a", "", ...children);
  anchor.href = `#${new URLSearchParams(filters)}`;
  return anchor;
}

const pill = (status) => element("span", `pill ${status}`, status);

function differenceView({ expected = "", got = "", pointer }) {
  const heads = [element("b", "", "Expected"), element("b", "", "Got")];
  const view = element("div", "difference", ...heads);
  for (const row of differenceRows(expected, got)) {
    const sides = [["expected", row.left, row.right], ["got", row.right, row.left]];
    for (const [side, text, other] of sides) {
      const [start, own, end] = row.changed ? ownPart(text, other) : [text];
      const marked = start || end ? own && element("mark", "", own) : own;
      const cell = element("pre", side, start, marked, end);
      cell.classList.toggle("changed", row.changed && text !== "");
      cell.classList.toggle("pointed", row.changed && Boolean(pointer) && row.pointer === pointer);
      view.append(cell);
    }
  }
  return view;
}

function well(...children) {
  return element("pre", "well", ...children);
}

function facts(rows) {
  const shown = Object.entries(rows).filter(([, content]) => content);
  const items = shown.flatMap(([name, content]) => [element("dt", "", name), element("dd", "", content)]);
  return items.length ? element("dl", "facts", ...items) : null;
}

function findingView(finding) {
  const { message = "", pointer, place, op, input, expected, got, trace, stderr } = finding;
  const compared = expected && got;
  const lines = trace && well();
  for (const line of trace ?? []) lines.append(element("div", "line", line));
  return facts({
    Cause: element("pre", "", pointer && element("b", "", `at ${pointer}: `), message),
    Place: place && element("code", "", place),
    Op: op && element("code", "", op),
    Input: input && well(input),
    Answer: compared && differenceView(finding),
    Expected: !compared && expected && well(expected),
    Got: !compared && got && well(got),
    Trace: lines,
    Stderr: stderr && well(stderr),
  });
}

function repeatView(command) {
  const text = element("code", "", command);
  const button = element("button", "", "Copy");
  button.addEventListener("click", async () => {
    // The selection is what is left to copy by hand where the clipboard is closed to the page.
    getSelection().selectAllChildren(text);
    await navigator.clipboard?.writeText(command).then(
      () => (button.textContent = "Copied"),
      () => {},
    );
  });
  return element("div", "actions", text, button);
}

function outcomeViews([status, note, findings = [], repeat], column) {
  if (!note && !findings.length) return [];
  return [
    column && element("h3", "", `${column} `, pill(status)),
    ...findings.map(findingView),
    facts({ Note: note, Repeat: repeat && repeatView(repeat) }),
  ];
}

function bodyView(row, columns) {
  const { statement, grade, source } = row.rule;
  const citation = element(
    "small",
    "",
    link({ rule: row.requirement }, element("code", "", row.requirement)),
    ...[grade, source].filter(Boolean).map((text) => ` · ${text}`),
    " · ",
    link({ result: row.id }, "Link to this result"),
  );
  const several = columns.length > 1;
  const views = row.outcomes.flatMap((outcome, at) => outcomeViews(outcome, several && columns[at]));
  return element("div", "body", element("p", "rule", element("b", "", statement), citation), ...views);
}

function summaryView(row, verdicts) {
  const name = element("code", "", row.id);
  if (row.outcomes.length > 1) {
    const cell = ([status], at) => element("span", `cell run-${verdicts[at]}`, pill(status));
    return element("summary", "", name, ...row.outcomes.map(cell));
  }
  const [status, note, findings] = row.outcomes[0];
  const gist = status === "gap" ? note : findings?.[0]?.message || note || row.rule.statement;
  return element("summary", "", pill(status), name, element("span", "gist", gist));
}

// The body is drawn when it is first opened, so that a long list costs only its summaries.
function resultView(row, { columns, verdicts }, open) {
  const view = element("details", "result", summaryView(row, verdicts));
  const fill = () => view.children.length === 1 && view.append(bodyView(row, columns));
  view.addEventListener("toggle", fill);
  if (open) fill();
  view.open = open;
  return view;
}
