"""The signature on the HTTP request itself, which comes on top of any proof in its body.

A `request` holds `method`, `path` as it is sent, and `body`, the exact text.
"""

import base64
from urllib.parse import unquote

from wireproof_reference.beeos_runtime.errors import Unauthorized
from wireproof_reference.beeos_runtime.forms import TEXT, Wire, matching, members
from wireproof_reference.beeos_runtime.hashing import sha256_hex
from wireproof_reference.beeos_runtime.internal import keys

_HEADERS = members(
    {
        "x-agent-public-key": TEXT,
        "x-agent-signature": matching("base64 of a signature", "[A-Za-z0-9+/]{86}=="),
        "x-agent-timestamp": matching("Unix seconds", "[0-9]{1,20}"),
        "x-agent-nonce": TEXT,
    }
)


def http_preimage(request: Wire, timestamp: int, nonce: str) -> str:
    method, path = request["method"].upper(), unquote(request["path"])
    return f"{method}|{path}||{sha256_hex(request['body'].encode())}|{timestamp}|{nonce}"


def sign_http_request(request: Wire, signer: Wire) -> dict[str, str]:
    """The four headers. `signer` holds `seedHex`, `timestamp` in Unix seconds, and `nonce`."""
    seed, timestamp, nonce = signer["seedHex"], signer["timestamp"], signer["nonce"]
    signature = keys.sign(seed, http_preimage(request, timestamp, nonce))
    return {
        "X-Agent-Public-Key": base64.b64encode(keys.public_key_of(seed)).decode(),
        "X-Agent-Signature": base64.b64encode(signature).decode(),
        "X-Agent-Timestamp": str(timestamp),
        "X-Agent-Nonce": nonce,
    }


def verify_http_request(request: Wire, verifier: Wire) -> None:
    """`request` also holds `headers`; `verifier` holds the instance's `publicKey`, and `nowMs`."""
    headers = {name.lower(): value for name, value in request["headers"].items()}
    _HEADERS(headers, "headers")
    if headers["x-agent-public-key"] != verifier["publicKey"]:
        raise Unauthorized("the request names another key")
    timestamp = int(headers["x-agent-timestamp"])
    message = http_preimage(request, timestamp, headers["x-agent-nonce"])
    keys.verify(verifier["publicKey"], base64.b64decode(headers["x-agent-signature"]), message)
    keys.check_fresh(timestamp * 1000, verifier["nowMs"])
