"""Hides environment values and headers. Only text is replaced, so a message keeps its shape."""

import re

from wireproof.core.jsonvalue import Json

MASK = "***"
_HOLDERS = frozenset({"env", "headers"})
_HOLDER = re.compile(r'"(?:env|headers)"\s*:')
_TEXT_MEMBER = re.compile(r'("(?!name")[^"\\]{1,200}"\s*:\s*")(?:[^"\\]|\\.)*+')


def masked(value: Json, secret: bool = False) -> Json:
    """A copy without the values under any `env` or `headers`, be it a list of pairs or a map."""
    if type(value) is dict:
        is_pair = secret and "value" in value
        return {
            key: member if is_pair and key == "name" else masked(member, secret or key in _HOLDERS)
            for key, member in value.items()
        }
    if type(value) is list:
        return [masked(item, secret) for item in value]
    return MASK if secret and type(value) is str else value


def masked_text(text: str) -> str:
    """The same for a line that is no JSON, where only the look of it shows what is secret."""
    holder = _HOLDER.search(text)
    if holder is None:
        return text
    end = re.search(r"[\]}]\s*[\]}]|\[\s*\]|\Z", text[holder.end() :])
    assert end is not None
    stop = holder.end() + end.end()
    inside = _TEXT_MEMBER.sub(rf"\1{MASK}", text[holder.end() : stop])
    return text[: holder.end()] + inside + masked_text(text[stop:])
