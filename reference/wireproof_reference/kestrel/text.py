"""Text as JavaScript treats it, where Python's own methods would differ."""

import unicodedata

# str.strip() would keep U+FEFF, and also remove U+001C to U+001F and U+0085.
_WHITESPACE = (
    "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)

# The root locale puts these before digits and letters, in this order.
_MARKS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_MARK_RANKS = {mark: rank for rank, mark in enumerate(_MARKS)}


def trim(text: str) -> str:
    """`String.prototype.trim`."""
    return text.strip(_WHITESPACE)


def trim_end(text: str) -> str:
    """`String.prototype.trimEnd`."""
    return text.rstrip(_WHITESPACE)


def utf16_key(text: str) -> bytes:
    """Sorts as JavaScript's `<` does: by UTF-16 code unit."""
    return text.encode("utf-16-be", "surrogatepass")


def utf16_length(text: str) -> int:
    """What JavaScript calls the `length` of a string."""
    return len(utf16_key(text)) // 2


def collation_key(text: str) -> tuple[list[tuple[int, str]], list[str], list[bool]]:
    """Sorts as `localeCompare` does: by letters, then by accents, then lower case first.

    Exact for printable ASCII. Other letters sort by the code point of their lower-case base.
    """
    split = [unicodedata.normalize("NFD", char) for char in unicodedata.normalize("NFC", text)]
    return (
        [(_MARK_RANKS.get(char[0], len(_MARKS)), char[0].lower()) for char in split],
        [char[1:] for char in split],
        [char.isupper() for char in split],
    )
