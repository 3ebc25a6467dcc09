"""The list of background work that a state may carry."""

from wireproof.jsonrpc.events import on
from wireproof.suites.acp.conversation import Session
from wireproof.suites.acp.v2.activity import (
    ItemKey,
    ListenerV2,
    StateChange,
    WorkMoment,
    activity_of,
)
from wireproof.suites.acp.v2.items import has_all_items, items_of
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import is_child


class BackgroundRules(ListenerV2):
    @on(WorkMoment.STATE)
    def judge_list(self, change: StateChange) -> None:
        session, line = change.update.session, change.update.line
        before, now = change.background_before, activity_of(session).background
        if before is not None:
            rule, fault = RuleV2.BACKGROUND_IS_ALWAYS_REPORTED, "a state_update lacks background"
            self.agent.expect(rule, now is not None, fault, change.line_before, line)
        if now is None:
            return
        for key in sorted(now - (before or frozenset())):
            if (is_announced := self._is_announced(session, key)) is not None:
                fault = f"a {key[0]} is listed in background before it is announced"
                self.agent.expect(RuleV2.BACKGROUND_ITEMS_ARE_ANNOUNCED, is_announced, fault, line)
        for key in sorted((before or frozenset()) - now):
            # A tool call whose only live work has become a listed terminal leaves the list too.
            if (item := items_of(session).get(key)) and not item.is_in_background:
                fault = f"a {key[0]} leaves background before it has ended"
                rule = RuleV2.BACKGROUND_ITEMS_END_BEFORE_REMOVAL
                self.agent.expect(rule, item.end, fault, item.first, change.line_before, line)

    def _is_announced(self, session: Session, key: ItemKey) -> bool | None:
        """None if it may have been announced where the trace does not show it."""
        kind, name = key
        is_a_child = kind == "subagent" and is_child(self.connection.find_session(name))
        if is_a_child or key in items_of(session):
            return True
        return False if has_all_items(session) else None
