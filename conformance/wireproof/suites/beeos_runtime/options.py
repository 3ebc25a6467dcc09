"""`[suite.beeos-runtime]`: which manifest digest is expected, and whose key signs requests."""

import json
import re
from dataclasses import replace

from wireproof.core.cases import Case
from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.engine.suite import Context
from wireproof_reference.beeos_runtime import ContractError, manifest_digest
from wireproof_reference.beeos_runtime.internal import CURRENT_MANIFEST_DIGEST, check_manifest

_ADMITTING_OPS = ("beeos-runtime.admitRegistration", "beeos-runtime.runLeaseAuthority")
_PUBLIC_KEY = re.compile("[A-Za-z0-9+/]{43}=")


def configured_manifest(context: Context) -> Json:
    if "manifest" not in context.options:
        return None
    path = context.options.path("manifest", context.folder)
    manifest = read_json(path)
    try:
        check_manifest(manifest)
        manifest_digest(manifest)
    except ContractError as error:
        raise InputError(path, str(error)) from None
    return manifest


def expected_digest(context: Context) -> str:
    options, manifest = context.options, configured_manifest(context)
    usual = CURRENT_MANIFEST_DIGEST if manifest is None else manifest_digest(manifest)
    digest = options.text("expected_digest", usual).strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise options.error(f"'expected_digest' must be 64 hex digits, got {show(digest, 80)}")
    if manifest is not None and digest != usual:
        raise options.error(f"'expected_digest' is not the digest of 'manifest', which is {usual}")
    return digest


def checked_public_key(key: Json, place: str) -> str:
    if not isinstance(key, str) or not _PUBLIC_KEY.fullmatch(key.strip()):
        # Not quoted back: a private key may have been pasted by mistake.
        raise InputError(place, "a public key is standard base64 of 32 bytes (44 characters)")
    return key.strip()


def retargeted(case: Case, digest: str) -> Case | None:
    """The fixture with the two digests trading places, so that a wrong one stays wrong.

    One that relies on the target's own default says nothing once another digest is expected.
    """
    usual = CURRENT_MANIFEST_DIGEST
    if digest == usual or case.op not in _ADMITTING_OPS:
        return case
    text = dump_json(case.args)
    if '"manifest":' in text:
        return case
    if '"expectedDigest":' not in text:
        return None
    swaps = {usual: digest, digest: usual}
    if not digest.isdigit():
        swaps[usual.upper()] = digest.upper()
    return replace(case, args=json.loads(re.sub("|".join(swaps), lambda m: swaps[m[0]], text)))
