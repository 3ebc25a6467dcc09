"""The chores. Tests, lint and types are in tox.ini."""

import nox

nox.options.reuse_venv = "yes"
nox.options.sessions = []


@nox.session
def golden(session: nox.Session) -> None:
    """Recompute the frozen answers of the named suites, or of all. Read the diff afterwards."""
    session.install("-e", ".")
    session.run("python", "-m", "chores.golden", *session.posargs)


@nox.session
def mutants(session: nox.Session) -> None:
    """Measure how many mutants of the reference the suites catch, and list the survivors."""
    session.install("-e", ".")
    session.run("python", "-m", "chores.mutants", *session.posargs)


@nox.session
def parity(session: nox.Session) -> None:
    """Plant twenty faults in two REST services, then judge the sound ones under load."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "chores.parity_faults", *session.posargs)


def _install_peers(session: nox.Session) -> None:
    session.install("-e", ".[test]")
    # Only its router is used, in process; the dependencies are for controlling devices.
    session.install("--no-deps", "beeos-device-agent==0.3.8")


@nox.session
def peers(session: nox.Session) -> None:
    """Judge the real packages that are too heavy for the everyday tests."""
    _install_peers(session)
    session.run("pytest", "tests/peers/check_acp_router.py", *session.posargs)


@nox.session
def starters(session: nox.Session) -> None:
    """Compile and run the Go and Rust starters of `wireproof init`. It needs go and cargo."""
    session.install("-e", ".[test]")
    session.run("pytest", "tests/peers/check_starters.py", *session.posargs)


@nox.session
def reports(session: nox.Session) -> None:
    """Judge every real package anew, and rewrite reports/."""
    _install_peers(session)
    session.run("python", "-m", "chores.scoreboard")


@nox.session
def agents(session: nox.Session) -> None:
    """Judge the released ACP agents, each in a network of its own, and rewrite reports/agents."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "chores.agent_scoreboard", *session.posargs)
    session.run("pytest", "tests/peers/check_released_agent_gate.py")


@nox.session
def clients(session: nox.Session) -> None:
    """Judge a released ACP client and those on both SDKs, and rewrite reports/clients."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "chores.client_scoreboard")


@nox.session
def bench(session: nox.Session) -> None:
    """Measure each speed goal beside its baseline. Name rows to run only those."""
    session.install("-e", ".[test]")
    session.run("python", "-m", "benchmarks", *session.posargs, env={"PYTHONDONTWRITEBYTECODE": ""})
