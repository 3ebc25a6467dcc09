"""`wireproof gate` on a repository that holds a released agent. `nox -s agents` runs it."""

import json
import subprocess
import sys

from chores.released_agents import AGENTS, isolated
from tests.harness import WIREPROOF

AGENT = AGENTS["codex"]
# The repository's own code: a launcher that passes the released agent's output on.
LAUNCHER = """
import subprocess, sys
agent = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
for line in agent.stdout:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()
sys.exit(agent.wait())
"""
FAULT = """write(line.replace(b'"stopReason":"cancelled"', b'"stopReason":"end_turn"'))"""


def test_the_gate_passes_its_known_gaps_and_fails_a_new_fault(cli, repository):
    def wireproof(*words):
        command = isolated([*WIREPROOF, *words])
        return subprocess.run(command, cwd=cli.folder, capture_output=True, text=True)

    AGENT.install()
    command = [sys.executable, "launch.py", *AGENT.command]
    table = f'command = {json.dumps(command)}\nrecipe = "codex"\nrequire = ["cancel", "cwd"]'
    cli.write("wireproof.toml", f"[agent]\n{table}\n")
    cli.write("launch.py", LAUNCHER)
    cli.write(".gitignore", "wireproof-out\n")
    repository.commit()
    first = wireproof("gate", "--sha", "HEAD")
    assert first.returncode in (0, 1), first.stderr
    assert wireproof("gaps", "--reason", "as released").returncode == 0
    repository.commit()
    passed = wireproof("gate", "--sha", "HEAD")
    assert passed.returncode == 0, passed.stdout

    cli.write("launch.py", LAUNCHER.replace("write(line)", FAULT))
    repository.commit()
    failed = wireproof("gate", "--sha", "HEAD")
    assert failed.returncode == 1, failed.stdout
    assert "FAIL acp/agent/cancelled-turn-answers-cancelled" in failed.stdout
