"""Canonical text is compared exactly. This only says which sort of token differs first."""

import re

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json, show

_TOKEN = re.compile(r'(?s)"(?:[^"\\]|\\.)*":?|[-+.\w]+|\s+|.')


def _number_form(token: str) -> str:
    if "e" in token:
        return "a number with a negative exponent" if "e-" in token else "a number with an exponent"
    if "." in token:
        return "a fraction"
    return "zero" if token == "0" else "a whole number"


def _fault(wanted: str, found: str, expected: list[str]) -> str:
    if found.isspace():
        return "whitespace"
    if wanted.endswith('":'):
        return "key order" if found in expected else "a key's escapes"
    if wanted.startswith('"'):
        return "a string's escapes"
    return _number_form(wanted) if wanted[-1].isdigit() else "structure"


def compare_canonical_text(_: list[Json], expected: Json, got: Json) -> Difference | None:
    if expected != got and isinstance(expected, str) and isinstance(got, str):
        tokens = _TOKEN.findall(expected)
        for wanted, found in zip(tokens, _TOKEN.findall(got), strict=False):
            if wanted != found:
                fault = _fault(wanted, found, tokens)
                message = f"{fault}: expected {show(wanted, 80)}, got {show(found, 80)}"
                return Difference("", message, fault)
    return first_difference(expected, got)
