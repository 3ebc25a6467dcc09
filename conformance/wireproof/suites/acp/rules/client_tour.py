"""How a client takes the reference agent's tour, in any version of ACP.

The tour (see tour/) puts what only it knows into the `probe` of its own lines:

    patience       on a request that needs no person: the seconds that it was waited for
    about          words that tell such a request from others of its method
    delivery       "cut" into several writes, "joined" with others in one, or "long"
    tourEnded      on the notification that follows the last step
    stderrWasRead  on the same, if the agent is a process of the client's
    leftRunning    on a last notification: the launcher has ended, and the client has not hung up

The probes of file calls are read in read_back.py, and those of terminals in known_programs.py.

A wait that runs out is no proof on a busy machine. A request fails for want of a reply only if the
client answered another that was sent after the wait had run out, and never answered this one.
"""

from enum import auto

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.catalogue import CheckedRuleName
from wireproof.suites.acp.conversation import AcpCall, AcpReply, Listener
from wireproof.suites.acp.names import Rule

REPLACEMENT_CHARACTER = "\ufffd"


class TourRule(CheckedRuleName):
    BYTES_MAY_BE_CUT_ANYWHERE = auto()
    LONG_LINES_ARE_READ = auto()
    STDERR_IS_READ = auto()
    AGENT_IS_NOT_LEFT_RUNNING = auto()
    CANCELLED_OUTCOME_FOLLOWS_A_CANCEL = auto()
    TERMINALS_REPORT_WHAT_RAN = auto()
    REQUESTS_ARE_SERVED_SIDE_BY_SIDE = auto()


# The rule that each way of delivery tests, and what to call a message that was sent so.
DELIVERIES = {
    "cut": (TourRule.BYTES_MAY_BE_CUT_ANYWHERE, "a message that came in several writes"),
    "joined": (TourRule.BYTES_MAY_BE_CUT_ANYWHERE, "one of several messages in a write"),
    "long": (TourRule.LONG_LINES_ARE_READ, "a long line"),
}


def probed(call: AcpCall, key: str) -> Json:
    """What the tour said of its own call. A test client's probes mean other things."""
    return call.probe.get(key) if call.probe and call.side is Side.AGENT else None


def delivery_of(call: AcpCall) -> tuple[TourRule, str] | None:
    return DELIVERIES.get(str(probed(call, "delivery")))


class TourRules(Listener):
    """Each request that needs no person is answered, however its bytes arrived."""

    def begin(self) -> None:
        self._last_call: Line | None = None
        # Each open request that needs no person. Once the client has answered another that was
        # sent after the wait for it, the lines of that exchange.
        self._awaited: dict[AcpCall, tuple[Line, ...]] = {}

    @on(Moment.CALL)
    def see_call(self, call: AcpCall) -> None:
        if call.side is Side.AGENT:
            self._last_call = call.line
            if call.is_request and type(probed(call, "patience")) in (int, float):
                self._awaited[call] = ()

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_reply(self, reply: AcpReply) -> None:
        call = reply.call
        if call.side is Side.CLIENT:
            self._last_call = reply.line
            return
        self._awaited.pop(call, None)
        for earlier, proof in self._awaited.items():
            if not proof and _is_after_the_wait(call.line, earlier):
                self._awaited[earlier] = reply.lines
        if delivery := delivery_of(call):
            is_mangled = dump_json(REPLACEMENT_CHARACTER)[1:-1] in dump_json(reply.error)
            fault = "a character that was cut in two comes back as U+FFFD"
            self.client.expect(delivery[0], not is_mangled, fault, *reply.lines)

    @on(Moment.UNANSWERED)
    def see_blame(self, call: AcpCall) -> None:
        self._awaited.pop(call, None)

    @on(Moment.CLOSE)
    def judge_silences(self, closing: Closing) -> None:
        is_explained = False
        still_open = set(self.connection.open_requests[Side.AGENT])
        for call, proof in self._awaited.items():
            if call not in still_open:
                continue  # Its reply was garbled, which another rule has reported.
            if delivery := delivery_of(call):
                if not (call.turn and call.turn.cancel):
                    fault = f"{delivery[1]} got no response"
                    size = f"its params take {len(dump_json(call.params)):,} bytes"
                    detail = size if probed(call, "delivery") == "long" else ""
                    self.client.broke(delivery[0], fault, call.line, closing.line, detail=detail)
                is_explained = True
            elif proof:
                self._blame(call, "the client answered a later one", *proof, warn=False)
            elif not is_explained and _is_after_the_wait(self._last_call, call):
                # The client may have stalled here. That would explain all the rest.
                self._blame(call, "nor did any later request", closing.line, warn=True)
                is_explained = True

    def _blame(self, call: AcpCall, detail: str, *lines: Line, warn: bool) -> None:
        name = call.method if call.is_known else "an unknown method"
        if about := probed(call, "about"):
            name = f"{name if call.is_known else 'a request'} {about}"
        rules: list[RpcRule | Rule] = [RpcRule.EACH_REQUEST_GETS_ONE_RESPONSE]
        if call.method.startswith("_") and not about:
            rules.append(Rule.CUSTOM_REQUESTS_ARE_ANSWERED)
        for rule in rules:
            fault = f"{name} got no response"
            self.client.broke(rule, fault, *lines, call.line, detail=detail, warn=warn)


def _is_after_the_wait(line: Line | None, call: AcpCall) -> bool:
    if line is None or line.t is None or call.line.t is None:
        return False
    return bool(line.t - call.line.t >= probed(call, "patience") * 1000)


class AgentProcessRules(Listener):
    """What a client owes the process that it has started."""

    def begin(self) -> None:
        self._is_watched = False

    @on(Moment.CALL)
    def see_news(self, call: AcpCall) -> None:
        if not call.probe:
            return
        if (was_read := probed(call, "stderrWasRead")) is not None:
            self._is_watched = True
            fault = "the agent's stderr is a pipe that nobody reads, so an agent that logs stalls"
            self.client.expect(TourRule.STDERR_IS_READ, was_read, fault, call.line)
        if probed(call, "leftRunning"):
            self._is_watched = False
            fault = "the agent's launcher has ended, and the agent runs on with its stdin open"
            self.client.broke(TourRule.AGENT_IS_NOT_LEFT_RUNNING, fault, call.line)

    @on(Moment.CLOSE)
    def see_hang_up(self, closing: Closing) -> None:
        if self._is_watched and closing.end:
            self.client.held(TourRule.AGENT_IS_NOT_LEFT_RUNNING)
