"""The job of `wireproof reference-agent --out`, which judges the clients that come to it.

For a client that Wireproof starts, see started_client.py.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack

from wireproof.core.output import remove_outputs
from wireproof.core.report import Report, Target
from wireproof.core.report_file import REPORT_NAME
from wireproof.engine.job import JobContext
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings
from wireproof.suites.acp.client_traces import NO_TOUR, ClientTraces
from wireproof.suites.acp.reference_server import ServedAgent, announce_and_wait
from wireproof.suites.acp.tour.guide import Guide
from wireproof.suites.acp.tour.scripts import with_full_tour
from wireproof.suites.acp.tour.stdio_server import serve_tour

_UNNAMED_CLIENT = Target("command", "the client of wireproof reference-agent")


class ClientJob:
    """`publish` is given a report of all so far, whenever someone may be waiting for one.

    That is at the end of the guided tour, since the editor may stay open for hours and then kill
    its agent, and each time that a remote client hangs up.
    """

    def __init__(
        self,
        settings: Settings,
        agent: ServedAgent,
        patience: float,
        publish: Callable[[Report], object],
        guided: bool = False,
    ) -> None:
        self._settings, self._patience, self._publish = settings, patience, publish
        self._guide = Guide(self._report_so_far) if guided else None
        self._agent = with_full_tour(agent)
        if self._guide:
            self._agent = self._guide.with_questions(self._agent)
        self._sinks = [self._guide.see] if self._guide else []
        self._publishing = threading.Lock()
        self._traces: ClientTraces

    def on_stdio(self, run: JobContext) -> None:
        """Serve this process's own client, until it hangs up."""
        self._begin(run)
        path = self._traces.begin()
        self._traces.end(path, serve_tour(self._agent, path, self._patience, self._sinks))
        self._judge(run)

    def on_port(self, run: JobContext, port: int, announce: Callable[[str], None]) -> None:
        """Serve every client that comes, until Ctrl-C. `announce` is given the URL."""
        self._begin(run)
        with ExitStack() as stack:
            url = self._traces.listen(
                stack, port, self._agent, self._patience, self._sinks, self._report_so_far
            )
            announce_and_wait(announce, url)
        if not self._traces:
            run.problem(f"no client connected to {url}")
        # A report that is still being written must not land after the final one.
        with self._publishing:
            self._publish = lambda _: None
        self._judge(run)

    def _begin(self, run: JobContext) -> None:
        run.add_target(_UNNAMED_CLIENT)
        # If this process is killed, an earlier run's report must not be taken for this one's.
        remove_outputs(self._settings.out, {REPORT_NAME})
        self._traces = ClientTraces(self._settings.out)

    def _judge(self, run: JobContext) -> None:
        if not self._traces.judge(run, _UNNAMED_CLIENT).has_toured:
            run.note(NO_TOUR)
        if self._guide:
            self._guide.add_to(run)

    def _report_so_far(self) -> Report:
        def job(run: JobContext) -> None:
            run.add_target(_UNNAMED_CLIENT)
            self._judge(run)

        with self._publishing:
            self._publish(report := conduct("reference-agent", self._settings, [job]))
        return report
