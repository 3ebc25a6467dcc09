// Draws one finding: its cause, and the evidence for it.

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

function findingView(finding) {
  const { message = "", pointer, place, op, input, expected, got, trace, stderr } = finding;
  const { scenario, conversation, found, paste } = finding;
  const compared = expected && got;
  return facts({
    Cause: element("pre", "", pointer && element("b", "", `at ${pointer}: `), message),
    Found: found,
    Scenario: scenario,
    Conversation: conversation && timelineView(conversation),
    Place: place && element("code", "", place),
    Op: op && element("code", "", op),
    Input: input && well(input),
    Answer: compared && differenceView(finding),
    Expected: !compared && expected && well(expected),
    Got: !compared && got && well(got),
    Trace: trace && well(...trace.map((line) => element("div", "line", line))),
    Stderr: stderr && well(stderr),
    Paste: paste && withCopyButton(paste),
  });
}
