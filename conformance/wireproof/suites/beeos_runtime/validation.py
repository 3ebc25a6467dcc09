"""`wireproof validate` for registration requests and method manifests."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json, read_lines, read_records
from wireproof.core.jsonvalue import Json, JsonError
from wireproof.core.results import Finding
from wireproof.engine.suite import Context, FileKind, gist
from wireproof.engine.tally import Tally
from wireproof.suites.beeos_runtime.options import checked_public_key, expected_digest
from wireproof_reference import beeos_runtime as runtime
from wireproof_reference.beeos_runtime import ContractError, forms, internal
from wireproof_reference.beeos_runtime.internal.admission import HAS_DIGEST, REGISTRATION_FIELDS

_NO_KEY = "not verified: set public_key under [suite.beeos-runtime], or publicKeyBase64 in the file"
# A heartbeat shares one of the hashed fields, and a manifest two.
_TELLING_FIELDS = 4
_MEMBER_IN_MESSAGE = re.compile(r"request\.(\w+)")
_MEMBER_IN_TEXT = re.compile(r'"(\w+)"\s*:')

_STRING = forms.form("a string", lambda value: isinstance(value, str))
# The reference asks for more than is attested. Only this much can fail a file; the rest warns.
_ATTESTED = {
    **dict.fromkeys(("registrationId", "handlerIdentity", "journalStoreId"), _STRING),
    **dict.fromkeys(("runtimeMethods", "capabilities"), forms.array_of(_STRING)),
    "contractRevision": forms.exactly(runtime.CONTRACT_REVISION),
    "runtimeRpcProtocolVersion": forms.whole("1", lambda n: n == runtime.RPC_PROTOCOL_VERSION),
    "journalGeneration": forms.matching("a decimal string above zero", "0*[1-9][0-9]*"),
}
_FIELDS = [forms.members({name: form}) for name, form in _ATTESTED.items()]
_LISTED = forms.members(
    {
        name: forms.array_of(forms.form("a listed name", known.__contains__))
        for name, known in [
            ("runtimeMethods", runtime.RUNTIME_METHODS),
            ("capabilities", tuple(runtime.CAPABILITIES)),
        ]
    }
)
_NAMES_DIGEST = forms.members({"manifestDigest": forms.ANYTHING})
_FOR_REGISTRATION = forms.members({"signaturePurpose": forms.exactly("runtime.register")})


def _member_lines(path: Path) -> dict[str, list[int]]:
    """The first two lines on which each member is named, in a document that may span many."""
    found: dict[str, list[int]] = defaultdict(list)
    if path.suffix.lower() == ".json" and path.is_file():
        for number, line in read_lines(path):
            for name in _MEMBER_IN_TEXT.findall(line):
                found[name] = [*found[name], number][:2]
    return found


class _Judge:
    """Tallies the rules for the records of one file, and places each fault as near as it can."""

    def __init__(self, path: Path, tally: Tally) -> None:
        self._path, self._tally = path, tally
        self._lines = cache(partial(_member_lines, path))
        self.place = str(path)
        self.record: Json = None

    def broke(self, rule: str, message: str, member: str = "", warn: bool = False) -> None:
        member = member or next(iter(_MEMBER_IN_MESSAGE.findall(message)), "")
        place = self.place
        if member and member in self.record and len(lines := self._lines()[member]) == 1:
            place = f"{self._path}:{lines[0]}"
        finding = Finding(message, place=place, pointer=member and f"/{member}")
        self._tally.broke(f"beeos-runtime.{rule}", finding, gist(message), warn)

    def holds(
        self, rule: str, *checks: Callable[[Json, str], None], member: str = "", warn: bool = False
    ) -> bool:
        kept = True
        for check in checks:
            try:
                check(self.record, "request")
            except ContractError as error:
                self.broke(rule, str(error), member, warn)
                kept = False
        if kept:
            self._tally.held(f"beeos-runtime.{rule}")
        return kept


def _request_in(record: Json) -> Json:
    """A capture wraps the request, to keep the public key beside it."""
    wrapped = isinstance(record, dict) and isinstance(record.get("request"), dict)
    return record["request"] if wrapped else record


def _judge_payload(judge: _Judge, digest: str) -> None:
    if judge.holds("admission.form", *_FIELDS):
        judge.holds("admission.strict", lambda each, _: internal.check_registration_form(each))
        # A later release may add names.
        judge.holds("methods.listed", _LISTED, warn=True)
    if judge.holds("admission.digest-present", _NAMES_DIGEST) and judge.holds(
        "admission.digest-canonical", HAS_DIGEST
    ):
        judge.holds(
            "admission.digest-expected",
            lambda each, _: internal.check_manifest_digest(each, digest),
        )


def _judge_proof(judge: _Judge, key: str) -> None:
    if not judge.holds("proof.form", lambda each, _: internal.check_proof_form(each)):
        return
    judge.holds("proof.payload-hash", lambda each, _: internal.check_payload_hash(each))
    rule = "proof.verifies" if "targetInstanceId" in judge.record else "proof.legacy"
    if judge.record["signaturePurpose"] != "runtime.register":
        judge.holds("proof.verifies", _FOR_REGISTRATION)
    elif key:
        judge.holds(rule, lambda each, _: internal.check_signature(each, key), member="signature")
    else:
        judge.broke(rule, _NO_KEY, "signature", warn=True)


def _judge_registrations(path: Path, context: Context, tally: Tally) -> None:
    digest, options, trusted = expected_digest(context), context.options, ""
    if "public_key" in options:
        trusted = checked_public_key(options.text("public_key"), options.place)
    judge = _Judge(path, tally)
    for place, record in read_records(path):
        judge.place, judge.record = place, _request_in(record)
        if not isinstance(record, dict):
            damage = str(record) if isinstance(record, JsonError) else "a request is a JSON object"
            tally.broke("beeos-runtime.admission.form", Finding(damage, place=place), gist(damage))
            continue
        key = trusted
        if not key and "publicKeyBase64" in record:
            key = checked_public_key(record["publicKeyBase64"], place)
        _judge_payload(judge, digest)
        _judge_proof(judge, key)


def _judge_manifest(path: Path, context: Context, tally: Tally) -> None:
    judge, expected = _Judge(path, tally), expected_digest(context)
    judge.record = read_json(path)
    if not isinstance(judge.record, dict):
        raise InputError(path, "a method manifest is a JSON object")

    def check_digest(manifest: Json, _: str) -> None:
        if (digest := runtime.manifest_digest(manifest)) != expected:
            raise ContractError(f"its digest is not the expected one: `{digest}`, not `{expected}`")

    judge.holds(
        "manifest.no-own-digest",
        lambda manifest, _: internal.check_manifest(manifest),
        member="manifestDigest" if "manifestDigest" in judge.record else "",
    )
    judge.holds("admission.digest-expected", check_digest)


def _is_registration(_: Path, record: Json) -> bool:
    request = _request_in(record)
    shared = request.keys() & REGISTRATION_FIELDS if isinstance(request, dict) else ()
    return len(shared) >= _TELLING_FIELDS


FILE_KINDS = (
    FileKind(
        "beeos-registration",
        "a runtime registration request, or a log with one a line",
        _is_registration,
        _judge_registrations,
    ),
    FileKind(
        "beeos-manifest",
        "a runtime method manifest",
        lambda path, _: path.name.lower().startswith("runtime-method-manifest"),
        _judge_manifest,
    ),
)
