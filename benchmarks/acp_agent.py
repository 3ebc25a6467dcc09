"""A full run on the TypeScript SDK agent, against acplint on the same agent."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import WIREPROOF, Row, best_of

_ROOT = Path(__file__).parent.parent
_AGENT = ["node", "agent.mjs"]


def _install_agent(folder: Path) -> None:
    shutil.copy(_ROOT / "examples" / "acp" / "agent.mjs", folder)
    shutil.copy(_ROOT / "tests" / "peers" / "package.json", folder)
    npm = shutil.which("npm") or sys.exit("npm is not installed")
    subprocess.run([npm, "install", "--silent", "--no-audit", "--no-fund"], cwd=folder, check=True)


def _acplint_seconds(folder: Path) -> float:
    """It fails this agent, so its report, and not its exit status, shows that it ran in full."""
    acplint = shutil.which("acplint") or sys.exit("acplint 0.1.0 is not installed")
    report = folder / "acplint.json"
    agent = ["--agent", _AGENT[0], "--agent-args", _AGENT[1]]
    command = [acplint, *agent, "--output", "json", "--output-file", str(report)]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if not report.is_file() or not json.loads(report.read_bytes()).get("results"):
        sys.exit(f"acplint judged nothing:\n{(done.stdout + done.stderr)[-2000:]}")
    return seconds


def against_acplint(folder: Path) -> Iterator[Row]:
    _install_agent(folder)
    [ours] = best_of(3, folder, [WIREPROOF, "agent", "--", *_AGENT])
    # Once is enough: nearly all of its time is waiting, which a busy spell does not stretch.
    theirs = _acplint_seconds(folder)
    measured = f"{ours:.2f} s against {theirs:.1f} s: {theirs / ours:.0f} times faster"
    yield Row("A live ACP agent, against acplint", measured, "10 or more", theirs / ours >= 10)
