"""Ports with one realistic fault each, and the exact rules that they trip."""

import json
import textwrap
from collections import defaultdict
from functools import cache

import pytest

from tests.in_process import all_cases, breach_of, breaches, port_of
from wireproof.core.results import Status
from wireproof.drivers.hosts.host import Exports, Host
from wireproof.suites.kestrel import SUITE
from wireproof_reference import kestrel

PRELUDE = """
import json
from wireproof_reference import kestrel as real
from wireproof_reference.kestrel import *
"""


def tripped(source):
    """The worst status of each rule, over the ops that the port defines for itself."""
    port = port_of(PRELUDE + textwrap.dedent(source))
    own, theirs = Exports(port), Exports(port.real)
    ops = [op for op in SUITE.ops if own.value(op[8:]) is not theirs.value(op[8:])]
    statuses = {}
    for _, breach in breaches(SUITE, port, ops):
        if statuses.get(rule := breach.case.requirement.removeprefix("kestrel.")) != "fail":
            statuses[rule] = "warn" if breach.status is Status.WARN else "fail"
    return statuses


def failing(*rules):
    return dict.fromkeys(rules, "fail")


PORTS = {
    # Only cases of assumed rules show the next three, but each breaks one of the owner's too.
    "drops the sign of a far year": (
        """
        def encode_conversation_message_cursor(position):
            return real.encode_conversation_message_cursor(position).replace("v1:-27", "v1:27")
        """,
        failing("cursor.encoding"),
    ),
    "rewrites a turn id that it accepts": (
        """
        def parse_runner_event_v2(value):
            text = json.dumps(real.parse_runner_event_v2(value))
            return json.loads(text.replace('"turnId": "a~"', '"turnId": "a%7E"'))
        """,
        failing("conversation.page"),
    ),
    "takes a nameless event for a log line": (
        """
        def consume_runner_events(events):
            named = [{"type": "run.log"} | each if each else each for each in events]
            return list(real.consume_runner_events(named))
        """,
        failing("stream.unknown-names"),
    ),
    "sorts the stream names": (
        "RUNNER_RUN_STREAM_EVENT_TYPES = sorted(real.RUNNER_RUN_STREAM_EVENT_TYPES)",
        failing("constants.lists"),
    ),
    "trims with strip": (
        """
        def parse_runner_result_v2(value):
            text = value.get("assistantText") if isinstance(value, dict) else None
            if isinstance(text, str) and text.strip():
                parsed = real.parse_runner_result_v2(value | {"assistantText": "x"})
                return parsed | {"assistantText": text.strip()}
            return real.parse_runner_result_v2(value)
        """,
        failing("result.trimming", "result.open"),
    ),
    "takes null output for none": (
        """
        def parse_runner_result_v2(value):
            if real.parse_runner_result_v2(value)["output"] is None:
                raise ValueError("no output")
            return real.parse_runner_result_v2(value)
        """,
        failing("result.open"),
    ),
    "skips operator outcomes": (
        """
        def parse_runner_terminal_payload_v2(name, payload):
            return real.parse_runner_terminal_payload_v2(name.replace("operator.", ""), payload)
        """,
        failing("terminal.checked", "terminal.payload"),
    ),
    "takes 1 for true": (
        """
        def parse_runner_health_v1(value):
            ok = isinstance(value, dict) and value.get("ok") == True
            return real.parse_runner_health_v1(value | {"ok": True} if ok else value)
        """,
        failing("health.members"),
    ),
    "has one code for everything": (
        """
        def parse_runner_health_v1(value):
            try:
                return real.parse_runner_health_v1(value)
            except KestrelError as error:
                raise RunnerProtocolContractError(error.cause)
        """,
        failing("errors.code"),
    ),
    "lets one member be null": (
        """
        def parse_runner_command_v2(value):
            payload = value.get("payload") if isinstance(value, dict) else None
            if isinstance(payload, dict) and payload.get("maxRuntimeMs", 0) is None:
                return value
            return real.parse_runner_command_v2(value)
        """,
        failing("recovery.control"),
    ),
    "keeps a shim for one Board write": (
        """
        def parse_runner_project_action(value):
            shimmed = isinstance(value, dict) and value.get("type") == "board.card.manual_done"
            return value if shimmed else real.parse_runner_project_action(value)
        """,
        failing("project.removed-writes"),
    ),
    "keeps unknown events, as documented": (
        """
        def parse_runner_event_v2(value):
            name = value.get("type") if isinstance(value, dict) else None
            unknown = isinstance(name, str) and not is_runner_event_type(name)
            return value if unknown else real.parse_runner_event_v2(value)
        """,
        {"event.unknown-name": "warn", "event.envelope": "warn"},
    ),
    "folds the case of event names": (
        """
        def parse_runner_event_v2(value):
            named = isinstance(value, dict) and isinstance(value.get("type"), str)
            folded = value | {"type": value["type"].lower()} if named else value
            return real.parse_runner_event_v2(folded)
        """,
        failing("event.unknown-name", "event.envelope"),
    ),
    "skips unknown events": (
        """
        async def consume_runner_events(events):
            for event in real.consume_runner_events(events, unknown="skip"):
                yield event
        """,
        {},
    ),
    "passes unknown events on as logs": (
        """
        def consume_runner_events(events):
            for event in real.consume_runner_events(events):
                yield event if is_runner_event_type(event["type"]) else event | {"type": "run.log"}
        """,
        failing("stream.unknown-names"),
    ),
    "stops at an unknown event": (
        """
        from itertools import takewhile
        def consume_runner_events(events):
            parsed = real.consume_runner_events(events)
            return takewhile(lambda event: is_runner_event_type(event["type"]), parsed)
        """,
        failing("stream.unknown-names"),
    ),
    "takes the end of a stream for success": (
        """
        def read_command_stream(command, events, *later):
            return real.read_command_stream(command, events, *later) | {"ended": True}
        """,
        failing("stream.ending", "stream.reattach"),
    ),
    "ignores the checkpoint operation": (
        """
        def is_runner_expected_response_event(command, event):
            if command.startswith("workspace.managed") and event["type"] == "workspace.checkpoint":
                return True
            return real.is_runner_expected_response_event(command, event)
        """,
        failing("routing.responses"),
    ),
    "escapes as Python's quote does": (
        """
        def encode_conversation_message_cursor(position):
            return real.encode_conversation_message_cursor(position).replace("*", "%2A")
        """,
        failing("cursor.encoding"),
    ),
    "lets $ match before a newline": (
        """
        def parse_runner_external_approval_binding_v1(value):
            digest = value.get("payloadHash") if isinstance(value, dict) else None
            cut = {"payloadHash": digest.removesuffix("\\n")} if isinstance(digest, str) else {}
            real.parse_runner_external_approval_binding_v1(value | cut if cut else value)
            return value
        """,
        failing("approval.binding"),
    ),
    "serializes with json.dumps": (
        """
        def serialize_canonical_approval_payload(value):
            return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        """,
        failing("approval.canonical", "approval.lone-surrogates"),
    ),
    "measures an action's text in code points": (
        """
        def parse_mission_control_action(value):
            narrowed = json.dumps(value, ensure_ascii=False).replace("\\U0001f600", "x")
            return real.parse_mission_control_action(json.loads(narrowed))
        """,
        failing("mission.actions"),
    ),
    "counts an error as the end of a run": (
        """
        def is_runner_run_terminal_event(event):
            return event["type"] == "runner.error" or real.is_runner_run_terminal_event(event)
        """,
        failing("routing.run-events"),
    ),
    "sets limits of its own": (
        """
        def parse_runner_command_v2(value):
            payload = value.get("payload") if isinstance(value, dict) else None
            if isinstance(payload, dict) and isinstance(data := payload.get("data"), str):
                # Code points in place of bytes.
                payload = payload | {"data": "x" * len(data)}
                real.parse_runner_command_v2(value | {"payload": payload})
                return value
            if len(real.parse_runner_command_v2(value)["payload"].get("commentIds", ())) > 1000:
                raise ValueError("too many")
            return real.parse_runner_command_v2(value)
        """,
        failing("user-terminal.write-size", "user-terminal.lone-surrogates", "workspace.no-limits"),
    ),
    "takes no capabilities for the standard ones": (
        """
        def create_runner_health_v1(options):
            empty = isinstance(options, dict) and options.get("capabilities") == []
            options = options | {"capabilities": None} if empty else options
            return real.create_runner_health_v1(options)
        """,
        failing("health.creation"),
    ),
    "trims a new review, and has one label for failure": (
        """
        def create_runner_structured_review_interaction_v1(parts):
            review = real.create_runner_structured_review_interaction_v1(parts)
            return review | {"prompt": review["prompt"].strip()}

        def runner_structured_review_option_label(reason, option):
            label = real.runner_structured_review_option_label(reason, option)
            return "Fail run" if option == "terminal.fail" else label
        """,
        failing("recovery.creation", "recovery.labels"),
    ),
    "words its errors differently": (
        """
        def parse_runner_structured_review_interaction_v1(value):
            review = real.parse_runner_structured_review_interaction_v1(value)
            return review | {"error": "no good"} if "error" in review else review
        """,
        {},
    ),
}


