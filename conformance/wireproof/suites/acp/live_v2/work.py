"""Tells when the work for a prompt is over.

In v1 the response to a prompt ends the turn. In v2 the response only says that the user's message
was inserted, and it may come at any moment. The work ends with the first idle state that follows
that message. `SessionActivity` follows one session's updates for this, and `PromptWork` offers the
outcome in the form of a v1 response, so that one set of scenarios can wait for either.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.peer import Request

_USER_MESSAGES = ("user_message", "user_message_chunk")
_FINAL_STATUSES = ("completed", "failed", "cancelled")


@dataclass
class SessionActivity:
    """`endings` holds each idle state that ended some work.

    `inserted_at` says, for each user message, how many endings had come before it.
    """

    is_working: bool = False
    endings: list[Json] = field(default_factory=list)
    inserted_at: dict[str, int] = field(default_factory=dict)
    # The tool calls and terminals that offer to be cancelled, each with the name of its id.
    cancellable: dict[str, str] = field(default_factory=dict)
    # Every tool call and terminal in the order of its first update, under the name of its id.
    items: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The sessions of its subagents.
    children: list[str] = field(default_factory=list)
    _has_new_message: bool = False

    def see(self, update: Json) -> None:
        kind = member(update, "sessionUpdate")
        if kind in _USER_MESSAGES and str(update.get("messageId")) not in self.inserted_at:
            self.inserted_at[str(update.get("messageId"))] = len(self.endings)
            self._has_new_message = True
        elif kind == "state_update":
            self._see_state(update)
        elif kind == "tool_call_update":
            self._see_item(update, "toolCallId")
        elif kind == "subagent_update" and isinstance(update.get("sessionId"), str):
            self.children.append(update["sessionId"])
        elif kind == "terminal_update":
            self._see_item(update, "terminalId")

    def _see_state(self, update: Json) -> None:
        state = update.get("state")
        if state in ("running", "requires_action"):
            self.is_working = True
        # An agent that forgets to say "running" has still ended its work, if it gives a reason.
        elif state == "idle" and (
            self.is_working or (self._has_new_message and update.get("stopReason"))
        ):
            self.is_working = self._has_new_message = False
            self.endings.append(update)

    def _see_item(self, update: Json, id_name: str) -> None:
        item = update.get(id_name)
        if not isinstance(item, str):
            return
        if item not in self.items[id_name]:
            self.items[id_name].append(item)
        if update.get("exitStatus") or update.get("status") in _FINAL_STATUSES:
            self.cancellable.pop(item, None)
        elif member(update, "capabilities", "cancel") is not None:
            self.cancellable[item] = id_name
        elif "capabilities" in update:
            self.cancellable.pop(item, None)


class PromptWork(Request):
    """Done once the prompt is refused, or is inserted and its work has ended.

    The response holds the idle state as its result. After a failure it holds that state's error.
    """

    def __init__(self, prompt: Request, activity: SessionActivity) -> None:
        # The name completes "the agent did not answer ...".
        name = "session/prompt with a result and an idle state"
        super().__init__(prompt.id, name, prompt.params, None, prompt.line, prompt.sent_at)
        self.prompt, self._activity = prompt, activity
        # If the agent never reports the message, it is taken to follow the work in hand.
        self._latest_insertion = len(activity.endings) + activity.is_working

    @property
    def done(self) -> bool:
        if self.response is None and self.prompt.done:
            self.response = self._outcome()
        return self.response is not None

    def _outcome(self) -> Json:
        if "error" in self.prompt.response:
            return self.prompt.response
        message_id = str(member(self.prompt.result, "messageId"))
        inserted_at = self._activity.inserted_at.get(message_id, self._latest_insertion)
        if inserted_at >= len(self._activity.endings):
            return None
        idle = self._activity.endings[inserted_at]
        if idle.get("stopReason") == "error":
            return {"result": idle, "error": idle.get("error")}
        # A stop reason is only recommended in v2.
        return {"result": {**idle, "stopReason": idle.get("stopReason") or "end_turn"}}
