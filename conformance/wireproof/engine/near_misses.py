"""Inputs that are one slip away from a valid one, for the sweeps of the built-in suites.

`wireproof.engine.edges` tries every trap around a sample, which is too many for a suite that is
run on each commit. This keeps the few that tell one type of member from another, and adds what
shows a loose pattern: each part of an id, a digest or a time a little too short, too long or wrong.
"""

import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem

from wireproof.core.difference import replaced_at
from wireproof.core.jsonvalue import Json

_TRAPS = {
    "absent",
    "null",
    "true",
    "zero",
    "minus-one",
    "plus-a-half",
    "empty-text",
    "a-text",
    "trailing-newline",
    "upper-case",
    "empty-array",
    "empty-object",
    "unknown-member",
}
# A part is a run of lower-case hex digits, or any other single character.
_PART = re.compile(r"[0-9a-f]+|.", re.DOTALL)
# A UUID has nine parts and a time fifteen. Text with more has no structure, as in base64.
_MOST_PARTS = 20


def misspellings(text: str) -> list[str]:
    """The text with one part shortened, lengthened, changed, left out or repeated."""
    spans = [match.span() for match in _PART.finditer(text)]
    if len(spans) > _MOST_PARTS:
        spans = [spans[0], spans[-1]]
    found = []
    for start, end in spans:
        before, part, after = text[:start], text[start:end], text[end:]
        resized = [part[:-1], part + part[-1], "0" + part, ""]
        # A letter that is no hex digit, and two marks that lenient readers of a time let through.
        changed = [part[:-1] + character for character in "g, "]
        found += [before + other + after for other in resized + changed]
        if before and len(part) > 1:
            # Together with the separator in front of it.
            found += [before[:-1] + after, before + part + before[-1] + part + after]
    return [each for each in dict.fromkeys(found) if each != text]


def near_misses(sample: Json, spelt: tuple[str, ...] = ()) -> Iterator[tuple[str, Json]]:
    """Copies of the sample with one member changed, each after the path of that member.

    `spelt` names the members whose text has a fixed form, and is misspelt too.
    """
    # Imported late: it loads a schema validator, which only a sweep that runs should pay for.
    from wireproof.engine.edges import edges_of

    for edge in edges_of(sample, longest_text=0, longest_array=0, traps=_TRAPS):
        place = "/".join(map(str, edge.path))
        yield place, edge.value
        if edge.trap == "absent" and edge.path[-1] in spelt:
            for text in misspellings(reduce(getitem, edge.path, sample)):
                yield place, replaced_at(sample, edge.path, text)
