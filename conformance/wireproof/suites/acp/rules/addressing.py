"""A request of the agent's names the session whose turn it belongs to."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import text_at
from wireproof.suites.acp.conversation import PERMISSION, AcpCall, Listener, Turn
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_within

# Other calls on a terminal are tied to its id, and may come long after its turn.
_REQUESTS = (
    PERMISSION,
    "elicitation/create",
    "fs/read_text_file",
    "fs/write_text_file",
    "terminal/create",
)
# With more turns running at once than this, the others are not searched.
_MOST_TURNS_TRIED = 20


class AddressingRules(Listener):
    @on(Moment.CALL, *_REQUESTS)
    def judge_request(self, call: AcpCall) -> None:
        session, running = call.session, self.connection.running
        if call.session_id is None or not running or len(running) > _MOST_TURNS_TRIED:
            return
        if session and (session.opening or session.origin == "subagent_update"):
            return
        owner = next((turn for turn in running if self._belongs_to(call, turn)), None)
        if owner is None and call.turn is None and not self._has_own_tool(call):
            owner = next(iter(running))
        if owner:
            fault = f"{call.method} names a session other than the one whose turn it belongs to"
            self.agent.broke(Rule.REQUESTS_NAME_THEIR_SESSION, fault, owner.start, call.line)
        else:
            self.agent.held(Rule.REQUESTS_NAME_THEIR_SESSION)

    def _has_own_tool(self, call: AcpCall) -> bool:
        return (call.session_id, _tool_of(call)) in self.memory.tools

    def _belongs_to(self, call: AcpCall, turn: Turn) -> bool:
        """Whether the request is about a tool call or a file that is only another turn's."""
        if turn is call.turn or turn.session is call.session:
            return False
        if (turn.session.id, _tool_of(call)) in self.memory.tools:
            return not self._has_own_tool(call)
        path = text_at(call.params, "path")
        if not (path and call.session and call.session.roots):
            return False
        is_own = any(is_within(path, root) for root in call.session.roots)
        return not is_own and any(is_within(path, root) for root in turn.session.roots)


def _tool_of(call: AcpCall) -> str | None:
    return text_at(member(call.params, "toolCall"), "toolCallId")
