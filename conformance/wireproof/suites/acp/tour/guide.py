"""The guided tour: questions to a person about what the editor shows and does.

Each prompt of the person is the answer to the last question, and each turn of the agent asks the
next. The whole dialogue is one generator, which yields the steps of a turn and is sent the next
prompt. What is shown is random, so it cannot be guessed. People make typing errors, so a wrong
answer counts only when a second try is wrong too.
"""

import random
import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from wireproof.core.jsonvalue import clip, member
from wireproof.core.report import Report
from wireproof.core.results import Finding, Result, Status, fingerprint
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.trace import Entry, Event, Side
from wireproof.suites.acp import SCREEN_CHECKS, SUITE
from wireproof.suites.acp.reference_server import ServedAgent
from wireproof_reference.acp import Script
from wireproof_reference.acp.script import Step

_SKIP = "skip"
_WORDS = ("amber", "birch", "coral", "delta", "ember", "fjord", "grove", "hazel", "ivory", "maple")
_STOP_SECONDS = 60
_WELCOME = (
    "This is Wireproof's guided tour. First come the automatic tests: please **allow** what they "
    "ask. Then I have a few questions. Answer each in the chat, or type `skip`.\n\n"
)
# This asks nothing. The rules see on the wire whether the open request gets its answer.
_STOP_AT_A_REQUEST: Sequence[Step] = [
    (
        "say",
        "Last: **leave this request unanswered, and stop me.** If you cannot, reject it. Then "
        "send any message for the verdict.",
    ),
    ("confirm", "A request to leave unanswered, which changes nothing"),
]


@dataclass(frozen=True)
class _Fault:
    """`kind` holds nothing that varies from run to run, so that a known gap can match it."""

    kind: str
    expected: str
    got: str


class _Skipped(Exception):
    """The person skipped the question; the text says why it is untested."""


_Asking: TypeAlias = Generator[Sequence[Step], str, _Fault | None]


def _ask(steps: Sequence[Step], choices: Sequence[str] = ()) -> Generator[Sequence[Step], str, str]:
    """Gives the answer in lower case, with nothing but its letters and digits."""
    while True:
        answer = re.sub(r"[\W_]", "", (yield steps).lower())
        if answer == _SKIP:
            raise _Skipped("The question was skipped.")
        if answer in choices or (answer and not choices):
            return answer
        wanted = ", ".join(f"`{each}`" for each in choices) or "the answer"
        steps = [("say", f"Please type {wanted}, or `skip`.")]


