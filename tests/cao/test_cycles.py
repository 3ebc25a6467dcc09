"""A planner may unroll a cycle into a tree of any size, and the glue must not write all of it."""

import pytest

# Both ports plan as the reference does. Then, below each call that is its own parent, they hang
# SHAPE: sixty levels that share their nodes, a chain of 5,000, or a node that holds itself.
PYTHON = """
from wireproof_reference import cao

def unrolled(nodes):
    for node in nodes:
        entry = node["entry"]
        if "children" in node or entry.get("parentToolUseId", 0) == entry.get("toolUseId"):
            below = []
            for _ in range({"shared": 60, "deep": 5000, "endless": 1}[SHAPE]):
                below = [{"entry": entry, "children": below}] * (4 if SHAPE == "shared" else 1)
            if SHAPE == "endless":
                below[0]["children"] = below
            node = node | {"children": below}
        yield node

def plan_transcript(entries):
    return list(unrolled(cao.plan_transcript(entries)))

class Planner(cao.TranscriptPlan):
    def plan(self):
        return list(unrolled(super().plan()))

    def append(self, batch):
        return {"added": list(unrolled(super().append(batch).added)), "changed": []}

def create_transcript_plan(options):
    return Planner(True)
"""
JAVASCRIPT = """
const entry = { kind: "tool", ts: "", toolUseId: "a" };
let below = [];
for (let level = 0; level < { shared: 60, deep: 5000, endless: 1 }[SHAPE]; level++) {
  below = Array(SHAPE === "shared" ? 4 : 1).fill({ entry, children: below });
}
if (SHAPE === "endless") below[0].children = below;

export const planTranscript = (entries) =>
  entries.filter((each) => !each.parentToolUseId).map((entry) => ({ entry, children: below }));

export function createTranscriptPlan() {
  const entries = [];
  return {
    append(batch) {
      entries.push(...batch);
      return { added: batch.map((entry) => ({ entry, children: below })), changed: below };
    },
    plan: () => planTranscript(entries),
  };
}
"""
TWINS = "cao/cycles/a-twin-under-itself-ends-*"


@pytest.mark.parametrize(
    ("shape", "status"), [("shared", "pass"), ("deep", "pass"), ("endless", "warn")]
)
@pytest.mark.parametrize("language", ["py", "mjs"])
def test_a_finite_tree_passes_however_large(cli, node, language, shape, status):
    source = PYTHON if language == "py" else JAVASCRIPT
    cli.write(f"port.{language}", source.replace("SHAPE", f'"{shape}"'))
    done = cli("run", "--suite", "cao", "--only", TWINS, "--module", f"port.{language}")
    assert len(done.ids(status)) == len(done.results) == 2, done.output


def test_the_generated_cycles_end_on_a_tree_that_shares_its_nodes(cli):
    cli.write("port.py", PYTHON.replace("SHAPE", '"shared"'))
    check = "cao/property/any-cycle-ends"
    done = cli("run", "--suite", "cao", "--only", check, "--module", "port.py")
    assert done.ids("pass") == {check}, done.output
