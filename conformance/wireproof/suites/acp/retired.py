"""The methods and members that an earlier official schema had, and that have since been removed."""

from functools import cache

from wireproof.core.files import read_toml
from wireproof.suites.acp.catalogue import DATA
from wireproof.suites.acp.shapes import Flaw


@cache
def _table(version: int, name: str) -> dict[str, str]:
    file = DATA / "schemas" / f"v{version}.retired.toml"
    return read_toml(file)[name] if file.is_file() else {}


def _explanation(release: str | None) -> str:
    if release is None:
        return ""
    return f"it was retired from the schema; @agentclientprotocol/sdk {release} still had it"


def retired_method(version: int, method: str) -> str:
    """Words for a finding if the method was retired from this version of ACP, or else nothing."""
    return _explanation(_table(version, "methods").get(method))


def retired_member(version: int, subject: str, flaw: Flaw) -> str:
    """The same for the member at fault. `subject` names the message, as in "initialize result"."""
    place = f"{subject} {flaw.place}"
    key = place if flaw.custom else f"{place}={flaw.got}"
    return _explanation(_table(version, "members").get(key))
