"""The reference, which works out the answers to generated inputs."""

import re


def slugify(text: str) -> str:
    if not (words := re.findall(r"[A-Za-z0-9]+", text)):
        raise ValueError("no letter or digit")
    return "-".join(words).lower()
