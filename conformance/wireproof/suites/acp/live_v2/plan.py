"""The plan for ACP v2. A scenario that v1 has too is taken from there, under the same name."""

from dataclasses import replace

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.live_v2 import handshake, prompts, sessions
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios import wire
from wireproof.suites.acp.scenarios.groups import CANCEL as CANCEL_IN_V1
from wireproof.suites.acp.scenarios.groups import V1_PLAN
from wireproof.suites.acp.scenarios.plan import Scenario, ScenarioGroup, ScenarioPlan

# The rules that only certain scenarios can show, by subject.
_CANCEL = (
    "cancelled-work-ends-cancelled",
    "cancel-is-no-error",
    "cancel-stops-work-promptly",
    "cancelled-turn-sends-nothing-late",
    "cancel-withdraws-open-requests",
    "held-prompts-are-cancelled",
)
_KEYS = ("repeated-key-inserts-nothing", "key-lasts-as-long-as-its-message")
_ITEM_CANCEL = ("item-cancel-is-confirmed", "stale-item-cancel-is-invalid")

_EVERYTHING: Json = {"auth": {"terminal": {}}, "elicitation": {"form": {}, "url": {}}}


def _shared(*names: str) -> dict[str, Scenario]:
    """A rule that has one name in both versions may arise in more scenarios in v2.

    So of `shows`, only this carries over: whether the scenario cancels anything.
    """
    scenarios = {name: V1_PLAN.scenarios[name] for name in names}
    return {
        name: replace(each, shows=_CANCEL if set(each.shows) & set(CANCEL_IN_V1) else ())
        for name, each in scenarios.items()
    }


_MAIN = {
    **_shared("first-turn", "cancel", "load", "tools", "cancel-while-asking", "refusal"),
    "overlapping-prompts": Scenario(prompts.overlapping_prompts),
    "cancel-with-held-prompts": Scenario(prompts.cancel_with_held_prompts, _CANCEL),
    "repeated-key": Scenario(prompts.repeated_key, _KEYS),
    "key-before-restart": Scenario(prompts.key_before_restart),
    **_shared("resource-link", "resume", "prompt-after-cancel", "list", "delete", "subagent"),
    "prompt-to-a-child": Scenario(prompts.prompt_to_a_child),
    "empty-replay": Scenario(sessions.empty_replay),
    "settings": Scenario(sessions.settings, ("unknown-setting-is-invalid",)),
    "unadvertised": Scenario(sessions.methods_of_v1),
    **_shared("unknown-things", "bad-params", "odd-ids", "several-to-a-write", "split-writes"),
}
_WITH_NOTHING = {
    **_shared("load-after-restart"),
    "key-after-restart": Scenario(prompts.key_after_restart, _KEYS, ("key-before-restart",)),
    **_shared("read-only", "close"),
    "cancel-request": Scenario(prompts.withdrawn_prompt, _CANCEL),
    "delete-during-work": Scenario(prompts.delete_during_work, ("delete-cancels-the-work",)),
    "close-with-held-prompts": Scenario(prompts.close_with_held_prompts, _CANCEL),
    "cancel-one-tool": Scenario(prompts.cancel_one_tool, _CANCEL + _ITEM_CANCEL),
    "odd-keys": Scenario(prompts.odd_keys, ("bad-key-is-invalid",)),
    "unadvertised-content": Scenario(
        prompts.unadvertised_content, ("unsupported-content-is-invalid",)
    ),
    "mcp-stdio": Scenario(
        sessions.mcp_stdio, ("stdio-mcp-servers-are-accepted", "mcp-servers-are-connected")
    ),
    "unsupported-mcp": Scenario(
        sessions.unsupported_mcp, ("unsupported-mcp-transport-is-invalid",)
    ),
    **_shared("mcp-remote", "rich-content", "extra-folders"),
    "meta": Scenario(prompts.meta),
    "unusable-system-prompt": Scenario(sessions.unusable_system_prompt),
    "bad-replay-start": Scenario(sessions.bad_replay_start, ("unknown-replay-cursor-is-invalid",)),
    "closed-session": Scenario(sessions.closed_session),
    "missing-session": Scenario(sessions.missing_session),
    **_shared("unknown-session"),
}
_WITHOUT_THE_MEMBER = {
    **_shared("long-line", "broken-json", "not-a-request"),
    "batch": Scenario(handshake.batch, ("batches-get-one-error",), needs_anything_passed=True),
}
# Each makes its own handshake, and so takes a connection of its own.
_HANDSHAKES = {
    "old-versions": Scenario(handshake.old_versions, ("missing-version-is-refused",)),
    "bad-versions": Scenario(handshake.bad_versions, ("bad-version-is-invalid",), needs_stdio=True),
    "before-initialize": Scenario(
        wire.before_initialize, ("requests-wait-for-initialize",), needs_stdio=True
    ),
    "future-version": Scenario(handshake.future_version, ("newer-params-are-ignored",)),
    "initialize-again": Scenario(
        handshake.initialize_again,
        (
            "initialize-may-be-repeated",
            "late-initialize-is-refused",
            "unknown-capabilities-are-ignored",
        ),
        needs_stdio=True,
    ),
}
_UNHAPPY_PATHS = _shared(*(name for name in V1_PLAN.groups[-1].scenarios if name not in _MAIN))

V2_PLAN = ScenarioPlan(
    ClientV2,
    (
        ScenarioGroup(_EVERYTHING, _MAIN),
        ScenarioGroup({}, _WITH_NOTHING),
        ScenarioGroup(None, _WITHOUT_THE_MEMBER),
        *(
            ScenarioGroup(None, {name: _HANDSHAKES[name]}, initializes=False)
            for name in _HANDSHAKES
        ),
        ScenarioGroup(_EVERYTHING, _UNHAPPY_PATHS),
    ),
)
