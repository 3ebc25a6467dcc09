"""A run taken one check at a time, in whatever order a test runner asks for them."""

from contextlib import ExitStack

from wireproof.core.errors import SetupError, WireproofError
from wireproof.core.redaction import redacted_result
from wireproof.core.report import ENGINE_SUITE, Report
from wireproof.core.results import FAILING, Result
from wireproof.engine.run import Run
from wireproof.engine.settings import Settings
from wireproof.engine.target_job import CheckRunner, prepare, started_runner
from wireproof.engine.target_spec import choose_target


class Checklist:
    def __init__(self, settings: Settings) -> None:
        self._spec = choose_target(settings.config)
        self._run = Run(settings, None)
        self._run.load_gaps()
        self._plan = prepare(self._run, self._spec)
        self._demands = self._run.demands()
        self._open = ExitStack()
        self._runner: CheckRunner | None = None
        self._failure = ""
        self.ids = [check.id for check in self._plan.all_checks]
        self.requirements = self._run.requirements
        self._run.pass_over(self.ids)

    def _run_check(self, check_id: str) -> None:
        """The driver starts at the first call, which also pipelines every single case."""
        if self._failure:
            raise SetupError(self._failure)
        try:
            if self._runner is None:
                context = started_runner(self._run, self._spec, self._plan)
                self._runner = self._open.enter_context(context)
                self._runner.try_cases()
            self._runner.try_search(check_id)
        except WireproofError as error:
            self._failure = str(error)
            raise

    def result(self, check_id: str) -> Result:
        self._run_check(check_id)
        return redacted_result(self._run.final_result(check_id, self._demands))

    def finish(self) -> Report:
        """End the run. The report adds what belongs to no one check, such as a stale gap."""
        self._run_check("")
        self.close()
        self._run.finish()
        return self._run.report("pytest")

    def close(self) -> None:
        self._open.close()

    def driver_failures(self) -> list[Result]:
        """Stop the driver, and give what it did wrong that no one check is to blame for.

        A driver that crashed once, and then answered the same case, is an example.
        """
        self.close()
        results = self._run.report("pytest").results
        own = (result.id for result in results if result.suite == ENGINE_SUITE)
        final = (redacted_result(self._run.final_result(check, self._demands)) for check in own)
        return [result for result in final if result.status in FAILING]
