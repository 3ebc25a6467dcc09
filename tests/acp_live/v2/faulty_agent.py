"""The v2 reference agent with one fault put into it: `python faulty_agent.py FAULT`."""

import json
import sys

from wireproof_reference.acp import Script, serve
from wireproof_reference.acp.rpc import RpcError
from wireproof_reference.acp_v2 import AgentV2
from wireproof_reference.acp_v2.prompts import PromptScheduler

# Long enough to be cancelled, and short for the scenario that waits for its end.
COUNTING = {"when": "^count", "steps": [{"say": "1 "}, {"wait": 1.5}, {"say": "2 "}]}
FAULT = sys.argv[1]


def wrap(owner, name):
    """Replace a method by a function that is given the original first."""

    def install(faulty):
        if faulty.__name__ == FAULT:
            original = getattr(owner, name)
            setattr(owner, name, lambda *given: faulty(original, *given))

    return install


@wrap(PromptScheduler, "submit")
def refuses_a_prompt_during_work(submit, self, session, submission):
    if session.state != "idle":
        raise RpcError(-32600, "busy")
    submit(self, session, submission)


@wrap(PromptScheduler, "submit")
def serves_the_newest_prompt_first(submit, self, session, submission):
    submit(self, session, submission)
    session.held.reverse()


@wrap(PromptScheduler, "submit")
def ignores_keys(submit, self, session, submission):
    submission.key = None
    submit(self, session, submission)


@wrap(PromptScheduler, "cancel")
def forgets_keys_at_a_close(cancel, self, session):
    cancel(self, session)
    session.by_key.clear()


@wrap(PromptScheduler, "cancel")
def runs_held_prompts_after_a_cancel(cancel, self, session):
    held = list(session.held)
    session.held.clear()
    cancel(self, session)
    session.held.extend(held)
    self._start_next(session)


@wrap(PromptScheduler, "cancel_item")
def only_says_that_it_cancels_a_tool(cancel_item, self, session, item, request_id):
    self._emit(id=request_id, result={})


@wrap(AgentV2, "_resume")
def always_replays(resume, self, params):
    return resume(self, {**params, "replayFrom": {"type": "start"}})


@wrap(AgentV2, "_initialize")
def takes_any_version(initialize, self, params):
    return initialize(self, {"protocolVersion": 2, "info": {}})


def send(message):
    update = message.get("params", {}).get("update", {})
    if FAULT == "never_completes_a_replay" and update.get("sessionUpdate") == "replay_complete":
        return
    if FAULT == "withdraws_no_request" and message.get("method") == "$/cancel_request":
        return
    print(json.dumps(message), flush=True)


serve(AgentV2(send, Script.from_data({"turn": [COUNTING]})), sys.stdin.buffer)
