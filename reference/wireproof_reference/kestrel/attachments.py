"""The files that go with a turn or an operator's message. Execution contract v4 is stricter."""

from wireproof_reference.kestrel.names import Execution
from wireproof_reference.kestrel.values import COUNT, NAME, SHA_256, whole_number
from wireproof_reference.shapes import FLAG, TEXT, JsonObject, ListOf, OneOf, Record, Rule

_MEBIBYTE = 2**20
_MOST_ATTACHMENTS = 20
_MOST_BYTES_EACH = 100 * _MEBIBYTE
_MOST_BYTES_IN_ALL = 500 * _MEBIBYTE

_FILE = Record({"filename mimeType threadId? createdAt?": NAME, "data? text?": TEXT})
_V3 = _FILE.plus({"attachmentId sha256": NAME, "sizeBytes": COUNT, "kind": OneOf("image", "text")})
_V4 = _FILE.plus(
    {
        "fileId? attachmentId? path? sourceUrl? sourceUrlExpiresAt? metadataOnlyReason?": NAME,
        "sha256": SHA_256,
        "sizeBytes": whole_number(0, _MOST_BYTES_EACH),
        "kind": OneOf("image", "text", "file"),
        "representationStatus": OneOf(
            "native_image", "extracted_text", "staged_file", "metadata_only"
        ),
        "textTruncated?": FLAG,
    },
    Rule("", "must have fileId or attachmentId", lambda it: "fileId" in it or "attachmentId" in it),
)


def _are_distinct(attachments: list[JsonObject]) -> bool:
    identities = {each.get("fileId") or each["attachmentId"] for each in attachments}
    return len(identities) == len(attachments)


_V4_RULES = (
    Rule(
        "",
        f"must hold at most {_MOST_ATTACHMENTS} attachments",
        lambda attachments: len(attachments) <= _MOST_ATTACHMENTS,
    ),
    Rule(
        "",
        f"must add up to at most {_MOST_BYTES_IN_ALL} bytes",
        lambda attachments: sum(each["sizeBytes"] for each in attachments) <= _MOST_BYTES_IN_ALL,
    ),
    Rule("", "must each have their own fileId, or else their own attachmentId", _are_distinct),
)

ATTACHMENTS = {Execution.V3: ListOf(_V3), Execution.V4: ListOf(_V4, _V4_RULES)}
