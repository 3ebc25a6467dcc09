"""Adds `--wireproof` to pytest. Until that is given, nothing else of Wireproof is imported."""

import pytest

# The name of the property by which a test says what its verdict does not cover.
NOT_COVERED = "wireproof_not_covered"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("wireproof")
    group.addoption("--wireproof", action="store_true", help="run the checks of wireproof.toml")
    group.addoption(
        "--wireproof-config",
        action="append",
        default=[],
        metavar="FILE",
        help="run the checks of this configuration file; may be repeated",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> None:
    files = [config.invocation_params.dir / name for name in config.getoption("wireproof_config")]
    if files or config.getoption("wireproof"):
        from wireproof.pytest_items import ConfigFile

        for path in files or [config.rootpath / "wireproof.toml"]:
            items.extend(session.genitems(ConfigFile.from_parent(session, path=path.resolve())))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            for name, text in report.user_properties:
                if name == NOT_COVERED:
                    terminalreporter.write_line(f"wireproof {text}")
