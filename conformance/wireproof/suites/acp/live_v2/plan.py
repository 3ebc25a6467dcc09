"""The plan for ACP v2. A scenario that v1 has too is taken from there, under the same name."""

from dataclasses import replace

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.live_v2 import handshake, prompts, sessions
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios.groups import V1_PLAN
from wireproof.suites.acp.scenarios.plan import Scenario, ScenarioGroup, ScenarioPlan

_EVERYTHING: Json = {"auth": {"terminal": {}}, "elicitation": {"form": {}, "url": {}}}


def _shared(*names: str) -> dict[str, Scenario]:
    """v2's rules arise in other scenarios than v1's do, so `shows` does not carry over."""
    return {name: replace(V1_PLAN.scenarios[name], shows=()) for name in names}


def _alone(name: str, scenario: Scenario) -> ScenarioGroup:
    """A scenario that makes its own handshake, which takes a connection of its own."""
    return ScenarioGroup(None, {name: scenario}, initializes=False)


_MAIN = {
    **_shared("first-turn", "cancel", "load", "tools", "cancel-while-asking", "refusal"),
    "overlapping-prompts": Scenario(prompts.overlapping_prompts),
    "cancel-with-held-prompts": Scenario(prompts.cancel_with_held_prompts),
    "repeated-key": Scenario(prompts.repeated_key),
    "key-before-restart": Scenario(prompts.key_before_restart),
    **_shared("resource-link", "resume", "prompt-after-cancel", "list", "delete"),
    **_shared("subagent"),
    "prompt-to-a-child": Scenario(prompts.prompt_to_a_child),
    "empty-replay": Scenario(sessions.empty_replay),
    "settings": Scenario(sessions.settings),
    "unadvertised": Scenario(sessions.methods_of_v1),
    **_shared("unknown-things", "bad-params", "odd-ids", "several-to-a-write", "split-writes"),
}
_WITH_NOTHING = {
    **_shared("load-after-restart"),
    "key-after-restart": Scenario(prompts.key_after_restart, after=("key-before-restart",)),
    **_shared("read-only", "close"),
    "cancel-request": Scenario(prompts.withdrawn_prompt),
    "delete-during-work": Scenario(prompts.delete_during_work),
    "close-with-held-prompts": Scenario(prompts.close_with_held_prompts),
    "cancel-one-tool": Scenario(prompts.cancel_one_tool),
    "odd-keys": Scenario(prompts.odd_keys),
    "unadvertised-content": Scenario(prompts.unadvertised_content),
    "mcp-stdio": Scenario(sessions.mcp_stdio),
    "unsupported-mcp": Scenario(sessions.unsupported_mcp),
    **_shared("mcp-remote", "rich-content", "extra-folders", "meta"),
    "unusable-system-prompt": Scenario(sessions.unusable_system_prompt),
    "bad-replay-start": Scenario(sessions.bad_replay_start),
    "closed-session": Scenario(sessions.closed_session),
    "missing-session": Scenario(sessions.missing_session),
    **_shared("unknown-session"),
}
_WITHOUT_THE_MEMBER = {
    **_shared("long-line", "broken-json", "not-a-request"),
    "batch": Scenario(handshake.batch, needs_anything_passed=True),
}
_UNHAPPY_PATHS = _shared(*(name for name in V1_PLAN.groups[-1].scenarios if name not in _MAIN))

V2_PLAN = ScenarioPlan(
    ClientV2,
    (
        ScenarioGroup(_EVERYTHING, _MAIN),
        ScenarioGroup({}, _WITH_NOTHING),
        ScenarioGroup(None, _WITHOUT_THE_MEMBER),
        _alone("old-versions", Scenario(handshake.old_versions)),
        _alone("bad-versions", Scenario(handshake.bad_versions, needs_anything_passed=True)),
        _alone("before-initialize", _shared("before-initialize")["before-initialize"]),
        _alone("future-version", Scenario(handshake.future_version)),
        _alone(
            "initialize-again", Scenario(handshake.initialize_again, needs_anything_passed=True)
        ),
        ScenarioGroup(_EVERYTHING, _UNHAPPY_PATHS),
    ),
)
