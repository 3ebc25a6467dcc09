"""The calls of sweeps over payload rules that no change to a single member can show."""

from collections.abc import Callable
from itertools import product

from wireproof.core.jsonvalue import Json
from wireproof.suites.kestrel import wire
from wireproof.suites.kestrel.wire import THREAD, Calls, mixes

_MEBIBYTE = 2**20
_CANDIDATE = {**THREAD, "candidateFingerprint": "c"}
_PROFILE_CHOICES: dict[str, list[Json]] = {"profile": [wire.PROFILE], "profileId": ["p"]}
_ENVELOPES = list(mixes(metadata=[{"profile": wire.PROFILE}]))


def job_profiles() -> Calls:
    choices = list(mixes(**_PROFILE_CHOICES))
    for outer, inner, envelope in product(choices, choices, _ENVELOPES):
        payload = {**outer, "input": {"version": "job_input_v1", "turn": wire.TURN, **inner}}
        about = " ".join([*outer, *(f"input.{name}" for name in inner), *envelope])
        yield about, [wire.command("job.run", payload) | envelope]


def mcp_profiles() -> Calls:
    for name in ("mcp.status", "mcp.refresh"):
        for payload, envelope in product(mixes(**_PROFILE_CHOICES), _ENVELOPES):
            yield " ".join([name, *payload, *envelope]), [wire.command(name, payload) | envelope]


def app_names() -> Calls:
    settings = {
        "kestrelOneAppApprovalModes": "ask",
        "kestrelOneAppApprovalPolicies": {"environment": "deny", "minimum": "ask"},
    }
    for (name, setting), app in product(settings.items(), ["", " \ufeff", " a ", "\x85", "a/b"]):
        profile = {**wire.PROFILE, name: {"first": setting, app: setting}}
        yield f"{name} {app!a}", [wire.command("mcp.status", {"profile": profile})]


def job_results() -> Calls:
    """The job's own status is tied to neither the event's name, an error nor the run's status."""
    error = {"code": "E", "message": "m"}
    for name in ("job.completed", "job.failed"):
        for status, result in wire.results_of_every_status():
            yield status, [wire.job_ending(name, result=result)]
        for output in mixes(status=["COMPLETED", "FAILED", "WAITING"], error=[error]):
            yield "the job's status", [wire.job_ending(name, **output)]


def diff_sides() -> Calls:
    for name in ("source", "target"):
        for side in mixes(checkpointId=["c"], gitRef=["g"], workingTree=[True, False]):
            payload = {"sessionId": "s", "source": {"gitRef": "g"}, "target": {"gitRef": "g"}}
            command = wire.command("workspace.checkpoint.diff", payload | {name: side})
            yield " ".join([name, *side]), [command]


def scopes() -> Calls:
    """Only the member that belongs to a scope's kind is looked at, in all three commands."""
    members = {
        "baseRef": "b",
        "commitSha": "c",
        "number": 1,
        "runId": "r",
        "turnId": "t",
        "promotionId": "p",
    }
    kinds = ["unstaged", "staged", "uncommitted", "branch", "commit", "pull_request"]
    kinds += ["latest_run", "latest_turn", "promotion"]
    mutating = {"expectedFingerprint": "e", "mutation": {"operation": "stage_file", "path": "p"}}
    commands: dict[str, dict[str, Json]] = {
        "workspace.changes.inspect": THREAD,
        "workspace.changes.mutate": THREAD | mutating,
        "workspace.review.run": THREAD,
    }
    for (name, payload), kind in product(commands.items(), kinds):
        for scope in [{}, *(members | {member: None} for member in members)]:
            yield kind, [wire.command(name, payload | {"scope": {"kind": kind, **scope}})]


def mutations() -> Calls:
    for verb, unit in product(["stage", "unstage", "revert"], ["file", "hunk"]):
        for more in mixes(hunkId=["h", None], confirmation=["revert_file", "revert_hunk", None]):
            mutation = {"operation": f"{verb}_{unit}", "path": "p", **more}
            payload = {**THREAD, "expectedFingerprint": "e", "mutation": mutation}
            yield f"{verb}_{unit}", [wire.command("workspace.changes.mutate", payload)]


def finding_updates() -> Calls:
    for action in ("accept", "dismiss", "reopen", "mark_fixed"):
        for reason in mixes(reason=["r", " ", None, 1]):
            payload = {**_CANDIDATE, "reviewId": "r", "findingId": "f", "action": action, **reason}
            yield action, [wire.command("workspace.review.update", payload)]


