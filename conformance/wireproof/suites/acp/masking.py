"""Hides environment values and headers. Only text is replaced, so a message keeps its shape."""

import re

from wireproof.core.jsonvalue import Json

MASK = "***"
HOLDERS = frozenset({"env", "headers"})
_TEXT = r'"(?:[^"\\]|\\.)*+"?'
# A list or map of secrets, or the value of a pair that was spread over lines.
_SECRETS = re.compile(
    rf'"(?:env|headers)"\s*:\s*(?:\[(?:{_TEXT}|[^"\]])*+|\{{(?:{_TEXT}|[^"}}])*+)'
    rf'|^\s*"value"\s*:\s*{_TEXT}'
)
_TEXT_OR_MEMBER = re.compile(rf"({_TEXT})(\s*:\s*{_TEXT})?")


def masked(value: Json, secret: bool = False) -> Json:
    """A copy without the values under any `env` or `headers`, be it a list of pairs or a map."""
    if type(value) is dict:
        is_pair = secret and "value" in value
        return {
            key: member if is_pair and key == "name" else masked(member, secret or key in HOLDERS)
            for key, member in value.items()
        }
    if type(value) is list:
        return [masked(item, secret) for item in value]
    return MASK if secret and type(value) is str else value


def masked_text(text: str) -> str:
    """The same for a line that is no JSON, where only the look of it shows what is secret."""
    return _SECRETS.sub(lambda secrets: _TEXT_OR_MEMBER.sub(_masked_member, secrets[0]), text)


def _masked_member(match: re.Match[str]) -> str:
    key, value = match.groups()
    return match[0] if value is None or key == '"name"' else f'{key}:"{MASK}"'
