"""The turns of an ACP client, which the scenarios are written in.

A turn starts from an intent. Under the scripted model its steps become a script, whose marker goes
into the prompt. When the turn is over, the client ends the script and looks at the disk. Both leave
their evidence in the trace, and nothing is judged here.

Another version of ACP subclasses `Client`. `send_prompt` says what ends a turn; `initialize`,
`offers`, `reopen` and `reopen_with_replay` hold the rest of what is particular to v1.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import psutil

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, show
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.peer import Request
from wireproof.jsonrpc.trace import Source
from wireproof.model.events import why_no_turn
from wireproof.suites.acp.client import model_trouble
from wireproof.suites.acp.client.activity import sleepers
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.disk import WatchedFile
from wireproof.suites.acp.client.editor import PERMISSION
from wireproof.suites.acp.client.intents import Intent
from wireproof.suites.acp.client.progress import LiveSession, LiveTurn, Progress, Skip, describe
from wireproof.suites.acp.client.scripted_setup import ScriptProgress
from wireproof.suites.acp.client.session_client import BRIEF_SECONDS, SessionClient

# These four are idle seconds, which `AgentProcess.wait_while_at_work` explains.
# From a prompt to its request to the scripted model.
_CALL_SECONDS = 15.0
# From a cancel to the end of the turn and of the model's stream.
_STOP_SECONDS = 3.0
# From there, with nothing left to wait for, to the end of the turn.
_END_SECONDS = 7.0
# From a failure of the model to the end of the turn. After that, the agent's next try succeeds.
_RETRY_SECONDS = 1.5

# For a real model's first word on the first prompt, and the same once the agent has logged an error
# of its provider. The first prompt asks for one word, and a dead model must show soon.
_FIRST_WORD_SECONDS = 45.0
_FIRST_WORD_SECONDS_AFTER_ERROR = 15.0
# An agent that has told of so many errors of its provider in one turn is trying without end.
_MOST_PROVIDER_ERRORS = 3


class Client(SessionClient):
    def __init__(self, agent: AgentRun, process: AgentProcess, progress: Progress) -> None:
        super().__init__(agent, process, progress)
        self.intents = progress.intents
        self.model = agent.scripted.model if agent.scripted else None
        # False once the agent has not asked permission, as it may not under these capabilities.
        self.may_be_asked = True
        self._watched_files: list[WatchedFile] = []

    @property
    def can_replay(self) -> bool:
        return self.offers("loadSession")

    def reopen_with_replay(self, session: LiveSession) -> bool:
        return self.reopen("session/load", session)

    def start_replay(self, session: LiveSession) -> Request:
        """As `reopen_with_replay`, without waiting for the answer."""
        return self.peer.start("session/load", session.reopening())

    def send_prompt(self, params: Json, probe: Mapping[str, Json] | None) -> Request:
        """Gives the request whose response ends the turn, with `stopReason` in its result."""
        return self.peer.start("session/prompt", params, probe)

    def cancel(self, session: LiveSession) -> None:
        self.peer.notify("session/cancel", session.params())

    def close(self, session: LiveSession) -> None:
        self.peer.start("session/close", session.params())

    def need_prompt(self) -> None:
        """Skip if no prompt is left, or if the very first turn never came back."""
        progress, most = self.progress, self.spec.max_prompts
        if progress.first_prompt and not progress.first_prompt.done:
            raise Skip
        if most is not None and progress.prompts_sent >= most:
            progress.prompts_withheld += 1
            raise Skip

    def begin_turn(
        self,
        session: LiveSession,
        intent: Intent,
        blocks: Sequence[Json] = (),
        grant: bool = False,
        gives: Mapping[str, str] | None = None,
        **more: Json,
    ) -> LiveTurn:
        """`gives` holds a phrase or a digest for each of the `blocks` that must reach the model."""
        self.need_prompt()
        self.progress.prompts_sent += 1
        editor = self.editor
        editor.granting, editor.cancelling, editor.undecided = grant, False, False
        editor.said.pop(session.id, None)
        text, probe = intent.english, dict(intent.probe)
        marker, script = "", ScriptProgress()
        if scripted := self.agent.scripted:
            given = {**session.gives, **(gives or {})}
            watch = [*intent.watch, *given.values()]
            marker = scripted.model.add_script(intent.steps, session.folder, watch)
            script = scripted.scripts[marker]
            text += f" ({marker})"
            probe["script"] = marker
            if given:
                probe["gives"] = given
        if "relative" in probe and self.agent.launch_folder:
            probe["launch"] = str(self.agent.launch_folder.resolve())
        if intent.model_fails:
            probe["modelFails"] = True
        if file := self._watch_file(session, intent):
            probe["writes"] = file.name
        params = session.params(prompt=[{"type": "text", "text": text}, *blocks], **more)
        request = self.send_prompt(params, probe or None)
        self.progress.first_prompt = self.progress.first_prompt or request
        return LiveTurn(
            session, intent, request, marker, script, file, editor.work_seen[session.id]
        )

    def finish_turn(self, turn: LiveTurn) -> None:
        """Wait for the turn's end. What the agent sends after it is heard before anything else."""
        if self.model and turn.intent.model_fails:
            self.process.listen_patiently(
                lambda: turn.done or turn.script.has_failed, _CALL_SECONDS
            )
            if not self.process.listen_patiently(lambda: turn.done, _RETRY_SECONDS):
                self.model.end_script(turn.marker)
        self.peer.wait(turn.request, self.timeouts.turn)
        self.sync()
        if self.model:
            self.model.end_script(turn.marker)
        if turn.file:
            self._look_at(turn.file)

    def turn(self, session: LiveSession, intent: Intent | None = None, **details: Json) -> LiveTurn:
        """A whole turn, by default a short reply. It ends the run if the agent has no model."""
        turn = self.begin_turn(session, intent or self.intents.reply(), **details)
        is_first = not self.progress.turns_ended
        if is_first:
            self._await_first_sign_of_model(turn)
        self.finish_turn(turn)
        if self.logs_in_after(turn.request):
            return self.turn(session, intent, **details)
        if turn.request.code == Code.LOGIN_NEEDED and is_first:
            raise self.login_error(turn.request)
        if self.model is None:
            self._check_real_model(turn)
        elif is_first and not turn.script.was_called:
            raise self._model_unused(turn)
        self.progress.turns_ended += turn.stop_reason is not None
        return turn

    def turn_under_way(self, session: LiveSession, intent: Intent, seconds: float) -> LiveTurn:
        """Start a turn, and come back at its first sign of work, or after so long without one."""
        turn = self.begin_turn(session, intent)
        if self.model:
            self.await_holding(turn)
        else:
            self.peer.hold(lambda _: True)
            self.peer.listen(lambda: self.shows_work(turn), min(seconds, self.timeouts.turn / 2))
        return turn

    def shows_work(self, turn: LiveTurn) -> bool:
        has_updates = self.editor.work_seen[turn.session.id] > turn.work_seen_before
        return turn.done or bool(self.peer.held) or has_updates

    def await_model_call(self, turn: LiveTurn) -> bool:
        """Gives whether the agent has called the scripted model for this turn, or has ended it."""
        return self.process.listen_patiently(
            lambda: turn.done or turn.script.was_called, _CALL_SECONDS
        )

    def await_holding(self, turn: LiveTurn, idle_seconds: float = _CALL_SECONDS) -> None:
        """Wait until the scripted model holds its reply open, as the turn's script tells it to."""
        if self.model:
            self.process.listen_patiently(lambda: turn.done or turn.script.is_holding, idle_seconds)

    def release_script(self, turn: LiveTurn) -> None:
        if self.model:
            self.model.release(turn.marker)

    def turn_asking(self, session: LiveSession, intent: Intent) -> LiveTurn:
        """Start a turn, and come back while its first permission request is open."""
        turn = self.begin_turn(session, intent)
        self.peer.hold(lambda request: request["method"] == PERMISSION)
        self.peer.wait(turn.request, self.timeouts.turn, unless=lambda: self.peer.held)
        return turn

    def interrupt(
        self, turn: LiveTurn, *interruptions: Callable[[], object], eager: bool = False
    ) -> bool:
        """Interrupt a turn so that the trace can show that the agent knew.

        Requests that are held get their answers once the agent has read the interruption, lest an
        SDK run their handlers first; if `eager`, at once. Gives whether the turn went wrong before
        those answers, which proves nothing and calls for an eager attempt.
        """
        for interruption in interruptions:
            if not turn.done:
                interruption()
                later = self.harmless_request(**self.on_the_stream_of(turn.session.id))
                self.peer.send(later)
                self.wait_briefly(later, unless=lambda: eager or turn.done)
        left_waiting = turn.done and bool(self.peer.held)
        self.release(cancelled=True)
        if self.model:
            self._see_model_stopped(turn)
        self.finish_turn(turn)
        return left_waiting and turn.stop_reason != "cancelled"

    def release(self, cancelled: bool) -> None:
        """Answer the agent's requests that were held, as cancelled or as the editor would."""
        self.editor.cancelling = cancelled
        self.peer.release()

    def tidy_up(self) -> None:
        # A write that the agent did not stop may land well after its turn.
        for file in self._watched_files:
            self._look_at(file)
        super().tidy_up()

    def _see_model_stopped(self, turn: LiveTurn) -> None:
        """Record what the agent leaves running, and then let the script run to its end."""
        script, process = turn.script, self.process

        def commands() -> list[psutil.Process]:
            seconds = turn.intent.sleeps
            return sleepers(process.child.tree, seconds) if seconds and process.child else []

        process.listen_patiently(
            lambda: turn.done and not script.open_calls and not commands(), _STOP_SECONDS
        )
        for call in sorted(script.open_calls):
            process.observe(Source.MODEL, event="still_open", call=call, marker=turn.marker)
        for command in commands():
            process.observe(Source.PROCESS, event="still_running", marker=turn.marker)
            with suppress(psutil.Error):
                command.kill()
        self.release_script(turn)
        if not process.listen_patiently(lambda: turn.done, _END_SECONDS):
            process.observe(Source.PROCESS, event="still_unanswered", marker=turn.marker)

    def _watch_file(self, session: LiveSession, intent: Intent) -> WatchedFile | None:
        launch_folder = self.agent.launch_folder
        # An agent at a URL may have a disk of its own.
        if not intent.writes or launch_folder is None:
            return None
        if intent.exists:
            (session.folder / intent.writes).write_text("what was here before\n")
        path = session.folder / intent.writes
        file = WatchedFile(session.id, path, launch_folder, is_unique=self.model is not None)
        self._watched_files.append(file)
        return file

    def _look_at(self, file: WatchedFile) -> None:
        changed_in = file.changed_in()
        if file.recorded is None or set(changed_in) - set(file.recorded):
            file.recorded = changed_in
            self.process.observe(Source.DISK, **file.facts(changed_in))
        file.clear_launch_folder()

    def _said_in(self, turn: LiveTurn) -> str:
        return self.editor.said.get(turn.session.id, "")

    def _model_unused(self, turn: LiveTurn) -> SetupError:
        assert self.model
        lines = [why_no_turn(self.model.events.all()) or "The scripted model played no script."]
        if turn.done:
            lines.append(f"The first prompt got {describe(turn.request)}")
        if said := self._said_in(turn):
            lines.append(f"The agent said {show(said, 300)}")
        return SetupError("\n".join(lines))

    def _await_first_sign_of_model(self, turn: LiveTurn) -> None:
        if self.model:
            if not self.await_model_call(turn):
                raise self._model_unused(turn)
            return
        while not (cause := self._why_model_seems_dead(turn)):
            is_in_trouble = model_trouble.provider_errors_in(self._said_in(turn))
            if turn.done or (self.shows_work(turn) and not is_in_trouble):
                return
            self.peer.listen(lambda: turn.done, BRIEF_SECONDS / 10)
        # An agent that answers a cancel is alive, and was waiting for its model. One that does
        # not has lost the prompt, which the rules judge.
        self.peer.notify("session/cancel", turn.session.params(), {"givesUp": True})
        self.process.listen_patiently(lambda: turn.done, min(_STOP_SECONDS, self.timeouts.turn))
        said = self._said_in(turn)
        # Some agents end a cancelled turn with end_turn too, so only words show a late answer.
        has_answered_late = turn.stop_reason == "end_turn" and bool(said)
        if model_trouble.provider_errors_in(said) or (turn.done and not has_answered_late):
            raise self._dead_model(f"the agent finished no turn: {cause}")

    def _why_model_seems_dead(self, turn: LiveTurn) -> str:
        """For a first turn that is still running. Empty while there is hope."""
        if turn.done:
            return ""
        said, waited = self._said_in(turn), time.monotonic() - turn.request.sent_at
        if model_trouble.provider_errors_in(said) >= _MOST_PROVIDER_ERRORS:
            return f"it keeps trying its model, and said {show(said, 300)}"
        patience = _FIRST_WORD_SECONDS
        if model_trouble.last_provider_error(self.peer.transport.stderr):
            patience = _FIRST_WORD_SECONDS_AFTER_ERROR
        patience = self.spec.turn_timeout or min(patience, self.timeouts.turn)
        if waited < patience:
            return ""
        return f"its model gave no answer in {patience:g} s (--turn-timeout gives it longer)"

    def _check_real_model(self, turn: LiveTurn) -> None:
        """If a turn looks like the model's failure, a plain one in a new session decides."""
        if not model_trouble.sign_of_trouble(turn, self._said_in(turn)):
            return
        self.need_prompt()
        control = self.begin_turn(self.new_session(), self.intents.reply())
        self.finish_turn(control)
        if sign := model_trouble.sign_of_trouble(control, self._said_in(control)):
            has_worked = self.progress.turns_ended
            what = (
                "the agent's model stopped working" if has_worked else "the agent finished no turn"
            )
            raise self._dead_model(f"{what}: a plain prompt {sign}")

    def _dead_model(self, cause: str) -> SetupError:
        lines = [cause]
        if logged := model_trouble.last_provider_error(self.peer.transport.stderr):
            lines.append(f"stderr: {logged}")
        return SetupError("\n".join([*lines, model_trouble.ADVICE]))
