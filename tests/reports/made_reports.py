"""Model-written reports, each built to show one thing."""

import json
from dataclasses import replace

from wireproof.core.diff_summary import ChangeKind, DiffCause
from wireproof.core.files import write_text
from wireproof.core.report import Report, Selection, Subject, Target
from wireproof.core.report_file import report_text
from wireproof.core.results import (
    ConversationLine,
    Finding,
    Level,
    Provenance,
    Requirement,
    Result,
    Speaker,
    Status,
)

SHA = "3f9c2a7be41d05c6a8e7f1b2d3c4a5e6f7089123"
OTHER_SHA = "b71e04d9c2a35f68e0d1c2b3a4958677f6e5d4c3"
DIGEST = "5d" * 32
RULES = {
    rule.id: rule
    for rule in [
        Requirement("mail.order", "Messages keep their order.", source="Mail contract, 2.1"),
        Requirement("mail.blank", "A blank subject is refused."),
        Requirement("chat.cancel", "A cancelled turn ends as cancelled."),
        Requirement("chat.secret", "Secrets stay on the host.", unchecked="not seen on the wire"),
    ]
}
WRONG_ORDER = Finding(
    'expected "b", got "c"',
    "0123456789abcdef",
    op="mail.sort",
    input='["b", "a"]',
    expected='{"id": 12345678901234567890, "items": ["a", "b"], "total": 2}',
    got='{"total": 2.0, "items": ["a", "c"], "id": 12345678901234567890}',
    pointer="/items/1",
)
NEVER_ENDED = Finding(
    "no reply in 5 s",
    trace=('> {"method":"session/cancel"}', '< {"method":"session/update"}'),
    stderr="worker stalled\n",
)
# Each part would be live in one of the formats, were it not kept as text.
HOSTILE = (
    "MARK</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- ]]> &amp; \"'"
    " **bold** [a](#link) ``` | @someone #12 www.example.invalid \x00 \x1b[31m \x1b]0;t\x07 \x9b"
    " \ud800 \uffff \u202e \u2028\r\n\n# heading\n```\n</details>END"
)


def result(check, status, *findings, rule="mail.order", note="", repeat=""):
    return Result(check, check.partition("/")[0], rule, Status(status), note, findings, repeat)


def report(*results, **members):
    target = Target("command", "node port.mjs", "my-port", "1.2.0")
    usual = Report("gate", (target,), Subject(SHA), results, RULES, DIGEST, seed=8785, seconds=1.5)
    return replace(usual, **members)


def passing(**members):
    return report(result("mail/keeps-order", "pass"), result("mail/keeps-one", "pass"), **members)


def every_status(**members):
    return report(
        result("mail/keeps-one", "pass"),
        result("mail/keeps-order", "fail", WRONG_ORDER, repeat="wireproof run --only mail/keeps"),
        result("mail/trims", "warn", Finding("kept a space")),
        result("mail/refuses-blank", "gap", Finding("took it"), rule="mail.blank", note="planned"),
        result("mail/exports", "unsupported", note="the target does not offer mail.export"),
        result("chat/cancels", "error", NEVER_ENDED),
        result("chat/cancels-twice", "untested", rule="chat.cancel", note="it never arose"),
        **members,
    )


def parity():
    good = {"passed": True, "sha": SHA}
    proofs = dict.fromkeys(["service", "goldenFixture", "semanticParity"], good)
    drifted = {"passed": False, "sha": SHA, "reason": "the default differs"}
    return (
        {"method": "cron/add", "status": "verified", "evidence": proofs},
        {
            "method": "cron/list",
            "status": "gap",
            "next": ["Give both sides one default."],
            "evidence": proofs | {"semanticParity": drifted},
        },
        {
            "method": "cron/remove",
            "status": "gap",
            "evidence": proofs | {"service": {"passed": True, "sha": OTHER_SHA}},
        },
        {"method": "initialize", "status": "gap", "waiver": "no Service form", "evidence": {}},
    )


