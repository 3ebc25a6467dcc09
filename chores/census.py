"""Prints the table of docs/suites/README.md: requirements and checks, by provenance."""

from collections import Counter
from collections.abc import Iterable

from wireproof.core.cases import Case
from wireproof.core.results import Provenance
from wireproof.engine.registry import Registry
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.settings import DEFAULT_SEED
from wireproof.engine.suite import Context, Suite, Sweep
from wireproof.writers.markdown_text import table_row


def _split(suite: Suite, cited: Iterable[str]) -> str:
    counts = Counter(suite.requirements[name].provenance for name in cited)
    return " / ".join(f"{counts[each]:,}" for each in Provenance) if counts else ""


def _row(suite: Suite) -> list[str]:
    fixtures, swept, properties = [], [], []
    for check in suite.checks(Context(DEFAULT_SEED)):
        if isinstance(check, Case):
            fixtures.append(check.requirement)
        elif isinstance(check, Sweep):
            swept += [check.requirement for _ in cases_of(check, Effort(DEFAULT_SEED))]
        else:
            properties.append(check.requirement)
    columns = (suite.requirements, fixtures, swept, properties)
    return [f"[`{suite.id}`]({suite.id}.md)", *(_split(suite, cited) for cited in columns)]


def census() -> str:
    head = ["Suite", "Requirements", "Fixtures", "Cases in sweeps", "Properties"]
    return "\n".join(map(table_row, [head, ["---"] * len(head), *map(_row, Registry())]))


if __name__ == "__main__":
    print(census())
