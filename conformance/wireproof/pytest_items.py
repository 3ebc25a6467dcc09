"""Wireproof's checks as pytest items."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from click import unstyle

from wireproof.core.errors import WireproofError
from wireproof.core.report import ENGINE_SUITE, Report, Verdict
from wireproof.core.results import FAILING, UNPROVEN, Status
from wireproof.core.text import printable
from wireproof.engine.checklist import Checklist
from wireproof.engine.registry import JOBS, load_plugin, plugins
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings, make_settings
from wireproof.writers import terminal


class WireproofWarning(pytest.PytestWarning):
    """A should or an assumed rule was broken."""


class CheckItem(pytest.Item):
    def __init__(self, *, action: Callable[["CheckItem"], None], **node: Any) -> None:
        super().__init__(**node)
        self._action = action

    def runtest(self) -> None:
        try:
            self._action(self)
        except WireproofError as error:
            raise pytest.fail.Exception(unstyle(terminal.problem_text(str(error))), False) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _one_check(checklist: Checklist, check_id: str, item: CheckItem) -> None:
    result = checklist.result(check_id)
    lines = terminal.result_lines(result, checklist.requirements.get(result.requirement))
    if result.status in FAILING:
        pytest.fail(unstyle("\n".join(lines)), pytrace=False)
    if result.status is Status.GAP:
        pytest.xfail(printable(result.note))
    if result.status in UNPROVEN:
        pytest.skip(printable(f"{result.status}: {result.note}"))
    if result.status is Status.WARN:
        item.warn(WireproofWarning(unstyle("\n".join(lines))))


def _fail_with(report: Report) -> None:
    lines = [*terminal.report_lines(report), *map(terminal.problem_text, report.problems)]
    pytest.fail(unstyle("\n".join([*lines, terminal.verdict_text(report)])), pytrace=False)


def _whole_run(settings: Settings, _: CheckItem) -> None:
    """What belongs to no one check: an unsteady driver, a gap without a check, nothing checked."""
    with closing(Checklist(settings)) as checklist:
        report = checklist.finish()
    own = tuple(result for result in report.results if result.suite == ENGINE_SUITE)
    if report.problems or not report.checked_anything or any(r.status in FAILING for r in own):
        _fail_with(replace(report, results=own))


def _whole_job(settings: Settings, table: str, _: CheckItem) -> None:
    report = conduct(table, settings, [load_plugin(plugins(JOBS)[table])])
    if report.verdict is not Verdict.PASS:
        _fail_with(report)


class ConfigFile(pytest.File):
    def _item(self, name: str, action: Callable[[CheckItem], None]) -> CheckItem:
        return CheckItem.from_parent(self, name=printable(name), action=action)

    def _items(self) -> Iterator[CheckItem]:
        settings = make_settings(config=self.path, folder=self.path.parent)
        # A live job's checks share one conversation, which workers would each pay for again.
        live = [name for name in plugins(JOBS) if name in settings.config.root and name != "target"]
        if "target" in settings.config.root or not live:
            checklist = Checklist(settings)
            self.config.add_cleanup(checklist.close)
            for check_id in checklist.ids:
                yield self._item(check_id, partial(_one_check, checklist, check_id))
            yield self._item("wireproof/whole-run", partial(_whole_run, settings))
        for table in sorted(live):
            yield self._item(table, partial(_whole_job, settings, table))

    def collect(self) -> list[CheckItem]:
        try:
            return list(self._items())
        except WireproofError as error:
            raise self.CollectError(printable(str(error))) from None
