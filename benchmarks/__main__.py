"""Prints a Markdown table of the groups named on the command line, or of all."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import acp_agent, cases, parity, planners, streams
from benchmarks.timing import Row

GROUPS: dict[str, Callable[[Path], Iterator[Row]]] = {
    # First, while this process is small: a child's peak memory starts from its parent's.
    "streams": streams.long_files,
    "reply": cases.one_large_reply,
    "check": streams.against_bare_parsing,
    "cases": cases.many_cases,
    "pytest": cases.against_pytest,
    "help": cases.start_up,
    "planners": planners.long_transcripts,
    "agent": acp_agent.released_agent,
    "parity": parity.reference_runtime,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - GROUPS.keys():
        sys.exit(f"unknown group {unknown.pop()}; known: {', '.join(GROUPS)}")
    print("| Work | Measured | Goal | Met |\n|---|---|---|---|")
    missed = 0
    for name in names or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            for row in GROUPS[name](Path(folder)):
                missed += not row.met
                print(
                    f"| {row.work} | {row.measured} | {row.goal} | {'yes' if row.met else 'no'} |",
                    flush=True,
                )
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
