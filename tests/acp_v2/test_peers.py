"""Conversations between programs on the two official SDKs, recorded and then checked."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.acp_v2.script import *
from tests.harness import ROOT
from wireproof.jsonrpc.trace import read_trace

CLIENT_SOURCE = Path(__file__).parent / "client.mjs"


@pytest.fixture
def converse(node, node_modules, tmp_path):
    for source in (CLIENT_SOURCE, ROOT / "examples/acp/agent-v2.mjs"):
        shutil.copy(source, tmp_path)
    commands = {
        "TypeScript client": [node, "client.mjs"],
        "TypeScript agent": [node, "agent-v2.mjs"],
        "Python agent": [sys.executable, ROOT / "examples/acp/agent_v2.py"],
    }

    def run(client, agent):
        recorder = [sys.executable, "-m", "wireproof", "record", "-o", "t.jsonl", "--"]
        command = [*commands[client], *recorder, *commands[agent]]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
        return judged([entry for _, entry in read_trace(tmp_path / "t.jsonl")])

    return run


def test_the_typescript_sdk_passes_on_both_sides(converse):
    results = converse("TypeScript client", "TypeScript agent")
    assert breaches(results) == set()
    reached = "3a c3a 12 c12 31a 32 33 34a 35a 35b 45a 46 49a 51b 53a c55 58a 60 c71"
    assert set(reached.split()) <= having(results, Status.PASS)


def test_the_python_sdk_lacks_the_replay_marker_and_idempotency_keys(converse):
    results = converse("TypeScript client", "Python agent")
    assert breaches(results) == {"33", "53a"}
    assert {"3a", "45a", "46", "49b", "58a", "60"} <= having(results, Status.PASS)
