"""Judge each real package with the command that a user would type, and rewrite reports/."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from wireproof.core.files import read_text, write_text
from wireproof.core.report import Report, Verdict
from wireproof.core.report_file import load_report
from wireproof.core.results import FAILING, Status
from wireproof.writers import markdown, wording
from wireproof.writers.markdown_text import code, table_row

ROOT = Path(__file__).parent.parent
_OPENING = """\
# Scoreboard

What Wireproof finds in real packages. `nox -s reports` rewrites this folder. The two ACP SDKs are
judged through [our own small agents](../examples/acp), so a warning there may be the agent's.
[Seven released ACP agents](agents/README.md) and [ACP clients](clients/README.md) have scoreboards
of their own.
"""


@dataclass(frozen=True)
class Peer:
    registry: str
    package: str
    command: str
    # Tells apart the rows of one package.
    variant: str = ""

    @property
    def page(self) -> str:
        words = [self.registry.lower(), *self.package.lstrip("@").split("/"), self.variant]
        return "-".join(filter(None, words)) + ".md"

    def release(self, folder: Path) -> str:
        if self.registry == "PyPI":
            return version(self.package)
        manifest = folder / "node_modules" / self.package / "package.json"
        return str(json.loads(read_text(manifest))["version"])


PEERS = [
    Peer("npm", "canonicalize", "run --suite jcs --module canonicalize"),
    Peer("PyPI", "jcs", "run --suite jcs --module jcs"),
    Peer(
        "PyPI",
        "canonicaljson",
        "run --suite jcs --module canonicaljson --map canonicalize=encode_canonical_json",
    ),
    Peer("PyPI", "beeos-cloud-harness-sdk", "run --config examples/beeos-harness/wireproof.toml"),
    Peer(
        "PyPI", "beeos-device-agent", "run --suite beeos -- python examples/beeos-router/driver.py"
    ),
    Peer("npm", "@agentclientprotocol/sdk", "agent -- node examples/acp/agent.mjs"),
    Peer("PyPI", "agent-client-protocol", "agent -- python examples/acp/agent.py"),
    Peer("npm", "@agentclientprotocol/sdk", "agent -- node examples/acp/agent-v2.mjs", "v2"),
    Peer("PyPI", "agent-client-protocol", "agent -- python examples/acp/agent_v2.py", "v2"),
]


def _judge(peer: Peer, folder: Path) -> Report:
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "wireproof", *shlex.split(peer.command)]
    shutil.rmtree(folder / "wireproof-out", ignore_errors=True)
    subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, stdout=subprocess.DEVNULL)
    report = load_report(folder / "wireproof-out")
    if report.problems or report.verdict is Verdict.INCONCLUSIVE:
        sys.exit(f"{peer.package} was not judged in full; reports/ is as it was")
    return report


def _row(peer: Peer, folder: Path, report: Report) -> list[str]:
    failed, warned = (
        len({result.requirement for result in report.results if result.status in statuses})
        for statuses in (FAILING, {Status.WARN})
    )
    return [
        f"{peer.registry} [{code(peer.package)}]({peer.page}) {peer.variant}".strip(),
        peer.release(folder),
        " ".join(map(code, wording.counts_by_suite(report))),
        report.verdict.value,
        wording.verdict_line(report),
        f"{failed} / {warned}",
    ]


def _page(peer: Peer, folder: Path, report: Report) -> str:
    heading = f"# {peer.registry} {code(peer.package)} {peer.release(folder)}"
    text = f"{heading}\n\n```text\nwireproof {peer.command}\n```\n\n{markdown.render(report)}"
    # A target's stack traces name the places where it happened to be installed.
    for place in (sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), str(folder)):
        text = text.replace(place + os.sep, "")
    return text


def main() -> None:
    head = ["Package", "Version", "Suite", "Verdict", "Checks", "Rules failed / warned"]
    rows, pages = [head, ["---"] * len(head)], {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(ROOT / "tests/peers/package.json", folder)
        subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
        for peer in PEERS:
            report = _judge(peer, folder)
            rows.append(_row(peer, folder, report))
            pages[peer.page] = _page(peer, folder, report)
    pages["README.md"] = "\n".join([_OPENING, *map(table_row, rows), ""])
    for name, text in pages.items():
        write_text(ROOT / "reports" / name, text)
    for stale in (ROOT / "reports").glob("*.md"):
        if stale.name not in pages:
            stale.unlink()


if __name__ == "__main__":
    main()