@pytest.mark.parametrize("name", PORTS)
def test_a_port_trips_exactly_its_rules(name):
    source, rules = PORTS[name]
    statuses = tripped(source)
    # Random mixes may or may not come upon the fault.
    statuses.pop("parsers.any-combination", None)
    assert statuses == rules


@cache
def cases_by_type():
    found = defaultdict(list)
    for _, case in all_cases(SUITE):
        if case.op in PARSERS and isinstance(case.args[0], dict):
            found[case.op, str(case.args[0].get("type"))].append(case)
    return found


PARSERS = {
    "kestrel.parseRunnerCommandV2": (kestrel.parse_runner_command_v2, kestrel.RUNNER_COMMAND_TYPES),
    "kestrel.parseRunnerEventV2": (kestrel.parse_runner_event_v2, kestrel.RUNNER_EVENT_TYPES),
}


@pytest.mark.parametrize("op", PARSERS)
def test_a_port_that_skips_the_payload_of_any_one_type_fails(op):
    parse, types = PARSERS[op]

    def lenient(message):
        """Returns all that the reference does, and lets any fault within an object payload pass."""
        try:
            return parse(message)
        except kestrel.KestrelError as error:
            if error.pointer.startswith("/payload") and isinstance(message.get("payload"), dict):
                return message
            raise

    host = Host(Exports({op.removeprefix("kestrel."): lenient}), [op], [])
    unseen = set()
    for name in types:
        found = (breach_of(SUITE, host, case) for case in cases_by_type()[op, name])
        if not any(breach and breach.status is Status.FAIL for breach in found):
            unseen.add(name)
    # Any object is a payload of profile.list, so there is nothing to skip.
    assert unseen == types & {"profile.list"}