@dataclass
class Guide:
    """`verdict` judges all that has happened so far. `see` must be given each line of the trace."""

    verdict: Callable[[], Report]
    _results: dict[str, Result] = field(default_factory=dict)
    _version: int = 1
    _chosen_option: str = ""
    _was_cancelled: bool = False

    def see(self, entry: Entry) -> None:
        if not isinstance(entry, Event):
            return
        result = member(entry.message, "result")
        if entry.side is Side.AGENT:
            self._version = member(result, "protocolVersion") or self._version
        elif member(entry.message, "method") in ("session/cancel", "$/cancel_request"):
            self._was_cancelled = True
        elif outcome := member(result, "outcome"):
            self._chosen_option = str(member(outcome, "optionId"))

    def with_questions(self, agent: ServedAgent) -> ServedAgent:
        v2_script = self._script(agent.v2_script or agent.script)
        return replace(agent, script=self._script(agent.script), v2_script=v2_script)

    def _script(self, script: Script) -> Script:
        # The closing words of the plain tour would be out of place.
        dialogue = self._dialogue([step for step in script.tour if step[0] != "say"])
        next(dialogue)
        return _DialogueScript(login=script.login, dialogue=dialogue)

    def add_to(self, run: JobContext) -> None:
        run.cover(["screen"])
        for name, requirement in SCREEN_CHECKS.items():
            run.cite([replace(SUITE.requirements[requirement], unchecked="")])
            unasked = _result(name, requirement, Status.UNTESTED, "The tour did not get this far.")
            run.add(self._results.get(name, unasked))
        if len(self._results) < len(self._questions()):
            run.problem("the guided tour was left before its last question")

    def _questions(self) -> dict[str, Callable[[], _Asking]]:
        return {
            "screen/text-is-shown-whole": self._ask_about_text,
            "screen/tool-updates-are-shown": self._ask_about_a_tool,
            "screen/plan-is-replaced": self._ask_about_a_plan,
            "screen/reject-is-sent": lambda: self._ask_to_press("reject"),
            "screen/allow-is-sent": lambda: self._ask_to_press("allow"),
            "screen/stop-is-sent": self._ask_to_stop,
        }

    def _dialogue(self, tour: Sequence[Step]) -> Generator[Sequence[Step], str, None]:
        yield ()
        yield [("say", _WELCOME), *tour, ("say", "Send any message for the first question.")]
        for name, question in self._questions().items():
            requirement = SCREEN_CHECKS[name]
            try:
                fault = (yield from question()) and (yield from question())
            except _Skipped as skipped:
                self._results[name] = _result(name, requirement, Status.UNTESTED, str(skipped))
            else:
                self._results[name] = _judged(name, requirement, fault)
        yield _STOP_AT_A_REQUEST
        while True:
            yield [("say", _in_the_chat(self.verdict()))]

    def _ask_about_text(self) -> _Asking:
        """A digit to a chunk, two of them alike, and the last right before the turn's end."""
        digits = random.sample("123456789", 5)
        digits.insert(2, digits[2])
        question = ("say", "**Type the number that you see here:** ")
        answer = yield from _ask([question, *(("say", digit) for digit in digits)])
        shown = "".join(digits)
        return None if answer == shown else _Fault("the text shown is not as sent", shown, answer)

    def _ask_about_a_tool(self) -> _Asking:
        first, last, name = *random.sample(_WORDS, 2), f"guide-{random.getrandbits(32)}"
        announcing = "tool_call" if self._version == 1 else "tool_call_update"
        tool = {"sessionUpdate": announcing, "toolCallId": name, "title": f"Look up {first}"}
        change = {"sessionUpdate": "tool_call_update", "title": f"Look up {last}"}
        steps: list[Step] = [
            ("update", tool | {"status": "in_progress"}),
            ("update", tool | change | {"status": "completed"}),
            ("say", '**Which word follows "Look up" in the last tool call above?**'),
        ]
        answer = yield from _ask(steps)
        is_right = last in answer and first not in answer
        return None if is_right else _Fault("a tool call's update is not shown", last, answer)

    def _ask_about_a_plan(self) -> _Asking:
        words, size = random.sample(_WORDS, 8), random.choice((2, 3))
        question = (
            "**How many entries does the plan have now?** If the editor prints each version, "
            "count the last. If this editor shows no plan, type `skip`."
        )
        plans = [self._plan(words[0], entries) for entries in (words[:5], words[5:][:size])]
        answer = yield from _ask([*plans, ("say", question)])
        is_right = answer in (str(size), {2: "two", 3: "three"}[size])
        return None if is_right else _Fault("a plan is not replaced", f"{size} entries", answer)

    def _plan(self, plan_id: str, contents: Sequence[str]) -> Step:
        """In v2 a plan replaces only the one with the same id."""
        if self._version == 1:
            return "plan", contents
        entries = [{"content": each, "priority": "low", "status": "pending"} for each in contents]
        plan = {"type": "items", "planId": plan_id, "entries": entries}
        return "update", {"sessionUpdate": "plan_update", "plan": plan}

    def _ask_to_press(self, button: str) -> _Asking:
        self._chosen_option = ""
        steps: list[Step] = [
            ("say", f"**Press {button.capitalize()}** on this request."),
            ("confirm", f"A test of the button {button.capitalize()}, which changes nothing"),
            ("say", "**What did you press?** Type `allow` or `reject`, or `skip` if not asked."),
        ]
        pressed = yield from _ask(steps, ("allow", "reject"))
        sent = self._chosen_option.removesuffix("-once")
        # Some editors reject by cancelling the turn, which selects nothing and permits nothing.
        if sent not in ("allow", "reject") and pressed == "reject":
            sent = pressed
        if sent != pressed:
            kind = f'"{pressed}" is not sent as pressed'
            return _Fault(kind, f"{pressed}-once", self._chosen_option or "no reply")
        if pressed != button:
            raise _Skipped(f"{pressed.capitalize()} was pressed, and not {button.capitalize()}.")
        return None

    def _ask_to_stop(self) -> _Asking:
        self._was_cancelled = False
        request = (
            f"I will now work for {_STOP_SECONDS} seconds. **Stop me**, with the editor's button "
            "or key. Then type `stopped`, or `skip` if there is no way to."
        )
        yield from _ask([("say", request), ("wait", _STOP_SECONDS)], ["stopped"])
        fault = _Fault("the turn is stopped on screen alone", "session/cancel", "nothing")
        return None if self._was_cancelled else fault


@dataclass(frozen=True, kw_only=True)
class _DialogueScript(Script):
    dialogue: Generator[Sequence[Step], str, None]

    def steps_for(self, prompt: str) -> tuple[Step, ...]:
        return tuple(self.dialogue.send(prompt))


def _result(name: str, requirement: str, status: Status, note: str = "") -> Result:
    return Result(name, SUITE.id, requirement, status, note)


def _judged(name: str, requirement: str, fault: _Fault | None) -> Result:
    if fault is None:
        return _result(name, requirement, Status.PASS)
    finding = Finding(
        f"{fault.kind}, by the tester's answers in two tries",
        fingerprint(requirement, fault.kind),
        expected=fault.expected,
        got=clip(fault.got, 80),
    )
    breach = SUITE.requirements[requirement].breach
    return replace(_result(name, requirement, breach), findings=(finding,))


def _in_the_chat(report: Report) -> str:
    """Only our own words are used, since the editor renders this as Markdown."""
    counts = ", ".join(f"{report.counts[each]} {each}" for each in Status if report.counts[each])
    lines = [f"The tour is over: **{report.verdict.value.upper()}** ({counts}).", ""]
    for status in (Status.FAIL, Status.WARN):
        for result in report.results:
            if result.status is status:
                statement = report.requirements[result.requirement].statement
                lines.append(f"- {status.value.upper()} `{result.id}`: {statement}")
    lines += ["", "The evidence is in report.json, in the folder given to --out."]
    return "\n".join(lines)
