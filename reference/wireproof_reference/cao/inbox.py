"""Which request files a run picks up, and which of those it sets aside."""

import re
from collections.abc import Iterable

from wireproof_reference.cao.errors import CaoError
from wireproof_reference.cao.javascript import Json, parse_json
from wireproof_reference.cao.paths import safe_segment
from wireproof_reference.cao.versions import read_document

# The last two came with release 0.3.0.
REQUEST_KINDS = (
    *("stop", "kill", "approve", "reject", "answer", "restart", "edit", "prompt"),
    *("pause", "resume"),
)
_LONGEST_ID = 128
_SYNC_CONFLICT = re.compile(r"(?i)-desktop-|\.sync-conflict-| \(.*conflicted copy.*\)\.json$")


def readable_names(names: Iterable[str]) -> list[str]:
    """The files of an inbox or registry folder that a reader takes, in the order that it does."""
    return sorted(n for n in names if n.endswith(".json") and not _SYNC_CONFLICT.search(n))


def admit_request(text: str) -> dict[str, Json]:
    """The request in this file. A refusal means that the file goes to the rejected folder."""
    request = read_document("request", parse_json(text))
    if not isinstance(request, dict):
        raise CaoError("a request is an object")
    if len(safe_segment(request.get("id", ""))) > _LONGEST_ID:
        raise CaoError(f"the id is longer than {_LONGEST_ID} characters")
    if request.get("kind") not in REQUEST_KINDS:
        raise CaoError(f"unknown request kind {request.get('kind')!r}")
    return request
