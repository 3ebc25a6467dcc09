"""A task's state, and what its attempts used."""

from collections.abc import Mapping

from wireproof_reference.cao.javascript import Json

_SUMMED = (
    *("costUsd", "durationMs", "numTurns", "inputTokens", "outputTokens"),
    *("cacheReadTokens", "cacheCreationTokens", "compactions", "toolMs"),
)


def is_terminal_task_state(state: str) -> bool:
    return state in ("success", "failed", "blocked", "skipped", "cancelled")


def is_active_task_state(state: str) -> bool:
    return state in ("running", "waiting")


def add_usage(*parts: Mapping[str, Json] | None) -> dict[str, Json]:
    """Counters are summed; of any other key the last value stands."""
    total: dict[str, Json] = {}
    for part in filter(None, parts):
        for key, value in part.items():
            total[key] = total.get(key, 0) + value if key in _SUMMED else value
    return total
