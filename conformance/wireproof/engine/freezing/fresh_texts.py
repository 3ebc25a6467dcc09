"""Splits texts that differ from call to call into what stays and what changes.

    ["/orders/a81f/items", "/orders/77c0/items"]  ->  ["/orders/", ("a81f", "77c0"), "/items"]

The words that all the texts start and end with are taken off. What is left is cut at a landmark
that each has: a UUID, a time, a value that is known from elsewhere in the answer, a space or a
word. Punctuation alone is no landmark, since a random id may hold a hyphen anywhere.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import TypeAlias

from wireproof.core.fresh_values import TIME, UUID

Varying: TypeAlias = tuple[str, ...]
"""What one part of a text was in each answer."""

TIME_OF_DAY = r"\d\d:\d\d:\d\d(?:\.\d+)?"
DATE = r"\d{4}-\d\d-\d\d"
_WORD = re.compile(rf"(?s){UUID}|{TIME}|{DATE}|{TIME_OF_DAY}|\d+\.\d+(?!\w)|[A-Za-z0-9]+|.")
_LANDMARK_WORD = re.compile(r"\s|\W\w{3,}\W")
# A text with more changing parts than this is taken to change as a whole.
_DEPTH = 12


def _shared_length(rows: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*rows, strict=False))))


def _landmark_patterns(texts: Varying, known: Collection[Varying]) -> Iterator[list[str]]:
    """For each landmark that is worth a try, the pattern that finds it in each text."""
    for values in sorted(known, key=lambda values: (-len(values[0]), values)):
        if values != texts and all(value in t for value, t in zip(values, texts, strict=True)):
            yield [rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])" for value in values]
    for pattern in (UUID, TIME, *map(re.escape, dict.fromkeys(_LANDMARK_WORD.findall(texts[0])))):
        yield [pattern] * len(texts)


def _cut(texts: Varying, known: Collection[Varying]) -> list[Varying]:
    """What comes before the first landmark, the landmark, and the rest; or nothing."""
    for patterns in _landmark_patterns(texts, known):
        hits = [hit for hit in map(re.search, patterns, texts) if hit]
        if len(hits) == len(texts):
            rows = [(h.string[: h.start()], h[0], h.string[h.end() :]) for h in hits]
            parts = list(zip(*rows, strict=True))
            if parts[1] == texts:
                return []
            if all(all(part) or not any(part) for part in parts):
                return parts
    return []


def split_texts(
    texts: Varying, known: Collection[Varying] = (), depth: int = 0
) -> list[str | Varying]:
    """The parts in order: a text where all agree, and the different texts where they do not."""
    if len(set(texts)) == 1:
        return [texts[0]] if texts[0] else []
    rows = [_WORD.findall(text) for text in texts]
    start = _shared_length(rows)
    end = _shared_length([row[start:][::-1] for row in rows])
    middle = tuple("".join(row[start : len(row) - end]) for row in rows)
    inner: list[str | Varying] = [middle]
    if depth < _DEPTH and (parts := _cut(middle, known)):
        inner = [each for part in parts for each in split_texts(part, known, depth + 1)]
    before, after = "".join(rows[0][:start]), "".join(rows[0][len(rows[0]) - end :])
    return [part for part in (before, *inner, after) if part]
