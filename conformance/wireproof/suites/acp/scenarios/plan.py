"""A plan of scenarios for one version of ACP, and the choice of those that a run needs.

Most rules, such as those about the shape of a message, may be broken in any scenario. A check of
such a rule needs the whole plan. Others can arise only where a scenario sets out to make them
arise. A scenario lists those under `shows`, and their checks need only the scenarios that do so.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.client.client import Client


@dataclass(frozen=True)
class Scenario:
    """`play` is given the plan's client. `after` names earlier scenarios that it builds on.

    With `needs_model` it runs only under the scripted model. With `needs_anything_passed` it does
    not run over HTTP, where a server may refuse its messages before they reach the agent. With
    `needs_stdio` it does not run at a URL, where the server itself handles the handshake.
    """

    play: Callable[[Any], None]
    shows: tuple[str, ...] = ()
    after: tuple[str, ...] = ("first-turn",)
    needs_model: bool = False
    needs_anything_passed: bool = False
    needs_stdio: bool = False


@dataclass(frozen=True)
class ScenarioGroup:
    """Scenarios that share a process. `capabilities` is None to leave the member out."""

    capabilities: Json
    scenarios: Mapping[str, Scenario]
    initializes: bool = True


@dataclass(frozen=True)
class ScenarioPlan:
    client_type: type[Client]
    groups: tuple[ScenarioGroup, ...]

    @property
    def scenarios(self) -> dict[str, Scenario]:
        return {name: each for group in self.groups for name, each in group.scenarios.items()}

    def showing(self, rule_name: str) -> list[str]:
        """The scenarios that can show the rule kept or broken."""
        scenarios = self.scenarios
        listing = [name for name, each in scenarios.items() if rule_name in each.shows]
        return listing or list(scenarios)

    def needed_for(self, rule_names: Iterable[str]) -> set[str]:
        needed = {name for rule_name in rule_names for name in self.showing(rule_name)}
        for name, scenario in reversed(self.scenarios.items()):
            if name in needed:
                needed.update(scenario.after)
        return needed
