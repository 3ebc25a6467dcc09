"""Holds a client's terminals to programs whose conduct is known, because the tour wrote them.

The probe of such a `terminal/create` may have `prints`, the program's whole output; `exits`, its
exit code; and `exitsUnlessKilled`, the code of a program that the tour kills long before its end.
"""

from dataclasses import dataclass

from wireproof.core.jsonvalue import member, show
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import integer_at, text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import AcpCall, AcpReply, Listener
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.client_tour import REPLACEMENT_CHARACTER, TourRule, probed

_RULE = TourRule.TERMINALS_REPORT_WHAT_RAN
# A cut at a character boundary drops at most this many bytes more than the limit asks for.
_BOUNDARY_SLACK = 3


@dataclass(slots=True)
class _Program:
    creation: AcpCall
    has_ended: bool = False


class KnownProgramRules(Listener):
    def begin(self) -> None:
        self._programs: Recent[str | None, _Program] = Recent()

    def _program(self, reply: AcpReply) -> _Program | None:
        return self._programs.get(text_at(reply.call.params, "terminalId"))

    @on(Moment.RESULT, "terminal/create")
    def see_creation(self, reply: AcpReply) -> None:
        if probed(reply.call, "patience"):
            self._programs.put(text_at(reply.result, "terminalId"), _Program(reply.call))

    @on(Moment.RESULT, "terminal/wait_for_exit")
    def judge_exit(self, reply: AcpReply) -> None:
        program, code = self._program(reply), integer_at(reply.result, "exitCode")
        # After a cancel, the tour releases a terminal whose program may still be running.
        if program is None or (reply.call.turn and reply.call.turn.cancel):
            return
        program.has_ended, creation = True, program.creation
        if (expected := probed(creation, "exits")) is not None:
            fault = "the exit code is not the program's"
            self.client.expect(_RULE, code == expected, fault, creation.line, reply.line)
        if (unkilled := probed(creation, "exitsUnlessKilled")) is not None:
            fault = "a program runs to its end, though terminal/kill was sent while it ran"
            rule = TourRule.REQUESTS_ARE_SERVED_SIDE_BY_SIDE
            self.client.expect(rule, code != unkilled, fault, creation.line, *reply.lines)

    @on(Moment.RESULT, "terminal/output")
    def judge_output(self, reply: AcpReply) -> None:
        program, output = self._program(reply), text_at(reply.result, "output")
        if program is None or output is None or not program.has_ended:
            return
        if type(printed := probed(program.creation, "prints")) is not str:
            return
        output, lines = output.strip(), (program.creation.line, reply.line)
        limit, size = integer_at(program.creation.params, "outputByteLimit"), _size(printed)
        kept = size if limit is None else min(limit, size)
        is_marked = member(reply.result, "truncated") is True
        if printed.endswith(output) and _size(output) >= kept - _BOUNDARY_SLACK:
            fault = "`truncated` does not say whether output was dropped"
            self.client.expect(_RULE, is_marked == (output != printed), fault, *lines)
        elif output and kept < size and is_marked and printed.startswith(output):
            fault = "the output is cut from the back"
            self.client.broke(Rule.OUTPUT_IS_CUT_FROM_THE_FRONT, fault, *lines)
        elif REPLACEMENT_CHARACTER in output and kept == size:
            fault = "a character that a program wrote in two parts comes back as U+FFFD"
            self.client.broke(_RULE, fault, *lines)
        else:
            fault = "the output is not what the program printed"
            self.client.broke(_RULE, fault, *lines, detail=f"it printed {show(printed, 80)}")


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
