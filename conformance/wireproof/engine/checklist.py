"""A run taken one check at a time, in whatever order a test runner asks for them."""

from contextlib import ExitStack

from wireproof.core.errors import SetupError, WireproofError
from wireproof.core.redaction import redacted_result
from wireproof.core.report import Report
from wireproof.core.results import Result
from wireproof.engine.run import Run
from wireproof.engine.settings import Settings
from wireproof.engine.target_job import Examination, examining, prepare
from wireproof.engine.target_spec import choose_target


class Checklist:
    def __init__(self, settings: Settings) -> None:
        self._spec = choose_target(settings.config)
        self._run = Run(settings, None)
        self._run.load_gaps()
        self._plan = prepare(self._run, self._spec)
        self._demands = self._run.demands()
        self._open = ExitStack()
        self._examination: Examination | None = None
        self._failure = ""
        self.ids = [check.id for check in self._plan.all_checks]
        self.requirements = self._run.report("pytest").requirements
        self._run.pass_over(self.ids)

    def _examine(self, check_id: str) -> None:
        """The driver starts at the first call, which also pipelines every single case."""
        if self._failure:
            raise SetupError(self._failure)
        try:
            if self._examination is None:
                context = examining(self._run, self._spec, self._plan)
                self._examination = self._open.enter_context(context)
                self._examination.try_cases()
            self._examination.try_search(check_id)
        except WireproofError as error:
            self._failure = str(error)
            raise

    def result(self, check_id: str) -> Result:
        self._examine(check_id)
        return redacted_result(self._run.settled(check_id, self._demands))

    def finish(self) -> Report:
        """End the run. The report adds what belongs to no one check, such as a stale gap."""
        self._examine("")
        self.close()
        self._run.settle()
        return self._run.report("pytest")

    def close(self) -> None:
        self._open.close()