def validation_runs() -> Calls:
    for choice in mixes(actionId=["a", " ", None], suiteId=["s", " ", None]):
        yield " ".join(choice), [wire.command("workspace.validation.run", _CANDIDATE | choice)]


def long_values() -> Calls:
    many = [f"id{number}" for number in range(1100)]
    payloads: dict[str, dict[str, Json]] = {
        "workspace.feedback.submit": {"commentIds": many},
        "workspace.validation.submit": {"resultIds": many},
        "workspace.review.submit": {"reviewId": "r", "findingIds": many, "request": "verify"},
        "workspace.feedback.add": {"path": "p", "body": "b" * 70_000, "line": 1, "side": "LEFT"},
    }
    for name, payload in payloads.items():
        yield name, [wire.command(name, _CANDIDATE | payload)]


def _write(data: str) -> list[Json]:
    return [
        wire.command("user.terminal.write", {"sessionId": "s", "terminalId": "t", "data": data})
    ]


def _writes_at_the_limit(character: str, width: int) -> Calls:
    for size in (65_536, 65_537):
        # Sixteen wide characters tell bytes from code units and code points, and keep it cheap.
        yield (
            f"{size} bytes, {width} to a character",
            _write(character * 16 + "a" * (size - 16 * width)),
        )


def writes() -> Calls:
    for data in ("", " ", "\n", "\x00", "\x03"):
        yield ascii(data), _write(data)
    for character in ("a", " ", "\xe9", "\u20ac", "\U0001f600"):
        yield from _writes_at_the_limit(character, len(character.encode()))


def writes_of_lone_surrogates() -> Calls:
    yield "alone", _write("\ud800")
    yield from _writes_at_the_limit("\udc00", 3)


def _control(**members: Json) -> dict[str, Json]:
    return wire.command("operator.control", {"threadId": "t", "action": "approve", **members})


_CARRIERS: list[Callable[..., dict[str, Json]]] = [wire.start, wire.submit, wire.job, _control]


def _attachment(**members: Json) -> dict[str, Json]:
    """With an attachmentId, it is valid under both execution contracts."""
    file = {"filename": "f", "mimeType": "m", "sha256": "0a" * 32, "sizeBytes": 1, "kind": "text"}
    return {**file, "representationStatus": "staged_file", **members}


def attachment_contents() -> Calls:
    statuses = ["native_image", "extracted_text", "staged_file", "metadata_only"]
    for kind, status in product(["image", "text", "file"], statuses):
        for content in mixes(data=["d"], text=["t"]):
            each = _attachment(attachmentId="a", kind=kind, representationStatus=status, **content)
            yield kind, [wire.start(attachments=[each])]
    plain = {"attachmentId": "a", "filename": "f", "mimeType": "m", "sha256": "s"}
    for carry in _CARRIERS:
        yield "as in v3", [carry(attachments=[{**plain, "sizeBytes": 1, "kind": "image"}])]
        yield "as in v4", [carry(attachments=[_attachment(fileId="f", kind="file")])]
    attachments = [_attachment(attachmentId="a")]
    yield "beside other ids", [_control(attachments=attachments, attachmentIds=["other"])]


def attachment_lists() -> Calls:
    largest = [100 * _MEBIBYTE] * 5
    sizes = {
        "20 files": [1] * 20,
        "21 files": [1] * 21,
        "500 MiB": [*largest, 0],
        "500 MiB and a byte": [*largest, 1],
    }
    for carry in _CARRIERS:
        for about, each_size in sizes.items():
            files = [
                _attachment(attachmentId=f"a{number}", sizeBytes=size)
                for number, size in enumerate(each_size)
            ]
            yield about, [carry(attachments=files)]
        yield "one id twice", [carry(attachments=[_attachment(attachmentId="a")] * 2)]


def attachment_identities() -> Calls:
    between = _attachment(attachmentId="between")
    firsts = mixes(fileId=["a"], attachmentId=["a", "b"])
    seconds = list(mixes(fileId=["a", "b"], attachmentId=["a", "b", " a", "A"]))
    for first, second in product(firsts, seconds):
        files = [_attachment(**first), between, _attachment(**second)]
        yield " ".join([*first, "and", *second]), [wire.start(attachments=files)]


def health_capabilities() -> Calls:
    for more in mixes(capabilities=[None, [], ["z", "a", "a"], ["", 1]]):
        yield repr(more), [{"serviceVersion": "1", **more}]


def option_labels() -> Calls:
    options = ["evaluation.accept_once", "evaluation.revise", "terminal.fail", "retry.primary"]
    for reason in ("evaluation_review", "recovery_review", "other"):
        for option in [*options, "other", "Terminal.fail", ""]:
            yield f"{reason} {option}", [reason, option]
