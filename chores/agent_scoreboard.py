"""Judges the released ACP agents under the scripted model, and rewrites reports/agents.

    python -m chores.agent_scoreboard [--keep] [NAME...]

Each agent is judged three times, in a network of its own. The runs stay in .peers/runs, so that
the trace of every failure can be read before the pages are committed. Agents that are not named,
and with --keep all that have their three runs, are not judged again.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chores.released_agents import AGENTS, FOLDER, RUNTIME, ReleasedAgent, isolated
from wireproof.core.files import write_text
from wireproof.core.report import Report
from wireproof.core.report_file import load_report
from wireproof.core.results import Status
from wireproof.writers import markdown
from wireproof.writers.markdown_text import code, table_row

PAGES = Path(__file__).parent.parent / "reports" / "agents"
RUNS = FOLDER.parent / "runs"
_TIMES = 3
_CELLS = {
    Status.PASS: "pass",
    Status.FAIL: "**FAIL**",
    Status.WARN: "warn",
    Status.UNTESTED: "?",
    Status.UNSUPPORTED: "-",
}
_OPENING = """\
# Released ACP agents

What Wireproof finds in seven released agents. Each was judged three times by
`wireproof agent --recipe NAME -- COMMAND`, under [the scripted model](../../docs/scripted-model.md)
and with no network. `nox -s agents` rewrites this folder. An agent's page shows the findings of its
last run.

A failure is a breach of a documented must rule. A warning is a breach of a should rule, or of a
rule that is Wireproof's own reading: see [the suite](../../docs/suites/acp.md).

`?` means that the rule's situation never arose, and `-` that the agent does not offer what the rule
is about. A cell with several statuses had each in some run, as with a fault that
comes and goes.
"""


@dataclass(frozen=True)
class Entry:
    """One agent in one version of ACP."""

    agent: ReleasedAgent
    protocol: int = 1

    @property
    def name(self) -> str:
        return self.agent.name if self.protocol == 1 else f"{self.agent.name}-v{self.protocol}"

    @property
    def words(self) -> list[str]:
        """What follows `wireproof` on the command line."""
        version = [] if self.protocol == 1 else ["--protocol", str(self.protocol)]
        return ["agent", "--recipe", self.agent.name, *version, "--", *self.agent.command]

    @property
    def run_folders(self) -> list[Path]:
        return [RUNS / self.name / str(number) for number in range(1, _TIMES + 1)]


ENTRIES = [*map(Entry, AGENTS.values()), Entry(AGENTS["claude"], 2), Entry(AGENTS["codex"], 2)]


@dataclass(frozen=True)
class AgentRuns:
    entry: Entry
    reports: Sequence[Report]

    def statuses(self, check_id: str) -> list[Status]:
        """Each status that the check had in some run."""
        results = (each for report in self.reports for each in report.results)
        return sorted({each.status for each in results if each.id == check_id})

    @property
    def unsteady_checks(self) -> list[str]:
        return [each.id for each in self.reports[0].results if len(self.statuses(each.id)) > 1]


def _judge(entry: Entry, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    # An empty folder, since the agent's launch folder gets a link to each entry of this one.
    with tempfile.TemporaryDirectory() as folder:
        words = isolated([sys.executable, "-m", "wireproof", *entry.words])
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
        # A run that was cut short exits 1 too, if a rule had failed by then.
        if done.returncode not in (0, 1) or load_report(Path(folder, "wireproof-out")).problems:
            sys.exit(f"{entry.name} was not judged in full; reports/ is as it was\n{done.stderr}")
        shutil.move(Path(folder, "wireproof-out"), out)
    print(f"{entry.name}: {done.stdout.splitlines()[-1]}", flush=True)


def _without_local_paths(text: str, agent: ReleasedAgent) -> str:
    for folder in (RUNTIME / "bin", agent.folder / "bin", agent.folder):
        text = text.replace(f"{folder}/", "")
    return text


def _page(runs: AgentRuns) -> str:
    agent, command = runs.entry.agent, f"wireproof {' '.join(runs.entry.words)}"
    heading = f"# {code(agent.package)} {agent.version}\n\n```text\n{command}\n```"
    return _without_local_paths(f"{heading}\n\n{markdown.render(runs.reports[-1])}", agent)


def _summary_row(runs: AgentRuns) -> list[str]:
    agent, last = runs.entry.agent, runs.reports[-1]
    statuses = [result.status for result in last.results]
    return [
        f"[{runs.entry.name}]({runs.entry.name}.md)",
        f"{code(agent.package)} {agent.version}",
        last.verdict.value,
        *(str(statuses.count(status)) for status in _CELLS),
        ", ".join(code(check.rpartition("/")[2]) for check in runs.unsteady_checks) or "none",
    ]


def _table(head: list[str], rows: Sequence[list[str]]) -> str:
    return "\n".join(map(table_row, [head, ["---"] * len(head), *rows])) + "\n"


def _matrix(all_runs: Sequence[AgentRuns], checks: Sequence[str]) -> str:
    def cell(runs: AgentRuns, check: str) -> str:
        return " / ".join(_CELLS[status] for status in runs.statuses(check))

    rows = [
        [code(check.rpartition("/")[2]), *(cell(runs, check) for runs in all_runs)]
        for check in checks
    ]
    return _table(["Rule", *(runs.entry.name for runs in all_runs)], rows)


def _section(protocol: int, all_runs: Sequence[AgentRuns]) -> str:
    def is_somewhere(status: Status, check: str) -> bool:
        return any(status in runs.statuses(check) for runs in all_runs)

    checks = sorted(result.id for result in all_runs[0].reports[-1].results)
    failed = [check for check in checks if is_somewhere(Status.FAIL, check)]
    warned = [check for check in checks if is_somewhere(Status.WARN, check) and check not in failed]
    others = [check for check in checks if check not in failed + warned]
    head = ["Agent", "Package", "Verdict", *(each.value for each in _CELLS), "Differs between runs"]
    parts = [f"## ACP v{protocol}\n", _table(head, [_summary_row(runs) for runs in all_runs])]
    parts += ["### Rules that an agent fails\n", _matrix(all_runs, failed)]
    parts += ["### Rules that only warn\n", _matrix(all_runs, warned)]
    parts += ["### Rules that no agent breaks\n", _matrix(all_runs, others)]
    return "\n".join(parts)


def _overview(all_runs: Sequence[AgentRuns]) -> str:
    sections = [
        _section(protocol, [runs for runs in all_runs if runs.entry.protocol == protocol])
        for protocol in (1, 2)
    ]
    return "\n".join([_OPENING, *sections])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep the runs that are already there")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(AGENTS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(AGENTS):
        parser.error(f"no agent is named {min(unknown)}; the agents are {', '.join(AGENTS)}")
    all_runs = []
    for entry in ENTRIES:
        is_named = entry.agent.name in (options.names or AGENTS)
        for out in entry.run_folders:
            if not out.is_dir() or (is_named and not options.keep):
                entry.agent.install()
                _judge(entry, out)
        all_runs.append(AgentRuns(entry, [load_report(out) for out in entry.run_folders]))
    for runs in all_runs:
        write_text(PAGES / f"{runs.entry.name}.md", _page(runs))
    write_text(PAGES / "README.md", _overview(all_runs))
    print(f"Read the trace of each failure, in {RUNS}, before you commit {PAGES}.")


if __name__ == "__main__":
    main()
