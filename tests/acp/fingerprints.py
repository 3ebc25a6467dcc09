"""The fingerprints of each faulty trace's findings, which users' known gaps rest on.

Run as a script with a release installed, it prints that release's list for `tests/samples/`.
"""

import json

from tests.acp import faulty_messages, faulty_sessions
from tests.acp.script import judged


def fingerprints(trace):
    results = judged(trace).values()
    return sorted({f"{r.id} {f.fingerprint}" for r in results for f in r.findings})


if __name__ == "__main__":
    faults = faulty_messages.FAULTS | faulty_sessions.FAULTS
    print(json.dumps({name: fingerprints(trace) for name, (_, trace) in faults.items()}, indent=0))
