"""Puts placeholders where a value holds generated ids and times, so that two runs can be compared.

An id becomes `${id:N}`, numbered as it first appears, so two runs are equal only if they repeat the
same ids in the same places. Objects are read in key order, so that the numbers do not depend on how
a target orders its members. What the caller itself sent is never masked: an echo must match.

A time becomes a placeholder for its form. Its value is kept aside, in the order in which the times
were met, so that `proofs/times.py` can compare what they mean.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, lru_cache

from wireproof.core import fresh_values
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.parity.data.pointers import leaves

# The only form of time that the first release knew. Its fixtures hold any other form as plain text.
STRICT_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)"
TIME_PLACEHOLDER = re.compile(r"(?<!\$)\$\{time(?::\w+)?\}")
_TIME_MEMBER = re.compile(r"(?:At|_at|[Tt]imestamp)(?:Ms|_ms)?$")
_ZONE = re.compile(r"(?:Z|[+-]\d\d:?\d\d)$")
# A clock may tick far less often than its digits suggest: 64 times a second on Windows.
FINEST_TICK = 0.02


@dataclass(frozen=True, slots=True)
class SeenTime:
    """`seconds` counts from 1970, and is None for a date that does not exist.

    `precision` is the unit of the last digit that was written. `tick` is how long one must wait to
    be sure that the clock behind it shows a later time.
    """

    text: str
    seconds: float | None
    precision: float
    tick: float


@lru_cache(maxsize=4096)
def read_time(text: str) -> SeenTime:
    """A time with no zone is read as UTC, which is harmless as long as both sides lack it."""
    try:
        moment = datetime.fromisoformat(text)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        seconds = None
    clock = _ZONE.sub("", text[len("2000-01-01T") :])
    if clock.count(":") == 1:
        return SeenTime(text, seconds, 60, 60)
    fraction = clock.partition(".")[2]
    # A database that keeps whole seconds is often printed with ".000".
    tick = FINEST_TICK if fraction.strip("0") else 1
    return SeenTime(text, seconds, 10 ** -min(len(fraction), 6), tick)


def _read_epoch(number: float) -> tuple[str, SeenTime] | None:
    for placeholder, years, unit in (
        ("${time:s}", fresh_values.EPOCH_SECONDS, 1),
        ("${time:ms}", fresh_values.EPOCH_MILLISECONDS, 0.001),
    ):
        if years.start <= number < years.stop:
            seconds = number * unit
            precision = unit if isinstance(number, int) else 1e-6
            tick = FINEST_TICK if seconds % 1 else 1
            return placeholder, SeenTime(str(number), seconds, precision, tick)
    return None


@dataclass(frozen=True)
class FreshForms:
    """How a target's generated values are known, besides UUIDs and the usual forms of time."""

    id_patterns: tuple[str, ...] = ()
    id_members: frozenset[str] = frozenset()
    time_members: frozenset[str] = frozenset()
    time_pattern: str = fresh_values.TIME


@cache
def _fresh_text(forms: FreshForms) -> re.Pattern[str]:
    ids = "|".join(f"(?:{pattern})" for pattern in (*forms.id_patterns, fresh_values.UUID))
    return re.compile(f"(?P<time>{forms.time_pattern})|{ids}")


