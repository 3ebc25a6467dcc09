"""What `wireproof validate` judges: logs of events and commands, and a health response."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from wireproof.core.files import read_json, read_lines
from wireproof.core.jsonvalue import Json, JsonError, parse_json, show
from wireproof.core.results import Finding
from wireproof.engine.suite import Context, FileKind, gist
from wireproof.engine.tally import Tally
from wireproof.suites.kestrel.oracle import execution_of
from wireproof.suites.kestrel.runs import Runs
from wireproof_reference import kestrel
from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.events import ENVELOPE
from wireproof_reference.kestrel.names import ACTIVITY, RUN_ENDINGS
from wireproof_reference.kestrel.streams import has_unknown_name

_NAMED_COMMAND_RULES = {
    **dict.fromkeys(["runner.ping", "run.cancel", "run.start"], "command.run"),
    "conversation.message.submit": "conversation.submit",
    "conversation.messages.list": "conversation.list",
    "operator.control": "recovery.control",
    "mission_control.project.get": "mission.payloads",
    "mission_control.action.execute": "mission.payloads",
    "project.action": "project.actions",
    **dict.fromkeys(["project.snapshot.get", "task.graph.update"], "project.state"),
    "workspace.validation.run": "command.validation-run",
}
_NAMED_EVENT_RULES = {
    **dict.fromkeys(["run.started", *RUN_ENDINGS, "operator.controlled"], "event.lifecycle"),
    **dict.fromkeys(["runner.error", "runner.pong", "task.updated"], "event.lifecycle"),
    **dict.fromkeys(ACTIVITY, "event.activity"),
    **dict.fromkeys(["conversation.message.routed", "conversation.messages"], "conversation.page"),
    "mission_control.project": "mission.payloads",
}
# For every other type, the first stem that its name starts with.
_RULES_BY_STEM = {
    "profile.": "profile.payloads",
    "execution-profile.": "profile.payloads",
    "mcp.": "mcp.payloads",
    "job.run": "job.input",
    "job.": "job.events",
    "session.": "session.payloads",
    "operator.": "operator.views",
    "task.graph": "project.views",
    "project.": "project.views",
    "workspace.changes": "workspace.changes",
    "workspace.feedback": "workspace.feedback",
    "workspace.review": "workspace.review",
    "workspace.validation": "workspace.validation",
    "workspace.git": "workspace.git",
    "workspace.": "workspace.checkpoints",
    "user.terminal": "user-terminal.payloads",
}
# Some parts of a payload have a rule of their own. The first that fits is cited.
_INNER_RULES = {
    "/payload/result/output/waitFor": "terminal.wait-for",
    "/payload/result/output": "terminal.output",
    "/payload/terminalOutcomes/": "conversation.outcomes",
    "/payload/turn/attachments": "command.attachments",
    "/payload/input/turn/attachments": "command.attachments",
    "/payload/attachments": "command.attachments",
    "/payload/turn/": "command.turn",
}


def _rules_of(types: Iterable[str], named: dict[str, str]) -> dict[str, str]:
    def by_stem(name: str) -> str:
        return next(rule for stem, rule in _RULES_BY_STEM.items() if name.startswith(stem))

    return {name: named.get(name) or by_stem(name) for name in types}


_COMMAND_RULES = _rules_of(kestrel.RUNNER_COMMAND_TYPES, _NAMED_COMMAND_RULES)
_EVENT_RULES = _rules_of(kestrel.RUNNER_EVENT_TYPES, _NAMED_EVENT_RULES)
_check_envelope = partial(checked, ENVELOPE)


def _finding(error: kestrel.KestrelError, record: Json, place: str) -> Finding:
    return Finding(str(error), place=place, pointer=error.pointer, input=show(record, 400))


def _member(record: Json, name: str) -> Json:
    return record.get(name) if isinstance(record, dict) else None


class _Log:
    def __init__(self, context: Context, tally: Tally, commands: bool) -> None:
        self._tally, self._has_commands = tally, commands
        self._parse_command = partial(
            kestrel.parse_runner_command_v2, execution=execution_of(context)
        )
        self.runs = Runs(tally)

    def _is_command(self, record: Json) -> bool:
        """Some names are both a command and its response, and only an event has a `ts`."""
        name = _member(record, "type")
        is_command = kestrel.is_runner_command_type(name)
        if is_command != kestrel.is_runner_event_type(name):
            return is_command
        return self._has_commands and _member(record, "ts") is None

    def _parses(
        self,
        parse: Callable[[Json], object],
        envelope: str,
        rules: dict[str, str],
        record: Json,
        place: str,
    ) -> bool:
        try:
            parse(record)
        except kestrel.KestrelError as error:
            rule, name = envelope, ""
            if error.pointer.startswith("/payload") and (name := record["type"]) in rules:
                inner = (r for start, r in _INNER_RULES.items() if error.pointer.startswith(start))
                rule = next(inner, rules[name])
            kind = gist(f"{name} {error}")
            self._tally.broke(f"kestrel.{rule}", _finding(error, record, place), kind)
            return False
        self._tally.held(f"kestrel.{envelope}")
        if record["type"] in rules:
            self._tally.held(f"kestrel.{rules[record['type']]}")
        return True

    def _judge_action(self, command: Json, place: str) -> None:
        """The command itself is valid, so an action that the runner will refuse only warns."""
        rule = "kestrel.mission.actions"
        try:
            kestrel.parse_mission_control_action(command["payload"]["action"])
        except kestrel.KestrelError as error:
            error.pointer = f"/payload/action{error.pointer}"
            finding = _finding(error, command, place)
            finding = replace(finding, message=f"the runner would refuse this action: {error}")
            self._tally.broke(rule, finding, gist(str(error)), warn=True)
        else:
            self._tally.held(rule)

    def unreadable(self, error: JsonError, place: str) -> None:
        rule = f"kestrel.{'command' if self._has_commands else 'event'}.envelope"
        self._tally.broke(rule, Finding(str(error), place=place), "not JSON")

    def add(self, record: Json, place: str) -> None:
        if self._is_command(record):
            self._has_commands = True
            if self._parses(self._parse_command, "command.envelope", _COMMAND_RULES, record, place):
                self.runs.sent(record)
                if record["type"] == "mission_control.action.execute":
                    self._judge_action(record, place)
        elif has_unknown_name(record):
            if not self._parses(_check_envelope, "event.envelope", {}, record, place):
                return
            message = f"unknown event {show(record['type'], 80)}: the owner's parser refuses it"
            finding = Finding(message, place=place, pointer="/type")
            self._tally.broke("kestrel.event.unknown-name", finding, "unknown name", warn=True)
        else:
            self._parses(
                kestrel.parse_runner_event_v2, "event.envelope", _EVENT_RULES, record, place
            )
            # A malformed ending is still an ending, and is not reported again as a missing one.
            if kestrel.is_runner_event_type(_member(record, "type")):
                self.runs.received(record, place)


def _json_texts(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a JSON Lines file, or the one-line `data:` fields of server-sent events."""
    for number, line in read_lines(path):
        if not line.startswith((":", "event:", "id:", "retry:")):
            yield number, line.removeprefix("data:")


