"""`${...}` in the text of params and of the configuration.

`${name}` is the value of that name, and `$${` is a plain `${`. Two forms keep large scenarios
short: `${x*300}` is that character 300 times, and `${#}` counts the copies of a repeated call.
"""

import re
from collections.abc import Callable, Mapping

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.pointers import leaves

COPY_NUMBER = "#"
_REFERENCE = re.compile(r"\$(\$?)\{([^{}]*)\}")
_REPETITION = re.compile(r"(.)\*([0-9]{1,6})", re.DOTALL)
_LONG_RUN = re.compile(r"([^{}$])\1{19,}")


def references(template: Json) -> list[str]:
    """The names whose values the template needs."""
    texts = (leaf for leaf in leaves(template) if isinstance(leaf, str) and "${" in leaf)
    names = [name for text in texts for escape, name in _REFERENCE.findall(text) if not escape]
    return [name for name in names if name != COPY_NUMBER and not _REPETITION.fullmatch(name)]


def map_texts(value: Json, change: Callable[[str], Json]) -> Json:
    if isinstance(value, dict):
        return {key: map_texts(member, change) for key, member in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def filled(template: Json, values: Mapping[str, Json], copy_number: int = 1) -> Json:
    """Put in the values. A text that is one whole reference takes the value's own type."""

    def value_of(match: re.Match[str]) -> Json:
        escape, name = match.groups()
        if escape:
            return match[0][1:]
        if repetition := _REPETITION.fullmatch(name):
            return repetition[1] * int(repetition[2])
        return copy_number if name == COPY_NUMBER else values[name]

    def fill(text: str) -> Json:
        if whole := _REFERENCE.fullmatch(text):
            return value_of(whole)
        return _REFERENCE.sub(lambda match: str(value_of(match)), text)

    return map_texts(template, fill)


def escaped(value: Json) -> Json:
    """The template that stands for just this value."""
    return map_texts(value, lambda text: text.replace("${", "$${"))


def with_short_runs(text: str) -> str:
    """The text, with each long run of one character written as `${x*300}`."""
    return _LONG_RUN.sub(lambda run: f"${{{run[1]}*{len(run[0])}}}", text)


def abbreviated(template: Json) -> Json:
    """A template of the same meaning, with short runs."""
    return map_texts(template, lambda text: text if "$" in text else with_short_runs(text))
