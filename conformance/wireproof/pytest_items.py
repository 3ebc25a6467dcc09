"""Wireproof's checks as pytest items."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import pytest
from click import unstyle

from wireproof.core.errors import WireproofError
from wireproof.core.report import ENGINE_SUITE, Report, Verdict
from wireproof.core.results import FAILING, UNPROVEN, Status
from wireproof.core.secrets import SECRETS
from wireproof.core.text import printable
from wireproof.engine.checklist import Checklist
from wireproof.engine.registry import JOBS, load_plugin, plugins
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings, make_settings
from wireproof.pytest_plugin import NOT_COVERED
from wireproof.writers import not_covered_text, terminal

# Each check is a test of its own, so no process has the results of the whole run.
_NOT_COVERED_BY_A_DRIVER = (
    "[target] Not covered: the checks that were skipped, and rules that have no check. "
    "To list them: wireproof run, and then wireproof report --not-covered"
)


class WireproofWarning(pytest.PytestWarning):
    """A should or an assumed rule was broken."""


def _safe(lines: Iterable[str]) -> str:
    """The one way out for text, since pytest prints it and may put it in a report of its own."""
    return SECRETS.hide(unstyle("\n".join(lines)))


def _fail(lines: Iterable[str]) -> NoReturn:
    raise pytest.fail.Exception(_safe(lines), pytrace=False) from None


def _fail_with(report: Report) -> NoReturn:
    problems = map(terminal.problem_text, report.problems)
    _fail([*terminal.report_lines(report), *problems, terminal.verdict_text(report)])


class CheckItem(pytest.Item):
    def __init__(self, *, action: Callable[["CheckItem"], None], **node: Any) -> None:
        super().__init__(**node)
        self._action = action

    def runtest(self) -> None:
        try:
            self._action(self)
        except WireproofError as error:
            _fail([terminal.problem_text(str(error))])

    def say_not_covered(self, text: str) -> None:
        """It is printed at the end of the session, also if this item ran in another process."""
        self.user_properties.append((NOT_COVERED, _safe([printable(text)])))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _whole_job(settings: Settings, table: str, item: CheckItem) -> None:
    report = conduct(table, settings, [load_plugin(plugins(JOBS)[table])])
    item.say_not_covered(f"[{table}] {not_covered_text.summary(report)}")
    if report.verdict is not Verdict.PASS:
        _fail_with(report)


class ConfigFile(pytest.File):
    """The items of one wireproof.toml. In each pytest process, its checks share one driver."""

    _settings: Settings
    _checklist: Checklist | None = None

    def _open_checklist(self) -> Checklist:
        if self._checklist is None:
            self._checklist = Checklist(self._settings)
            self.config.add_cleanup(self._checklist.close)
        return self._checklist

    def _stop_driver(self) -> None:
        """Fail if the driver that answered the checks so far misbehaved between them."""
        checklist, self._checklist = self._checklist, None
        if checklist and (failures := checklist.driver_failures()):
            rules = checklist.requirements
            _fail(
                line
                for result in failures
                for line in terminal.result_lines(result, rules.get(result.requirement))
            )

    def teardown(self) -> None:
        # This process may never run `wireproof/whole-run`, because of -k or another worker.
        self._stop_driver()

    def _one_check(self, check_id: str, item: CheckItem) -> None:
        checklist = self._open_checklist()
        result = checklist.result(check_id)
        lines = terminal.result_lines(result, checklist.requirements.get(result.requirement))
        if result.status in FAILING:
            _fail(lines)
        if result.status is Status.GAP:
            pytest.xfail(_safe([printable(result.note)]))
        if result.status in UNPROVEN:
            pytest.skip(_safe([printable(f"{result.status}: {result.note}")]))
        if result.status is Status.WARN:
            item.warn(WireproofWarning(_safe(lines)))

    def _whole_run(self, item: CheckItem) -> None:
        """What belongs to no one check: an unsteady driver, a gap with no check, no checks."""
        item.say_not_covered(_NOT_COVERED_BY_A_DRIVER)
        self._stop_driver()
        with closing(Checklist(self._settings)) as checklist:
            report = checklist.finish()
        own = tuple(result for result in report.results if result.suite == ENGINE_SUITE)
        if report.problems or not report.checked_anything or any(r.status in FAILING for r in own):
            _fail_with(replace(report, results=own))

    def _item(self, name: str, action: Callable[[CheckItem], None]) -> CheckItem:
        return CheckItem.from_parent(self, name=printable(name), action=action)

    def _items(self) -> Iterator[CheckItem]:
        self._settings = settings = make_settings(config=self.path, folder=self.path.parent)
        # A live job's checks share one conversation, which workers would each pay for again.
        live = [name for name in plugins(JOBS) if name in settings.config.root and name != "target"]
        if "target" in settings.config.root or not live:
            for check_id in self._open_checklist().ids:
                yield self._item(check_id, partial(self._one_check, check_id))
            yield self._item("wireproof/whole-run", self._whole_run)
        for table in sorted(live):
            yield self._item(table, partial(_whole_job, settings, table))

    def collect(self) -> list[CheckItem]:
        try:
            return list(self._items())
        except WireproofError as error:
            raise self.CollectError(_safe([printable(str(error))])) from None
