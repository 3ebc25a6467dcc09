"""What a fresh value must be, where an answer cannot be written down: a UUID, a time near now."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from enum import StrEnum

from wireproof.core.fresh_values import TIME, UUID
from wireproof.core.jsonvalue import Json, type_name
from wireproof.core.table import Table

# Twice the usual reply time-out, so that a loaded machine does not fail a right answer.
WITHIN_SECONDS = 20.0
DAY_SECONDS = 86_400
EPOCH_UNITS = {
    "seconds": 1,
    "fractional-seconds": 1,
    "milliseconds": 10**3,
    "microseconds": 10**6,
    "nanoseconds": 10**9,
}
DATE_FORMS = {"YYYY-MM-DD": r"\d{4}-\d\d-\d\d", "YYYYMMDD": r"\d{8}"}
# A target is run in this zone if its reference answers alike there, so that local time which is
# passed off as UTC shows. Few real offsets in an answer are 5 hours and 45 minutes.
TRIAL_ZONE = "Asia/Kathmandu"
_TRIAL_ZONE_SECONDS = 20_700
ANY_FRACTION = "[.f]"
_TIME_FORM = r"YYYY-MM-DD[T ]hh:mm(:ss(\.f+|\[\.f\])?)?(Z|\+hh:?mm)?"


class MatcherKind(StrEnum):
    UUID = "uuid"
    ID = "id"
    TIME = "time"
    DATE = "date"
    TEXT = "text"
    NUMBER = "number"
    ANY = "any"


# For each kind, its keys beside `kind` and `pattern`, and what its `form` may be.
_KEYS = {
    MatcherKind.UUID: ("form", "version"),
    MatcherKind.ID: ("form", "usually"),
    MatcherKind.TIME: ("form", "offsetSeconds", "withinSeconds"),
    MatcherKind.DATE: ("form", "offsetSeconds"),
}
_FORMS = {
    MatcherKind.UUID: ("lower-case|upper-case", "lower-case or upper-case"),
    MatcherKind.ID: ("text|number", "text or number"),
    MatcherKind.TIME: (
        "|".join([*EPOCH_UNITS, _TIME_FORM]),
        f"like YYYY-MM-DDThh:mm:ss.fffZ, or one of {', '.join(EPOCH_UNITS)}",
    ),
    MatcherKind.DATE: ("|".join(DATE_FORMS), " or ".join(DATE_FORMS)),
}


def form_of_time(text: str) -> str:
    """How a time is written, such as YYYY-MM-DDThh:mm:ss.fffZ."""
    rest = re.sub(r"^:\d\d", ":ss", text[16:])
    rest = re.sub(r"[+-]\d\d(:?)\d\d$", r"+hh\1mm", rest)
    return f"YYYY-MM-DD{text[10]}hh:mm" + re.sub(r"\d", "f", rest)


def without_fraction(form: str) -> str:
    """The form that allows any number of digits after the seconds, or none."""
    return re.sub(r":ss(\.f+)?", f":ss{ANY_FRACTION}", form)


def instants(text: str) -> list[float]:
    """The seconds since 1970 that a time may mean: one with no zone is in UTC, or local."""
    try:
        moment = datetime.fromisoformat(text)
        return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), moment.timestamp()]
    except (ValueError, OverflowError, OSError):
        return []


@dataclass(frozen=True, slots=True)
class Matcher:
    """docs/freeze.md describes each member. `usually` is a pattern that only warns."""

    kind: MatcherKind
    form: str = ""
    version: int = 0
    offset_seconds: float = 0
    within_seconds: float = WITHIN_SECONDS
    pattern: str = ""
    usually: str = ""

    @property
    def is_id(self) -> bool:
        """Whether each call must give another value."""
        return self.kind in (MatcherKind.UUID, MatcherKind.ID)

    @property
    def is_number(self) -> bool:
        return self.kind is MatcherKind.NUMBER or self.form in ("number", *EPOCH_UNITS)

    @property
    def expression(self) -> str:
        """A regular expression with no group, which finds the value inside a longer text."""
        if self.is_number:
            return r"-?\d+(?:\.\d+)?"
        if self.kind is MatcherKind.DATE:
            return DATE_FORMS[self.form or "YYYY-MM-DD"]
        known = {MatcherKind.UUID: UUID, MatcherKind.TIME: TIME, MatcherKind.ID: r"\S+?"}
        return known.get(self.kind, "(?s:.*?)")

    def clock_readings(self, value: Json) -> list[float]:
        """What the target's clock showed, if this time is right."""
        if self.is_number:
            return [value / EPOCH_UNITS[self.form] - self.offset_seconds]
        return [instant - self.offset_seconds for instant in instants(value)]

    def _time_faults(self, value: Json, now: float) -> Iterator[str]:
        if self.is_number:
            if abs(value) > 10**30:
                yield f"a number of {self.form} since 1970"
            if value % 1 and self.form != "fractional-seconds":
                yield f"a whole number of {self.form} since 1970"
        elif not self.form:
            if not re.search(r"(Z|[+-]\d\d:?\d\d)$", value[16:]):
                yield "a time with a zone"
        elif self.form not in (form := form_of_time(value), without_fraction(form)):
            yield f"a time written as {self.form}"
        errors = [reading - now for reading in self.clock_readings(value)]
        if not any(abs(error) <= self.within_seconds for error in errors):
            if any(abs(abs(e) - _TRIAL_ZONE_SECONDS) <= self.within_seconds for e in errors):
                yield f"a time that is right in any time zone (the target ran in {TRIAL_ZONE})"
            unit = f", in {self.form} since 1970" if self.is_number else ""
            yield f"a time {_from_now(self.offset_seconds)}{unit}"

    def _faults(self, value: Json, now: float) -> Iterator[str]:
        if self.kind is MatcherKind.ANY:
            return
        if self.is_number:
            if type_name(value) != "number":
                yield "a number"
        elif not isinstance(value, str) or not re.fullmatch(self.expression, value, re.ASCII):
            yield {"uuid": "a UUID", "id": "an id"}.get(self.kind, f"a {self.kind}")
        if self.pattern and not re.fullmatch(self.pattern, str(value)):
            yield f"a match of {self.pattern}"
        if self.kind is MatcherKind.UUID:
            if self.version and (value[14] != str(self.version) or value[19] not in "89abAB"):
                yield f"a UUID of version {self.version}"
            if self.form and value != (value.lower() if self.form[0] == "l" else value.upper()):
                yield f"a UUID in {self.form.replace('-', ' ')}"
        elif self.kind is MatcherKind.TIME:
            yield from self._time_faults(value, now)
        elif self.kind is MatcherKind.DATE and not _is_date_near(value, now + self.offset_seconds):
            yield f"the date of a time {_from_now(self.offset_seconds)}"

    def fault(self, value: Json, now: float) -> str:
        """What the value should have been, such as "a UUID"; nothing if it matches."""
        return next(self._faults(value, now), "")


