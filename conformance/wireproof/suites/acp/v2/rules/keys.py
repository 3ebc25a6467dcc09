"""`idempotencyKey`: a retry inserts nothing.

While a session stays active, the agent must know every key. After a close or a restart it must know
a key only if it still has the message, and only a replay can show that. The replay may come before
the retry or after it.
"""

import json
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import AcpCall, Session, Update
from wireproof.suites.acp.v2.activity import ListenerV2, Submission, WorkMoment, activity_of
from wireproof.suites.acp.v2.history import Acceptance, Insertion, history_of
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import USER_MESSAGES

_FORGOTTEN = "a key is forgotten although its message is retained"


@dataclass(slots=True)
class _ForgottenKeys:
    """For each message whose key was no longer known, the insertion that the retry made."""

    retries: Recent[Insertion, Insertion] = field(default_factory=Recent)


class KeyRules(ListenerV2):
    def begin(self) -> None:
        # Each open retry that has nothing wrong with it, and the line of the first attempt.
        self._sound_retries: dict[AcpCall, Line] = {}

    @on(WorkMoment.SUBMITTED)
    def see_key(self, submission: Submission) -> None:
        call, key = submission.call, submission.key
        if key is None:
            return
        history = history_of(self.memory, submission.session)
        digest = hash(json.dumps(member(call.params, "prompt"), sort_keys=True))
        first_digest, first = history.sent_keys.get(key) or (digest, call.line)
        history.sent_keys.put(key, (first_digest, first))
        fault = "one idempotencyKey is sent with two prompts"
        is_same = digest == first_digest
        self.client.expect(RuleV2.KEY_NAMES_ONE_PROMPT, is_same, fault, first, call.line)
        if is_same and key in history.keys and not call.defect:
            self._sound_retries[call] = first
        if not is_same or key in history.keys:
            # The answer to it is judged here, and not as that to any other prompt.
            call.mark(Defect.IRREGULAR)

    @on(WorkMoment.ACCEPTED)
    def judge_retry(self, acceptance: Acceptance) -> None:
        first, retry = acceptance.first, acceptance.insertion
        if first is None:
            return
        is_same, session = first.message_id == retry.message_id, acceptance.submission.session
        lines = (first.prompt, first.result, retry.prompt, retry.result)
        if not _has_been_inactive(session, first.result):
            fault = "a retry gets another messageId"
            self.agent.expect(RuleV2.REPEATED_KEY_INSERTS_NOTHING, is_same, fault, *lines)
        elif is_same:
            self.agent.held(RuleV2.KEY_LASTS_AS_LONG_AS_ITS_MESSAGE)
        elif first.replayed and not _has_been_inactive(session, first.replayed):
            rule = RuleV2.KEY_LASTS_AS_LONG_AS_ITS_MESSAGE
            self.agent.broke(rule, _FORGOTTEN, first.replayed, *lines)
        else:
            self.memory.parts.of(_ForgottenKeys).retries.put(first, retry)

    @on(WorkMoment.REPLAYED, *USER_MESSAGES)
    def judge_forgotten_key(self, update: Update) -> None:
        inserted = history_of(self.memory, update.session).inserted
        first = inserted.get(text_at(update.body, "messageId") or "")
        if first and (retry := self.memory.parts.of(_ForgottenKeys).retries.pop(first, None)):
            lines = (first.prompt, first.result, retry.prompt, retry.result, update.line)
            self.agent.broke(RuleV2.KEY_LASTS_AS_LONG_AS_ITS_MESSAGE, _FORGOTTEN, *lines)

    @on(WorkMoment.ANSWERED)
    def judge_refused_retry(self, submission: Submission) -> None:
        first, reply = self._sound_retries.pop(submission.call, None), submission.reply
        if (
            first
            and reply
            and reply.failed
            and reply.code != Code.LOGIN_NEEDED
            and not submission.cancel
        ):
            is_sure = reply.code in (Code.INVALID_PARAMS, Code.INVALID_REQUEST)
            self.agent.broke(
                RuleV2.REPEATED_KEY_INSERTS_NOTHING,
                f"a retry with the same prompt got {reply.outcome}",
                first,
                *reply.lines,
                warn=not is_sure,
            )


def _has_been_inactive(session: Session, since: Line) -> bool:
    return since.number < activity_of(session).active_since
