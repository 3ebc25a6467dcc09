"""The changes in a thread's workspace, and their feedback, review, validation and Git actions."""

from dataclasses import replace

from wireproof_reference.kestrel.errors import UncodedFault
from wireproof_reference.kestrel.names import operations_of
from wireproof_reference.kestrel.values import (
    IN_THREAD,
    MAX_SAFE,
    NAME,
    NOT_EMPTY,
    ORDINAL,
    whole_number,
)
from wireproof_reference.shapes import (
    OBJECT,
    TEXT,
    ListOf,
    OneOf,
    Record,
    Shape,
    Tagged,
    exactly_one,
)

# A candidate is one state of the changes. A command that names it cannot act on a later one.
_ON_CANDIDATE = IN_THREAD.plus({"candidateFingerprint": NAME})
_SOME_IDS = ListOf(NAME, (NOT_EMPTY,))

SCOPE = Tagged(
    "kind",
    {
        "unstaged": OBJECT,
        "staged": OBJECT,
        "uncommitted": OBJECT,
        "branch": Record({"baseRef": NAME}),
        "commit": Record({"commitSha": NAME}),
        "pull_request": Record({"number?": whole_number(1, MAX_SAFE)}),
        "latest_run": Record({"runId?": NAME}),
        "latest_turn": Record({"turnId?": NAME}),
        "promotion": Record({"promotionId": NAME}),
    },
)
_DIFF_OPTIONS = Record(
    {
        "contextLines?": whole_number(0, 100),
        "whitespace?": OneOf("show", "ignore_all", "ignore_eol"),
    }
)

_FILE = Record({"path": NAME})
_HUNK = Record({"path hunkId": NAME})
_MUTATION = Tagged(
    "operation",
    {
        "stage_file": _FILE,
        "unstage_file": _FILE,
        "revert_file": _FILE.plus({"confirmation": OneOf("revert_file")}),
        "stage_hunk": _HUNK,
        "unstage_hunk": _HUNK,
        "revert_hunk": _HUNK.plus({"confirmation": OneOf("revert_hunk")}),
    },
)

_ON_FINDING = _ON_CANDIDATE.plus({"reviewId findingId": NAME})
_FINDING_UPDATE = Tagged(
    "action",
    {
        "accept": _ON_FINDING,
        "dismiss": _ON_FINDING.plus({"reason": NAME}),
        "reopen": _ON_FINDING,
        "mark_fixed": _ON_FINDING,
    },
)

COMMANDS: dict[str, Shape] = {
    "workspace.changes.inspect": IN_THREAD.plus({"scope": SCOPE, "options?": _DIFF_OPTIONS}),
    "workspace.changes.mutate": IN_THREAD.plus(
        {
            "expectedFingerprint": NAME,
            "mutation": _MUTATION,
            "scope?": SCOPE,
            "options?": _DIFF_OPTIONS,
        }
    ),
    "workspace.feedback.add": _ON_CANDIDATE.plus(
        {"path body": NAME, "line": ORDINAL, "side": OneOf("LEFT", "RIGHT")}
    ),
    "workspace.feedback.list": IN_THREAD,
    "workspace.feedback.remove": _ON_CANDIDATE.plus({"commentId": NAME}),
    "workspace.feedback.submit": _ON_CANDIDATE.plus({"commentIds": _SOME_IDS}),
    "workspace.review.run": IN_THREAD.plus(
        {
            "scope": SCOPE,
            "mode?": OneOf("current_thread", "detached_thread"),
            "reviewerProfileId? reviewerModel?": NAME,
        }
    ),
    "workspace.review.list": IN_THREAD,
    "workspace.review.update": _FINDING_UPDATE,
    "workspace.review.submit": _ON_CANDIDATE.plus(
        {
            "reviewId": NAME,
            "findingIds": ListOf(TEXT),
            "request": OneOf("address", "more_evidence", "verify"),
        }
    ),
    "workspace.validation.inspect": IN_THREAD,
    "workspace.validation.run": _ON_CANDIDATE.plus(
        {"actionId? suiteId?": NAME},
        replace(exactly_one("actionId", "suiteId"), error=UncodedFault),
    ),
    "workspace.validation.cancel": IN_THREAD.plus({"resultId": NAME}),
    "workspace.validation.submit": IN_THREAD.plus({"resultIds": _SOME_IDS}),
    "workspace.git.inspect": IN_THREAD,
    "workspace.git.action": _ON_CANDIDATE.plus({"action": OBJECT, "expectedHeadSha?": NAME}),
}

# Each event has a snapshot, the operation that it answers, and these members.
_FURTHER_MEMBERS: dict[str, dict[str, Shape]] = {
    "workspace.changes": {
        "previousFingerprint?": NAME,
        "mutationOperation?": OneOf(*_MUTATION.variants),
    },
    "workspace.feedback": {"submissionRunId?": NAME},
    "workspace.review": {"runId?": NAME},
    "workspace.validation": {"runId?": NAME},
    "workspace.git": {},
}
EVENTS: dict[str, Shape] = {
    name: IN_THREAD.plus({"operation": OneOf(*operations_of(name)), "snapshot": OBJECT, **members})
    for name, members in _FURTHER_MEMBERS.items()
}
