"""The chores. Tests, lint and types are in tox.ini."""

import nox

nox.options.reuse_venv = "yes"
nox.options.sessions = []


@nox.session
def golden(session: nox.Session) -> None:
    """Recompute the frozen answers of the named suites, or of all. Read the diff afterwards."""
    session.install("-e", ".")
    session.run("python", "-m", "chores.golden", *session.posargs)
