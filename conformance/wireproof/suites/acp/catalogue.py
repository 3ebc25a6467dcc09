"""The check that judges each requirement, and the capabilities that it depends on."""

from collections.abc import Mapping
from functools import cache

from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json
from wireproof.suites import GOLDEN
from wireproof.suites.acp.reading import advertises

DATA = GOLDEN / "acp"
AGENT_RULES, CLIENT_RULES, SHARED_CLIENT_RULES = "acp.agent", "acp.client", "acp.client.shared"


@cache
def _catalogue() -> dict[str, Json]:
    return read_toml(DATA / "checks.toml")


def check_ids() -> Mapping[str, str]:
    """The id of each checked requirement, with the id of its check."""
    checks: Mapping[str, str] = _catalogue()["checks"]
    return checks


@cache
def rule_ids(family: str) -> Mapping[int | str, str]:
    """A family's requirement ids, by the number or word that ends them."""
    ends = {name.rpartition(".")[2]: name for name in check_ids() if _family(name) == family}
    ids = {int(end) if end.isdigit() else end: name for end, name in ends.items()}
    # What rule 2 asks of the agent's stdout, the client's own rule 1 asks of stdin.
    return ids | {2: f"{CLIENT_RULES}.1"} if family == SHARED_CLIENT_RULES else ids


def _family(requirement: str) -> str:
    return requirement.rpartition(".")[0]


class Gates:
    """Learns which requirements apply to the peers that were seen."""

    def __init__(self) -> None:
        self._gates: dict[str, list[str]] = _catalogue()["gates"]
        self._unopened: dict[str, set[str]] = {"agent": set(), "client": set(), "session": set()}
        self._shut: set[str] = set()
        for requirement, gates in self._gates.items():
            self._unopened[gates[0].lstrip("!").partition(".")[0]].add(requirement)

    def see(self, root: str, offer: Json) -> None:
        """`offer` is the capabilities of the `agent` or the `client`, or a `session` set-up."""
        facts = {root: offer}
        for requirement in list(self._unopened[root]):
            if any(_is_open(gate, facts) for gate in self._gates[requirement]):
                self._unopened[root].remove(requirement)
                self._shut.discard(requirement)
            else:
                self._shut.add(requirement)

    def why_shut(self, requirement: str) -> str:
        """Why the requirement never applied; nothing if it did, or may have."""
        if requirement not in self._shut:
            return ""
        gates = [gate.replace(" ", " with ") for gate in self._gates[requirement]]
        if gates[0].startswith("!"):
            return f"applies only without {' or '.join(gate[1:] for gate in gates)}"
        return f"needs {' or '.join(gates)}"


def _is_open(gate: str, facts: Json) -> bool:
    return all(advertises(facts, path.lstrip("!")) != path.startswith("!") for path in gate.split())
