"""An agent's request for a permission or an answer, and what is recorded of it."""

from collections.abc import Mapping

from wireproof_reference.cao.javascript import Json, truthy


def to_interaction_record(interaction: Mapping[str, Json]) -> dict[str, Json]:
    """What the run log keeps: never the tool's input."""
    return {key: interaction[key] for key in ("id", "kind", "toolName", "title", "requestedAt")}


def describe_answer(answer: Mapping[str, Json]) -> str:
    always = answer["kind"] == "allow" and answer["scope"] == "always"
    return "allow_always" if always else str(answer["kind"])


def can_allow_always(interaction: Mapping[str, Json]) -> bool:
    suppressed = truthy(interaction.get("suppressAlwaysAllow"))
    return bool(interaction.get("suggestions")) and not suppressed