def _from_now(seconds: float) -> str:
    if not seconds:
        return "near now"
    return f"{abs(seconds):,} s {'after' if seconds > 0 else 'before'} now"


def _is_date_near(text: str, instant: float) -> bool:
    """Whether it is that date somewhere on Earth, where zones lie up to 14 hours from UTC."""
    try:
        noon = ((date.fromisoformat(text) - date(1970, 1, 1)).days + 0.5) * DAY_SECONDS
    except ValueError:
        return False
    return abs(noon - instant) <= (12 + 14) * 3600


def matcher_from_json(written: Json, place: str) -> Matcher:
    table = Table({"kind": written} if isinstance(written, str) else written, place)
    kind = table.need("kind").choice("kind", MatcherKind.ANY)
    table.allow(["kind", "pattern", *_KEYS.get(kind, ())])
    if (form := table.text("form")) and not re.fullmatch(_FORMS[kind][0], form):
        raise table.error(f"'form' must be {_FORMS[kind][1]}, got {form!r}")
    for key in ("pattern", "usually"):
        try:
            re.compile(table.text(key))
        except re.error as error:
            raise table.error(f"{key!r} is no regular expression: {error}") from None
    offset = table.members.get("offsetSeconds", 0)
    if type(offset) not in (int, float) or not abs(offset) < 10**15:
        raise table.error("'offsetSeconds' must be a number of seconds")
    return Matcher(
        kind,
        form,
        table.integer("version"),
        offset,
        table.seconds("withinSeconds", WITHIN_SECONDS),
        table.text("pattern"),
        table.text("usually"),
    )


def matcher_to_json(matcher: Matcher) -> Json:
    members = {
        "form": matcher.form,
        "version": matcher.version,
        "offsetSeconds": matcher.offset_seconds,
        "pattern": matcher.pattern,
        "usually": matcher.usually,
    }
    if matcher.within_seconds != WITHIN_SECONDS:
        members["withinSeconds"] = matcher.within_seconds
    given = {key: value for key, value in members.items() if value}
    return {"kind": matcher.kind.value, **given} if given else matcher.kind.value
