"""Says what, in this run, kept a rule from arising, and what to try."""

from wireproof.suites.acp.client.agent_spec import AgentSpec
from wireproof.suites.acp.client.progress import Progress
from wireproof.suites.acp.scenarios.plan import ScenarioPlan

_NEED_A_PERMISSION_REQUEST = (
    "permitted-tool-is-in-progress",
    "permission-kinds-are-known",
    "rejection-is-respected",
    "unknown-outcome-is-no-grant",
)
_NEED_A_GRANT = ("permitted-tool-is-in-progress", "writes-are-reported-truly")


def live_cause(plan: ScenarioPlan, spec: AgentSpec, progress: Progress, rule_name: str) -> str:
    """Empty if the run knows no more than the rule's general advice."""
    showing = plan.showing(rule_name)
    if set(showing) <= set(spec.skip):
        return f"It needs the scenario {' or '.join(showing)}, which was skipped."
    if spec.url and all(plan.scenarios[name].needs_stdio for name in showing):
        return "It needs a handshake that a server does not pass on. Try the agent on stdio."
    if rule_name in _NEED_A_PERMISSION_REQUEST and progress.why_never_asked and not progress.asking:
        return progress.why_never_asked.strip()
    if rule_name in _NEED_A_GRANT and spec.refuse_permission:
        return "It needs a permission to be granted. Try without --refuse-permission."
    if rule_name == "logout-ends-the-login" and not (spec.logout or spec.scripted_model):
        return "It needs a logout, which would end your login. Try --scripted-model, or --logout."
    return ""


def without_what_was_tried(advice: str, spec: AgentSpec) -> str:
    """A rule's general advice, which must not suggest the very command that is running."""
    needs, _, suggestion = advice.partition(" Try ")
    is_narrowed = spec.skip or spec.max_prompts is not None or spec.replay
    if suggestion == "`wireproof agent`." and not is_narrowed:
        return f"{needs} No scenario led this agent there."
    if not (spec.scripted_model and "--scripted-model" in suggestion):
        return advice
    if "mode " in suggestion:
        return f"{needs} Try a --mode in which the agent asks."
    if other_way := suggestion.partition(", or ")[2]:
        return f"{needs} With the agent's own model, try {other_way}"
    return f"{needs} The scripted model did not lead this agent there."
