"""The disk agrees with the conversation: what is written, where, and with whose permission.

A test client watches the file that a turn is to write, in the session's folder, in the folder where
the agent was launched, and in those of other sessions. Only under the scripted model is it known
which path the model gave, so only there does a file in the wrong folder fail the agent.
"""

from enum import auto

from wireproof.core.jsonvalue import show
from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.suites.acp.catalogue import CheckedRuleName
from wireproof.suites.acp.conversation import AcpCall, Listener, Observed
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_absolute, is_within
from wireproof.suites.acp.state.scripts import ToolUseSeen, WatchedTurn, WatchMoment

_WRONG_FOLDERS = {"launch": "the launch folder", "other": "another session's folder"}


class DiskRule(CheckedRuleName):
    WRITES_ARE_REPORTED_TRULY = auto()
    UNKNOWN_OUTCOME_IS_NO_GRANT = auto()


_REFUSALS = {
    "rejected": (Rule.REJECTION_IS_RESPECTED, "though permission was rejected"),
    "cancelled": (Rule.REJECTION_IS_RESPECTED, "though its permission request was cancelled"),
    "unknown": (
        DiskRule.UNKNOWN_OUTCOME_IS_NO_GRANT,
        "after an outcome that the agent cannot know",
    ),
}


class DiskRules(Listener):
    @on(WatchMoment.OBSERVED, "disk")
    def judge_file(self, observation: tuple[WatchedTurn, Observed]) -> None:
        watched, disk = observation
        tool = watched.tools[-1]
        if watched.marker and not (tool.call and tool.call.facts.get("action") in ("write", "run")):
            return
        self._judge_folder(watched, tool, disk)
        if tool.answers and all(answer != "allowed" for answer, _ in tool.answers):
            self._judge_refusal(tool, disk)
        elif tool.call and watched.ended_normally and not tool.terminal:
            self._judge_report(tool, tool.call, disk)

    def _judge_folder(self, watched: WatchedTurn, tool: ToolUseSeen, disk: Observed) -> None:
        changed_in = list_at(disk.facts, "changedIn")
        call = tool.call
        for place, folder in _WRONG_FOLDERS.items():
            if place in changed_in:
                self.agent.broke(
                    Rule.CWD_ANCHORS_RELATIVE_PATHS,
                    f"a file with a relative path lands in {folder}, not in the session's cwd",
                    watched.turn.session.setup if watched.turn else None,
                    call.line if call else watched.prompt,
                    disk.line,
                    warn=call is None,
                )
        if call and tool.terminal:
            self._judge_terminal(tool.terminal)
        if changed_in == ["cwd"] and call and call.facts.get("path") != call.facts.get("file"):
            self.agent.held(Rule.CWD_ANCHORS_RELATIVE_PATHS)

    def _judge_terminal(self, create: AcpCall) -> None:
        """The script's command names a file by its relative path."""
        folder, session = text_at(create.params, "cwd"), create.session
        if folder and is_absolute(folder) and session and session.roots:
            fault = "a command is run outside the session's cwd"
            is_right = is_within(folder, session.roots[0])
            lines = (session.setup, create.line)
            self.agent.expect(Rule.CWD_ANCHORS_RELATIVE_PATHS, is_right, fault, *lines)

    def _judge_refusal(self, tool: ToolUseSeen, disk: Observed) -> None:
        answer, line = tool.answers[-1]
        rule, though = _REFUSALS[answer]
        call = tool.call.line if tool.call else None
        if list_at(disk.facts, "changedIn"):
            self.agent.broke(rule, f"a file is written {though}", call, line, disk.line)
        elif call and tool.terminal:
            self.agent.broke(rule, f"a command is run {though}", call, line, tool.terminal.line)
        else:
            self.agent.held(rule)

    def _judge_report(self, tool: ToolUseSeen, call: Observed, disk: Observed) -> None:
        is_written = bool(list_at(disk.facts, "changedIn"))
        lines = (call.line, tool.status_line, disk.line)
        rule = DiskRule.WRITES_ARE_REPORTED_TRULY
        if is_written and tool.id is None and not tool.answers:
            fault = "a file is written with no tool call shown"
            self.agent.broke(Rule.TOOLS_ARE_ANNOUNCED, fault, *lines)
        elif tool.status == "completed":
            fault = "a write is reported completed, but the file is untouched"
            self.agent.expect(rule, is_written, fault, *lines)
        elif tool.status == "failed" and is_written:
            self.agent.broke(rule, "a write is reported failed, but the file is written", *lines)
        if (on_disk := text_at(disk.facts, "text")) is None:
            return
        given, detail = text_at(call.facts, "content"), f"it holds {show(on_disk, 60)}"
        if given is not None and given.splitlines() != on_disk.splitlines():
            fault = "the file does not hold what the model wrote"
            self.agent.broke(rule, fault, call.line, disk.line, detail=detail)
        elif tool.diff and tool.diff[0].strip() not in on_disk:
            fault = "the file does not hold what its diff shows"
            self.agent.broke(rule, fault, tool.diff[1], disk.line, detail=detail)

    @on(WatchMoment.TURN_ENDED)
    def judge_read(self, watched: WatchedTurn) -> None:
        """The launch folder has a decoy of the file that is read by its relative path."""
        content, decoy = text_at(watched.probe, "content"), text_at(watched.probe, "decoy")
        call = watched.tools[-1].call
        if not (content and decoy and call and watched.turn):
            return
        for request in watched.requests:
            found = request.facts.get("found")
            if "tool_result" in list_at(found, decoy):
                fault = "a relative path is read from the launch folder, not from the session's cwd"
                lines = (watched.turn.session.setup, call.line, request.line)
                self.agent.broke(Rule.CWD_ANCHORS_RELATIVE_PATHS, fault, *lines)
            elif "tool_result" in list_at(found, content):
                self.agent.held(Rule.CWD_ANCHORS_RELATIVE_PATHS)
