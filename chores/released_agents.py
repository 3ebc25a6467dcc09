"""Installs the released ACP agents that have a recipe, and runs commands walled off with them.

    python -m chores.released_agents [NAME...]

Everything goes into .peers/agents, about 2.5 GB: Node and Python from conda-forge (so `micromamba`
must be on the path), and a folder for each agent. What is already there is kept.

By default these agents try telemetry, updates and cloud metadata. So they only ever run inside
`isolated`, which gives a command a network of its own, with nothing in it but loopback, and an
environment with nothing of the user's. The scripted model listens on loopback, so it has to be
inside too: wrap the whole `wireproof agent` command, not the agent alone.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

FOLDER = (Path(__file__).parent.parent / ".peers" / "agents").resolve()
RUNTIME = FOLDER / "runtime"
SEARCH_PATH = f"{RUNTIME / 'bin'}:/usr/bin:/bin:/usr/sbin:/sbin"


@dataclass(frozen=True)
class ReleasedAgent:
    """`name` is its recipe's, and `program` lies under node_modules or its environment's bin."""

    name: str
    registry: Literal["npm", "pypi"]
    package: str
    version: str
    program: str
    arguments: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return FOLDER / self.name

    @property
    def command(self) -> list[str]:
        """What starts the agent. Run it only inside `isolated`."""
        if self.registry == "pypi":
            return [str(self.folder / "bin" / self.program), *self.arguments]
        program = str(self.folder / "node_modules" / self.program)
        if program.endswith(".js"):
            return [str(RUNTIME / "bin" / "node"), program, *self.arguments]
        return [program, *self.arguments]

    @property
    def is_installed(self) -> bool:
        return self._stamp.exists()

    @property
    def _stamp(self) -> Path:
        return self.folder / f"installed-{self.version}"

    def install(self) -> None:
        if self.is_installed:
            return
        _install_runtime()
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.registry == "npm":
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", self.folder]
            _run_installer("npm", "install", *options, f"{self.package}@{self.version}")
        else:
            _run_installer(RUNTIME / "bin" / "python", "-m", "venv", self.folder)
            pip = self.folder / "bin" / "pip"
            _run_installer(pip, "install", "--quiet", f"{self.package}=={self.version}")
        self._stamp.touch()


AGENTS = {
    agent.name: agent
    for agent in (
        ReleasedAgent(
            name="gemini-cli",
            registry="npm",
            package="@google/gemini-cli",
            version="0.72.0",
            program="@google/gemini-cli/bundle/gemini.js",
            arguments=("--acp",),
        ),
        ReleasedAgent(
            name="claude",
            registry="npm",
            package="@agentclientprotocol/claude-agent-acp",
            version="0.101.0",
            program="@agentclientprotocol/claude-agent-acp/dist/index.js",
        ),
        ReleasedAgent(
            name="opencode",
            registry="npm",
            package="opencode-ai",
            version="1.19.5",
            program="opencode-linux-x64/bin/opencode",
            arguments=("acp",),
        ),
        ReleasedAgent(
            name="qwen-code",
            registry="npm",
            package="@qwen-code/qwen-code",
            version="0.24.4",
            program="@qwen-code/qwen-code/cli-entry.js",
            arguments=("--acp",),
        ),
        ReleasedAgent(
            name="codex",
            registry="npm",
            package="@agentclientprotocol/codex-acp",
            version="2.13.0",
            program="@agentclientprotocol/codex-acp/dist/index.js",
        ),
        ReleasedAgent(
            name="mistral-vibe",
            registry="pypi",
            package="mistral-vibe",
            version="3.0.2",
            program="vibe-acp",
        ),
        ReleasedAgent(
            name="fast-agent",
            registry="pypi",
            package="fast-agent-acp",
            version="0.10.48",
            # This version's own `fast-agent-acp` imports a module that its wheel does not have.
            program="fast-agent",
            arguments=("acp", "-x", "--model", "generic.gpt-4o"),
        ),
    )
}
# A released client, which is installed and walled off in the same way. It has no recipe.
ACPX = ReleasedAgent("acpx", "npm", "acpx", "0.19.1", "acpx/dist/cli.js")


def isolated(command: Sequence[str]) -> list[str]:
    """`command`, in a network of its own and with only PATH and LANG in its environment."""
    start = 'ip link set lo up && exec env -i "$@"'
    variables = [f"PATH={SEARCH_PATH}", "LANG=C.UTF-8"]
    return ["unshare", "-rn", "sh", "-c", start, "sh", *variables, *command]


def _install_runtime() -> None:
    if (RUNTIME / "bin" / "node").exists():
        return
    options = ["--yes", "--quiet", "--prefix", RUNTIME, "--channel", "conda-forge"]
    _run_installer("micromamba", "create", *options, "nodejs=22", "python=3.13")


def _run_installer(*command: object) -> None:
    # npm must run on the Node that the agents will run on, to choose the same optional packages.
    path = f"{RUNTIME / 'bin'}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([str(word) for word in command], env={**os.environ, "PATH": path}, check=True)


def main(names: Sequence[str]) -> None:
    for name in names:
        if name not in AGENTS:
            sys.exit(f"No agent is named {name}. The agents are: {', '.join(AGENTS)}.")
    for name in names or AGENTS:
        AGENTS[name].install()
        print(f"{name} {AGENTS[name].version} is installed", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
