"""The comparison for an answer that may have members beyond the expected ones, at any depth."""

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json


def _without_extra_members(expected: Json, got: Json) -> Json:
    if isinstance(expected, dict) and isinstance(got, dict):
        shared = (key for key in expected if key in got)
        return {key: _without_extra_members(expected[key], got[key]) for key in shared}
    if isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        return list(map(_without_extra_members, expected, got))
    return got


def allow_extra_members(_: list[Json], expected: Json, got: Json) -> Difference | None:
    """Objects may have further members, inside arrays too. An array may not have further items."""
    return first_difference(expected, _without_extra_members(expected, got))
