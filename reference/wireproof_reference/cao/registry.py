"""How runs and surfaces find each other through the files in the user's home."""

import hashlib
from collections.abc import Mapping

from wireproof_reference.cao.javascript import Json
from wireproof_reference.cao.times import read_time

_FRESH_MS = 60_000


def registry_key(run_id: str, repository_root: str, platform: str) -> str:
    """The name of a run's registry entry. `platform` is spelt as Node spells it."""
    root = repository_root.replace("\\", "/").rstrip("/") or "/"
    if platform in ("win32", "darwin"):
        root = root.lower()
    # Node hashes a lone surrogate as U+FFFD.
    well_formed = root.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return f"{run_id}@{hashlib.sha256(well_formed.encode()).hexdigest()[:8]}"


def _is_local(document: Mapping[str, Json], machine: Mapping[str, str]) -> bool:
    return all(document["machine"][key] == machine[key] for key in ("hostname", "platform", "arch"))


def _is_fresh(document: Mapping[str, Json], now: str) -> bool:
    beat, moment = read_time(document["heartbeatAt"]), read_time(now)
    return beat is not None and moment is not None and moment - beat < _FRESH_MS


def run_liveness(
    entry: Mapping[str, Json], machine: Mapping[str, str], now: str, pid_alive: bool
) -> str:
    """`ended`, `unknown`, `running` or `stale`, as seen from this machine at the time `now`."""
    if entry["state"] not in ("running", "created"):
        return "ended"
    if not _is_local(entry, machine):
        return "unknown"
    return "running" if pid_alive and _is_fresh(entry, now) else "stale"


def presence_counts(presence: Mapping[str, Json], machine: Mapping[str, str], now: str) -> bool:
    return _is_local(presence, machine) and _is_fresh(presence, now)
