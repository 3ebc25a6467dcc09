"""Judges a released ACP client and our clients on both SDKs, and rewrites reports/clients.

    python -m chores.client_scoreboard

Every run has a network of its own, a clean environment and an empty home folder.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from chores.released_agents import ACPX, isolated
from wireproof.core.files import read_json, write_text
from wireproof.core.report import Report
from wireproof.core.report_file import load_report
from wireproof.core.text import command_line
from wireproof.writers import markdown, wording
from wireproof.writers.markdown_text import code, table_row

ROOT = Path(__file__).parent.parent
PAGES = ROOT / "reports" / "clients"
_TYPESCRIPT_SDK, _PYTHON_SDK = "@agentclientprotocol/sdk", "agent-client-protocol"
_TRANSPORTS = {"stdio": "${AGENT}", "HTTP": "${AGENT_URL}", "WebSocket": "${AGENT_WS_URL}"}
_OPENING = """\
# ACP clients

What [`wireproof client`](../../docs/acp-clients.md) finds in one released client, and in
[our own small clients](../../examples/acp) on the two official SDKs. `nox -s clients` rewrites this
folder. Nobody cancels a turn in these runs, so the rules on that are unproven.
"""


@dataclass(frozen=True)
class Client:
    """`command` is as a user would type it."""

    name: str
    package: str
    protocol: int
    transport: str
    command: tuple[str, ...]

    @property
    def page(self) -> str:
        return f"{self.name}-v{self.protocol}-{self.transport.lower()}.md"


def _on_each_transport(name: str, package: str, *command: str) -> list[Client]:
    return [
        Client(name, package, 1, transport, (*command, placeholder))
        for transport, placeholder in _TRANSPORTS.items()
    ]


CLIENTS = [
    Client(
        "acpx",
        ACPX.package,
        1,
        "stdio",
        ("acpx", "--approve-all", "--agent", "${AGENT}", "exec", "Show me around"),
    ),
    *_on_each_transport("typescript", _TYPESCRIPT_SDK, "node", "examples/acp/client.mjs"),
    Client(
        "typescript",
        _TYPESCRIPT_SDK,
        2,
        "stdio",
        ("node", "examples/acp/client-v2.mjs", "${AGENT}"),
    ),
    *_on_each_transport("python", _PYTHON_SDK, "python", "examples/acp/client.py"),
]


def _judge(client: Client, folder: Path) -> Report:
    program, *arguments = client.command
    start = {"acpx": ACPX.command, "python": [sys.executable]}.get(program, [program])
    with tempfile.TemporaryDirectory() as home:
        words = ["env", f"HOME={home}", "DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1"]
        words += [sys.executable, "-m", "wireproof", "client", "--", *start, *arguments]
        done = subprocess.run(isolated(words), cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"{client.page} was not judged; reports/ is as it was\n{done.stderr}")
    print(f"{client.page}: {done.stdout.splitlines()[-1]}", flush=True)
    return load_report(folder / "wireproof-out")


def _release(package: str, folder: Path) -> str:
    if package == _TYPESCRIPT_SDK:
        return str(read_json(folder / "node_modules" / package / "package.json")["version"])
    return ACPX.version if package == ACPX.package else version(package)


def _page(client: Client, title: str, report: Report) -> str:
    command = command_line(["wireproof", "client", "--", *client.command])
    text = f"# {title}\n\n```text\n{command}\n```\n\n{markdown.render(report)}"
    text = re.sub(r"/[\w/]*/acp-client-\w+", "<temp>", text)
    return text.replace(command_line(ACPX.command), "acpx").replace(sys.executable, "python")


def _row(client: Client, title: str, report: Report) -> list[str]:
    broken = [code(each.id.rpartition("/")[2]) for each in report.results if each.findings]
    return [
        f"[{title}]({client.page})",
        report.verdict.value,
        wording.verdict_line(report),
        ", ".join(broken) or "none",
    ]


def main() -> None:
    ACPX.install()
    head = ["Client", "Verdict", "Checks", "Rules broken"]
    rows, pages = [head, ["---"] * len(head)], {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        shutil.copytree(ROOT / "examples/acp", folder / "examples/acp")
        shutil.copy(ROOT / "tests/peers/package.json", folder)
        subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
        for client in CLIENTS:
            report, release = _judge(client, folder), _release(client.package, folder)
            title = f"{code(client.package)} {release}, v{client.protocol} on {client.transport}"
            rows.append(_row(client, title, report))
            pages[client.page] = _page(client, title, report)
    pages["README.md"] = "\n".join([_OPENING, *map(table_row, rows), ""])
    shutil.rmtree(PAGES, ignore_errors=True)
    for name, text in pages.items():
        write_text(PAGES / name, text)


if __name__ == "__main__":
    main()
