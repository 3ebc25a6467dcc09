// The page's data, and which of its rows pass the filters. result_data.py writes the data.

const data = JSON.parse(byId("data").textContent);
const rules = new Map(data.rules.map((rule) => [rule.id, rule]));
const rows = data.rows.map(([id, suite, requirement, outcomes, differs]) => ({
  id,
  suite,
  requirement,
  differs,
  rule: rules.get(requirement) ?? { statement: "", grade: "", source: [] },
  outcomes: outcomes.map(([status, note = "", findings = [], repeat = ""], column) => (
    { status, note, findings, repeat, column }
  )),
}));

const isFailing = ({ status }) => status === "fail" || status === "error";

// The outcomes of the target that the filters name, or of every target.
function outcomesOf(row, { target }) {
  return target ? row.outcomes.filter(({ column }) => data.columns[column] === target) : row.outcomes;
}

function textsIn(value) {
  if (typeof value === "string") return [value];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

function searchText(row) {
  row.text ??= textsIn([row.id, row.requirement, row.rule, row.outcomes]).join("\n").toLowerCase();
  return row.text;
}

// A parity check is named parity/METHOD/PROOF, and a method has slashes of its own.
const methodOf = (row) => row.id.match(/^parity\/(.*)\/[^/]*$/)?.[1];

const statusesIn = (filters) => filters.status?.split(",") ?? [];

function matchingRows(filters) {
  const { q = "", suite, rule, method, result, differing } = filters;
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const statuses = statusesIn(filters);
  const isWanted = ({ status }) => (statuses.length ? statuses.includes(status) : status !== "absent");
  return rows.filter(
    (row) =>
      (!result || row.id === result) &&
      (!suite || row.suite === suite) &&
      (!rule || row.requirement === rule) &&
      (!method || methodOf(row) === method) &&
      (!differing || row.differs) &&
      outcomesOf(row, filters).some(isWanted) &&
      words.every((word) => searchText(row).includes(word)),
  );
}