SPECIFICATION = "https://example.invalid/protocol/prompt-turn"
CANCEL_IGNORED = Finding(
    "the turn was not answered cancelled",
    "fedcba9876543210",
    place="agent-trace.jsonl:16",
    trace=('12 > {"method":"session/cancel"}', '3 > {"method":"initialize"}'),
    count=252,
    scenario="cancel-while-streaming",
    conversation=(
        ConversationLine(9, Speaker.CLIENT, "session/prompt", '{"id":4,"method":"session/prompt"}'),
        ConversationLine(0, Speaker.NOTE, "2 lines left out"),
        ConversationLine(12, Speaker.CLIENT, "session/cancel", '{"method":"session/cancel"}'),
        ConversationLine(13, Speaker.MODEL, "model: finish", '{"event":"finish"}'),
        ConversationLine(14, Speaker.AGENT, "fs/read_text_file", '{"id":0}'),
        ConversationLine(15, Speaker.CLIENT, "result", '{"id":0,"result":{}}', replies_to=14),
        ConversationLine(16, Speaker.AGENT, "result: end_turn", f'"{"x" * 300}"', 9, faulty=True),
    ),
)


def agent(name="my-agent", failing=(2,)):
    """Twelve rules for an agent, of which 10 and 11 never arise, and five for the other side."""
    rules = [
        Requirement(f"acp.agent.{n}", f"The agent keeps promise {n} in every turn.")
        for n in range(1, 13)
    ]
    rules[1] = replace(rules[1], source=f"{SPECIFICATION}, javascript:alert(1)")
    rules[11] = replace(rules[11], level=Level.SHOULD, provenance=Provenance.OBSERVED)
    others = [Requirement(f"acp.client.{n}", "A client's.", out_of_scope=True) for n in range(5)]

    def outcome(number):
        check, rule = f"acp/agent/promise-{number}", f"acp.agent.{number}"
        if number in failing:
            return result(check, "fail", CANCEL_IGNORED, rule=rule)
        if number in (10, 11):
            return result(check, "untested", rule=rule, note="It never asked; try --mode default.")
        return result(check, "pass", rule=rule)

    return report(
        *sorted(map(outcome, range(1, 13)), key=lambda each: each.id),
        targets=(Target("command", f"{name} --acp", name, "1.0.0"),),
        requirements={rule.id: rule for rule in [*rules, *others]},
    )


def ten_agents():
    return [agent(f"@some-vendor/coding-agent-{n}", failing=(2, n)[: n % 3]) for n in range(10)]


def hostile(text=HOSTILE):
    """Every field that holds text holds this text."""
    names = ["message", "fingerprint", "place", "op", "input", "expected", "pointer", "stderr"]
    said = tuple(ConversationLine(n, who, text, text, 1, True) for n, who in enumerate(Speaker, 1))
    texts = dict.fromkeys([*names, "scenario", "paste"], text)
    finding = Finding(got=f"{text}!", trace=(text, f"2 < {text}"), conversation=said, **texts)
    as_json = replace(finding, expected=json.dumps({text: text}), got=json.dumps({text: [text]}))
    proof = {"passed": True, "sha": text, "reason": text}
    entry = dict.fromkeys(["method", "kind", "status", "reason", "waiver", "serviceMethod"], text)
    waiting = f"{text} unproven"
    return Report(
        command=text,
        targets=(Target(text, f"{text}!", text, text),) * 2,
        subject=Subject(text, dirty=True),
        results=(
            *(Result(f"{text}{s}", text, text, s, text, (finding, as_json), text) for s in Status),
            *(Result(f"{text}{n}", text, text, Status.FAIL, text) for n in range(2)),
            Result(waiting, text, waiting, Status.UNTESTED),
        ),
        requirements={
            name: Requirement(name, text, source=text, unchecked=text)
            for name in (text, waiting, f"{text} unchecked")
        },
        suite_digest=text,
        selection=Selection((text,), (1, 2), (text,)),
        problems=(text,),
        notes=(text,),
        parity=(entry | {"evidence": {"service": proof, text: {}}, "next": [text]},),
        changes=(DiffCause(text, ChangeKind.NOW_REFUSES, text, True, (text,), text, text, text),),
        ops_not_offered=(text,),
        version=text,
        started_at=text,
    )


def crowded(count):
    """One result in a hundred fails."""
    failing, holding = ("fail", WRONG_ORDER), ("pass",)
    checks = (result(f"mail/case-{n:05}", *(holding if n % 100 else failing)) for n in range(count))
    return report(*checks)


def save(made, folder):
    write_text(folder / "report.json", report_text(made))
    return folder
