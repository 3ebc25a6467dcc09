"""A port with a fault that the three fixtures miss, and the property finds."""

import re


def slugify(text: str) -> str:
    if not (words := re.findall(r"\w+", text)):
        raise ValueError("nothing to join")
    return "-".join(words).lower()
