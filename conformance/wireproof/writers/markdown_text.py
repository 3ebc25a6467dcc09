"""Text from a user or a target, made inert in GitHub's and GitLab's Markdown.

Backslashes would not do: those sites turn `@name`, `#12`, `:emoji:` and addresses into links after
parsing. Only code is left alone, so whatever is not a plain word goes into a code span.
"""

import re
from collections.abc import Iterable

from wireproof.core.jsonvalue import clip
from wireproof.core.text import printable

_CODE_CHARACTERS = 200
_PROSE_CHARACTERS = 900
_WORD = re.compile(r"(?:`([^`]+)`|(\S+?))([,.;]?)(?!\S)")
_PLAIN = re.compile(r"\(?(?:[^\W\d_]+(?:['-][^\W\d_]+)*|\d+(?:[.,]\d+)*)\)?[,.;:]?")
_LIST_MARKER = re.compile(r"\d+[.)]")


def _longer_fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    fence = _longer_fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text.strip() else ""


def code(text: str) -> str:
    return _span(clip(printable(text), _CODE_CHARACTERS))


def _inert_word(word: re.Match[str]) -> str:
    opens_list = word.start() == 0 and _LIST_MARKER.match(word[0])
    if _PLAIN.fullmatch(word[0]) and not opens_list:
        return word[0]
    quoted, bare, punctuation = word.groups()
    return _span(quoted or bare) + punctuation


def prose(text: str) -> str:
    return _WORD.sub(_inert_word, clip(printable(text), _PROSE_CHARACTERS).strip())


def block(lines: Iterable[str], most_characters: int) -> str:
    text = clip("\n".join(map(printable, lines)), most_characters)
    fence = _longer_fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def table_row(cells: Iterable[str]) -> str:
    """A bar ends a cell even inside code, and renderers differ on escaping it, so it is spelt."""
    return "| " + " | ".join(cell.replace("|", r"\x7c") for cell in cells) + " |"