def _judge_log(path: Path, context: Context, tally: Tally, commands: bool) -> None:
    log, name = _Log(context, tally, commands), str(path)
    for number, text in _json_texts(path):
        try:
            record = parse_json(text)
        except JsonError as error:
            log.unreadable(error, f"{name}:{number}")
        else:
            log.add(record, f"{name}:{number}")
    log.runs.finish()


def _judge_health(path: Path, context: Context, tally: Tally) -> None:
    response, execution = read_json(path), execution_of(context)
    try:
        kestrel.parse_runner_health_v1(response, execution=execution)
    except kestrel.KestrelError as error:
        rule = "execution" if error.pointer == "/contracts/execution" else "members"
        tally.broke(
            f"kestrel.health.{rule}", _finding(error, response, str(path)), gist(str(error))
        )
    else:
        tally.held("kestrel.health.members")
        tally.held("kestrel.health.execution")


def _opens_with_event(_: Path, record: Json) -> bool:
    name = _member(record, "type")
    if kestrel.is_runner_event_type(name):
        return "payload" in record and ("ts" in record or name not in kestrel.RUNNER_COMMAND_TYPES)
    return has_unknown_name(record) and "." in name and record.keys() >= {"id", "ts", "payload"}


def _opens_with_command(path: Path, record: Json) -> bool:
    known = kestrel.is_runner_command_type(_member(record, "type"))
    return known and "payload" in record and not _opens_with_event(path, record)


def _is_health(_: Path, record: Json) -> bool:
    return str(_member(record, "version")).startswith("runner-health-")


FILE_KINDS = (
    FileKind(
        "kestrel-events",
        "Kestrel runner events, as JSON Lines or server-sent events",
        _opens_with_event,
        partial(_judge_log, commands=False),
    ),
    FileKind(
        "kestrel-commands",
        "Kestrel runner commands as JSON Lines, with or without the events that answer them",
        _opens_with_command,
        partial(_judge_log, commands=True),
    ),
    FileKind("kestrel-health", "A Kestrel runner's health response", _is_health, _judge_health),
)