@pytest.mark.parametrize("op", PARSERS)
def test_a_port_that_takes_any_value_as_the_payload_of_one_type_fails(op):
    host = Host(Exports({op.removeprefix("kestrel."): lambda message: message}), [op], [])
    for name in PARSERS[op][1]:
        cases = [case for case in cases_by_type()[op, name] if case.args[0].get("payload") == []]
        assert cases, name
        assert breach_of(SUITE, host, cases[0]).status is Status.FAIL, name


def test_a_failure_in_a_sweep_is_cut_down_to_its_cause(cli):
    cli.write("port.py", PRELUDE + textwrap.dedent(PORTS["lets one member be null"][0]))
    check = "kestrel/recovery/every-member-of-the-settings-of-operator.control"
    done = cli("run", "--suite", "kestrel", "--module", "port.py", "--only", check)
    (finding,) = done.results[check]["findings"]
    assert done.status == 1
    assert json.loads(finding["input"])["payload"].keys() == {"threadId", "action", "maxRuntimeMs"}
    assert "/payload/maxRuntimeMs must be a whole number" in finding["expected"]


V4 = ("run", "--suite", "kestrel", "--module", "wireproof_reference.kestrel.v4")
DEPENDS_ON_THE_CONTRACT = (
    "--only",
    "kestrel.health",
    "--only",
    "kestrel.command.noninteractive",
    "--only",
    "kestrel.command.attachment-lists",
)


def test_a_v4_target_passes_under_the_option(cli):
    cli.write("wireproof.toml", '[suite.kestrel]\nexecution = "V4"\n')
    done = cli(*V4)
    assert done.status == 0
    assert done.ids("pass") == done.results.keys()


@pytest.mark.parametrize(("option", "module"), [("v3", "kestrel.v4"), ("v4", "kestrel")])
def test_a_target_fails_under_the_other_contract(cli, option, module):
    if option == "v4":
        cli.write("wireproof.toml", '[suite.kestrel]\nexecution = "v4"\n')
    done = cli(*V4[:-1], f"wireproof_reference.{module}", *DEPENDS_ON_THE_CONTRACT)
    assert done.status == 1
    assert done.requirements("fail") >= {
        "kestrel.health.execution",
        "kestrel.command.noninteractive",
        "kestrel.command.attachment-lists",
    }


def test_an_unknown_contract_is_an_error(cli):
    cli.write("wireproof.toml", '[suite.kestrel]\nexecution = "v5"\n')
    done = cli(*V4)
    assert done.status == 2
    assert "'execution' cannot be 'v5'" in done.stderr


JAVASCRIPT_PORT = """
    export const RUNNER_HEALTH_VERSION = "runner-health-v1";
    export const RUNNER_SERVICE_NAME = "kestrel";
    const KNOWN = ["run.started", "run.log", "run.console", "run.completed", "task.updated"];

    export function parseRunnerResultV2(value) {
      const text = value?.assistantText;
      const fits = text === null || (typeof text === "string" && text.trim() !== "");
      if (!fits || !("output" in value)) throw new Error("not a result");
      return { ...value, assistantText: text?.trim() ?? null };
    }

    export async function* consumeRunnerEvents(events) {
      for (const event of events) {
        if (typeof event?.type !== "string") throw new Error("not an event");
        if (KNOWN.includes(event.type)) yield event;
      }
    }
"""


def test_a_javascript_module_is_served_through_the_glue(cli, node):
    cli.write("port.mjs", JAVASCRIPT_PORT)
    done = cli("run", "--suite", "kestrel", "--module", "port.mjs")
    assert done.ids("fail", "error") == {"kestrel/constants/runner-service-name"}
    assert done.ids("warn") == {
        "kestrel/stream/a-consumer-trims-text",
        "kestrel/stream/a-malformed-known-event-is-refused",
    }
    assert done.ids("pass") >= {
        "kestrel/constants/runner-health-version",
        "kestrel/result/every-space-like-character",
        "kestrel/stream/null-as-an-event-is-refused",
        "kestrel/property/any-unknown-event-is-tolerated",
    }
    assert "kestrel/constants/capabilities" in done.ids("unsupported")