class Masker:
    """Masks the values of one run. `things` may grow while it is in use.

    `variables` are the values that the configuration took from the environment. Each becomes
    `${env:NAME}`, so that a fixture replays wherever the variable has another value.
    """

    def __init__(
        self,
        forms: FreshForms,
        variables: Mapping[str, str],
        sent: Iterable[Json] = (),
        things: Mapping[str, Json] | None = None,
    ) -> None:
        self._forms, self._fresh = forms, _fresh_text(forms)
        self._variables = sorted(variables.items(), key=lambda pair: -len(pair[1]))
        self._things = {} if things is None else things
        self._sent = set(leaves(list(sent)))
        self._names: dict[Json, str] = {}
        self._count = 0
        self._times: list[SeenTime] = []
        # Most of a state comes again after every call, so each text is masked only once.
        self._plain: set[str] = set()
        self._masked: dict[str, tuple[str, list[SeenTime]]] = {}

    def mask(self, value: Json) -> Json:
        return self.mask_with_times(value)[0]

    def mask_with_times(self, value: Json) -> tuple[Json, list[SeenTime]]:
        """The masked value, and the time behind each of its placeholders in order."""
        self._times = []
        return self._mask(value, "", naming=True), self._times

    def sort_key(self, value: Json) -> tuple[str, list[str], str]:
        """Orders the items of an unordered array alike in every run.

        Ids that have not been seen yet count as equal. Ties go by the things that an item holds,
        and then by its times, which keeps like items in the order in which they were made.
        """
        found = list(leaves(value))
        names = [name for name, thing in self._things.items() if thing in found]
        times = [each for each in found if isinstance(each, str) and self._is_time(each)]
        return self._shape(value), names, " ".join(sorted(times))

    def _is_time(self, text: str) -> bool:
        match = self._fresh.fullmatch(text)
        return bool(match and match["time"])

    def _shape(self, value: Json) -> str:
        return dump_json(self._mask(value, "", naming=False))

    def _id(self, value: Json, naming: bool) -> str:
        if value not in self._names:
            if not naming:
                return "${id}"
            things = (f"${{{name}}}" for name, thing in self._things.items() if thing == value)
            name = next((each for each in things if each not in self._names.values()), "")
            if not name:
                self._count += 1
                name = f"${{id:{self._count}}}"
            self._names[value] = name
        return self._names[value]

    def _text(self, text: str, naming: bool) -> str:
        if text in self._plain:
            return text
        masked, times = self._masked.get(text) or self._mask_text(text, naming)
        if masked == text:
            self._plain.add(text)
        elif naming:
            self._masked[text] = masked, times
            self._times += times
        return masked

    def _mask_text(self, text: str, naming: bool) -> tuple[str, list[SeenTime]]:
        times = []

        def placeholder(match: re.Match[str]) -> str:
            if match[0] in self._sent:
                return match[0]
            if not match["time"]:
                return self._id(match[0], naming)
            times.append(read_time(match[0]))
            return "${time}" if _ZONE.search(match[0]) else "${time:local}"

        text = text.replace("${", "$${")
        for name, value in self._variables:
            text = text.replace(value, f"${{env:{name}}}")
        return self._fresh.sub(placeholder, text), times

    def _number(self, number: float, member: str, naming: bool) -> Json:
        names_a_time = member in self._forms.time_members or _TIME_MEMBER.search(member)
        if not names_a_time or number in self._sent or not (epoch := _read_epoch(number)):
            return number
        if naming:
            self._times.append(epoch[1])
        return epoch[0]

    def _mask(self, value: Json, member: str, naming: bool) -> Json:
        kind = type(value)
        if kind is dict:
            return self._object(value, naming)
        if kind is list:
            return [self._mask(item, member, naming) for item in value]
        may_be_an_id = kind is int or (kind is str and value not in self._sent)
        if may_be_an_id and member in self._forms.id_members:
            return self._id(value, naming)
        if kind is str:
            return self._text(value, naming)
        return self._number(value, member, naming) if kind in (int, float) else value

    def _object(self, value: dict[str, Json], naming: bool) -> dict[str, Json]:
        if self._plain.issuperset(value):
            return {key: self._mask(value[key], key, naming) for key in sorted(value)}

        def order(key: str) -> tuple[str, str]:
            blank = self._text(key, naming=False)
            return blank, "" if blank == key else self._shape(value[key])

        masked: dict[str, Json] = {}
        for key in sorted(value, key=order):
            name = self._text(key, naming)
            while name in masked:
                name += "'"
            masked[name] = self._mask(value[key], key, naming)
        return masked
