// Draws the conversation around a finding. Time runs down the page, and the client, the agent and
// the scripted model have a column each. A bracket in the margin ties a request to its reply.

const SPEAKERS = { client: "Client", agent: "Agent", model: "Scripted model" };
const DIRECTIONS = { client: "→", agent: "←" };
// More brackets than this would not fit the margin side by side, so they are then drawn over others.
const BRACKET_LANES = 4;
// What the heading says already, or every message has, would fill a preview of one line.
const ENVELOPE = /^\{(?:"(?:jsonrpc|id|method|sessionId|sessionUpdate|event)": ?(?:"[^"]*"|\d+), ?|"(?:params|update)": ?\{)+/;
// The grid's first row holds the names of the columns.
const gridRow = (index) => index + 2;

// Each reply whose request is shown, as their two indexes and a lane that is free between them.
function requestsAndReplies(lines) {
  const indexes = new Map(lines.map(({ line }, index) => [line, index]));
  const pairs = [];
  lines.forEach(({ repliesTo }, reply) => {
    if (!repliesTo || !indexes.has(repliesTo)) return;
    const request = indexes.get(repliesTo);
    const taken = pairs.filter((pair) => pair.reply > request).map((pair) => pair.lane);
    let lane = 0;
    while (taken.includes(lane)) lane++;
    pairs.push({ request, reply, lane });
  });
  return pairs;
}

function bracketView({ request, reply, lane }, lines) {
  const view = element("span", "bracket");
  view.classList.toggle("faulty", lines[request].faulty || lines[reply].faulty);
  view.style.gridRow = `${gridRow(request)} / ${gridRow(reply)}`;
  view.style.setProperty("--lane", lane % BRACKET_LANES);
  return view;
}

function tieText(index, pairs, lines) {
  const asReply = pairs.find((pair) => pair.reply === index);
  if (asReply) return `answers ${lines[asReply.request].label} of line ${lines[asReply.request].line}`;
  const asRequest = pairs.find((pair) => pair.request === index);
  return asRequest && `answered on line ${lines[asRequest.reply].line}`;
}

// The faulty message is open. Any other shows one line of its text until it is opened.
function messageView({ speaker, label, text, faulty, quoted }, tie) {
  const heading = element(
    "summary",
    "",
    SPEAKERS[speaker] && element("span", "speaker", `${SPEAKERS[speaker]} `),
    element("b", "", [DIRECTIONS[speaker], label].filter(Boolean).join(" ")),
    " ",
    faulty && element("span", "pill fault", "the fault"),
    " ",
    tie && element("small", "tie", tie),
    element("code", "preview", text.replace(ENVELOPE, "").replace(/\}+$/, "")),
  );
  const view = element("details", `message from-${speaker}`, heading, element("pre", "", text));
  view.classList.toggle("faulty", faulty);
  view.classList.toggle("quoted", Boolean(quoted));
  view.open = faulty;
  return view;
}

function timelineView(lines) {
  const hasModel = lines.some(({ speaker }) => speaker === "model");
  const speakers = hasModel ? ["client", "agent", "model"] : ["client", "agent"];
  const heads = speakers.map((speaker) => element("b", `head from-${speaker}`, SPEAKERS[speaker]));
  const view = element("div", hasModel ? "timeline with-model" : "timeline", ...heads);
  const pairs = requestsAndReplies(lines);
  lines.forEach((line, index) => {
    const number = element("span", "line-number", line.line && String(line.line));
    const body = line.text
      ? messageView(line, tieText(index, pairs, lines))
      : element("span", `remark from-${line.speaker}`, line.label);
    number.style.gridRow = body.style.gridRow = gridRow(index);
    view.append(number, body);
  });
  view.append(...pairs.map((pair) => bracketView(pair, lines)));
  return view;
}
