"""`${name}` in params, and the placeholders that stand for a target's ids and times.

An id becomes `${id:N}`, numbered as it first appears, so two plays are equal only if they repeat
the same ids in the same places. Objects are read in key order, so that the numbers do not depend
on how a target orders its members. What the caller itself sent is never masked: an echo must match.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.parity.pointers import leaves

_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)"
_TIME_MEMBER = re.compile(r"(?:At|_at|[Tt]imestamp)(?:Ms|_ms)?$")
# The years 2001 to 2286, in each unit.
_EPOCHS = {"${time:s}": (10**9, 10**10), "${time:ms}": (10**12, 10**13)}


def references(template: Json) -> list[str]:
    texts = (leaf for leaf in leaves(template) if isinstance(leaf, str))
    return [name for text in texts for escape, name in _REFERENCE.findall(text) if not escape]


def filled(template: Json, values: Mapping[str, Json]) -> Json:
    """Put in the values. A text that is one whole reference takes the value's own type."""
    if isinstance(template, dict):
        return {key: filled(member, values) for key, member in template.items()}
    if isinstance(template, list):
        return [filled(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if (whole := _REFERENCE.fullmatch(template)) and not whole[1]:
        return values[whole[2]]
    return _REFERENCE.sub(lambda m: m[0][1:] if m[1] else str(values[m[2]]), template)


@dataclass(frozen=True)
class Secrets:
    """Values from the environment, by variable name. They reach no report and no fixture."""

    values: Mapping[str, str]

    def hide(self, text: str) -> str:
        for name, value in sorted(self.values.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(value, f"${{env:{name}}}")
        return text


@dataclass(frozen=True)
class IdForms:
    """How the target's generated ids are known, besides being UUIDs."""

    patterns: tuple[str, ...] = ()
    members: frozenset[str] = frozenset()


class Masker:
    """Masks the values of one play. `things` may grow while it is in use."""

    def __init__(
        self, forms: IdForms, secrets: Secrets, sent: Iterable[Json], things: Mapping[str, Json]
    ) -> None:
        ids = "|".join(f"(?:{pattern})" for pattern in (*forms.patterns, _UUID))
        self._volatile = re.compile(f"(?P<time>{_TIME})|{ids}")
        self._members, self._secrets, self._things = forms.members, secrets, things
        self._sent = set(leaves(list(sent)))
        self._names: dict[Json, str] = {}
        self._count = 0
        # Most of a state is keys and words that come again after every call.
        self._plain: set[str] = set()

    def _id(self, value: Json, naming: bool) -> str:
        if value not in self._names:
            if not naming:
                return "${id}"
            things = (f"${{{name}}}" for name, thing in self._things.items() if thing == value)
            name = next((each for each in things if each not in self._names.values()), "")
            self._count += not name
            self._names[value] = name or f"${{id:{self._count}}}"
        return self._names[value]

    def _text(self, text: str, naming: bool) -> str:
        if text in self._plain:
            return text

        def placeholder(match: re.Match[str]) -> str:
            if match[0] in self._sent:
                return match[0]
            return "${time}" if match["time"] else self._id(match[0], naming)

        masked = self._volatile.sub(placeholder, self._secrets.hide(text.replace("${", "$${")))
        if masked == text:
            self._plain.add(text)
        return masked

    def shape(self, value: Json) -> str:
        """A sort key in which ids that have not been seen yet are all alike."""
        return dump_json(self._mask(value, "", naming=False))

    def mask(self, value: Json) -> Json:
        return self._mask(value, "", naming=True)

    def _mask(self, value: Json, member: str, naming: bool) -> Json:
        kind = type(value)
        if kind is dict:
            return self._object(value, naming)
        if kind is list:
            return [self._mask(item, member, naming) for item in value]
        if member in self._members and (kind is int or (kind is str and value not in self._sent)):
            return self._id(value, naming)
        if kind is str:
            return self._text(value, naming)
        if kind in (int, float) and _TIME_MEMBER.search(member) and value not in self._sent:
            return next((k for k, (low, high) in _EPOCHS.items() if low <= value < high), value)
        return value

    def _object(self, value: dict[str, Json], naming: bool) -> dict[str, Json]:
        def order(key: str) -> tuple[str, str]:
            blank = self._text(key, naming=False)
            return blank, "" if blank == key else self.shape(value[key])

        masked: dict[str, Json] = {}
        for key in sorted(value, key=None if self._plain.issuperset(value) else order):
            name = self._text(key, naming)
            while name in masked:
                name += "'"
            masked[name] = self._mask(value[key], key, naming)
        return masked
