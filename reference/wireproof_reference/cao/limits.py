"""How large a plan may be. These limits are this library's own, not the protocol's."""

from wireproof_reference.cao.errors import PlanLimitError

# Real subagents nest a few deep. At this depth a plan still fits Python's stack as JSON.
MAX_DEPTH = 100

# Calls that share an id share their children in memory, but every reader walks each copy.
MAX_REPEATS = 100_000


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise PlanLimitError(f"subagents nest deeper than the limit of {MAX_DEPTH} levels")


def check_repeats(shown: int, entries: int) -> None:
    if shown - entries > MAX_REPEATS:
        raise PlanLimitError(
            f"calls that share an id make the tree of {entries:,} entries grow"
            f" by more than the limit of {MAX_REPEATS:,} repeated rows"
        )
