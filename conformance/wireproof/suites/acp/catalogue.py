"""What the golden data says about each check: its name, and when it can be judged.

Every file in `checks/` may have these tables, so an area of rules can bring a file of its own:

    [checks]    requirement id = check id. The last part of the check id is the rule's name.
    [gates]     requirement id = the capabilities without which it is `unsupported`
    [untested]  rule name or requirement id = what the rule needs, and what to try
    [needs]     something that a trace may lack = the names of the rules that need it
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.evidence import RuleName
from wireproof.jsonrpc.limitations import Limitation
from wireproof.suites import GOLDEN

DATA = GOLDEN / "acp"
# The key in [needs] for what each limitation takes away.
_NEEDS = {
    Limitation.UNORDERED: "order",
    Limitation.NO_BYTES: "bytes",
    Limitation.NO_PROCESS: "process",
    Limitation.PARSED_MESSAGES: "wire",
    Limitation.NO_JSONRPC_MEMBER: "jsonrpc-member",
    Limitation.STARTS_MIDWAY: "start",
    Limitation.REDACTED_PATHS: "real-paths",
}
# Nearly every rule needs both sides, so [needs] lists those that do not.
_ONE_SIDE_IS_ENOUGH = "only-one-side"


@cache
def _files() -> list[dict[str, Json]]:
    return [read_toml(file) for file in sorted(DATA.glob("checks/*.toml"))]


@cache
def _table(name: str) -> dict[str, Json]:
    return {key: value for file in _files() for key, value in file.get(name, {}).items()}


def check_ids() -> Mapping[str, str]:
    """The id of each checked requirement, with the id of its check."""
    return _table("checks")


def rule_name(check_id: str) -> str:
    return check_id.rpartition("/")[2]


def version_of(check_id: str) -> int:
    return 2 if check_id.startswith("acp/v2/") else 1


@cache
def rule_names() -> frozenset[str]:
    return frozenset(map(rule_name, check_ids().values()))


@cache
def requirement_ids(family: str) -> Mapping[str, str]:
    """The requirement id of each rule name, in a family of checks such as "acp/agent"."""
    return {
        rule_name(check): requirement
        for requirement, check in check_ids().items()
        if check.rpartition("/")[0] == family
    }


class CheckedRuleName(RuleName):
    """The base of a list of ACP rules. A name that no check has is an error at import."""

    def __init__(self, name: str) -> None:
        if name not in rule_names():
            raise LookupError(f"no check in {DATA / 'checks'} is named {name!r}")


@cache
def rules_hindered_by(limitation: Limitation) -> frozenset[str]:
    """The names of the rules that cannot be judged on a trace with this limitation."""
    key = _NEEDS.get(limitation, _ONE_SIDE_IS_ENOUGH)
    listed = frozenset(name for file in _files() for name in member(file, "needs", key) or ())
    return rule_names() - listed if key == _ONE_SIDE_IS_ENOUGH else listed


def untested_advice(requirement: str) -> str:
    """What the rule needed, and what to try so that it arises."""
    advice: Mapping[str, str] = _table("untested")
    return advice.get(requirement) or advice.get(rule_name(check_ids()[requirement]), "")


def advertises(capabilities: Json, path: str) -> bool:
    """Whether the dotted path holds `true` or an object, an empty one included."""
    found = member(capabilities, *path.split("."))
    return type(found) is dict or bool(found)


class Gates:
    """Learns which requirements of one version apply to the peers that were seen.

    A requirement applies once any of its gates was open on any connection.
    """

    def __init__(self, requirements: frozenset[str]) -> None:
        self._gates: dict[str, list[str]] = _table("gates")
        self._never_open: dict[str, set[str]] = defaultdict(set)
        self._seen_shut: set[str] = set()
        for requirement in requirements & self._gates.keys():
            root = self._gates[requirement][0].lstrip("!").partition(".")[0]
            self._never_open[root].add(requirement)

    def see(self, root: str, offer: Json) -> None:
        """`offer` is the capabilities of the `agent` or the `client`, or a `session` set-up.

        For an optional feature that the agent has no way to advertise, it is what the agent `uses`.
        """
        facts = {root: offer}
        for requirement in list(self._never_open[root]):
            if any(_is_open(gate, facts) for gate in self._gates[requirement]):
                self._never_open[root].remove(requirement)
                self._seen_shut.discard(requirement)
            else:
                self._seen_shut.add(requirement)

    def why_shut(self, requirement: str) -> str:
        """Why the requirement never applied; empty if it did, or may have."""
        if requirement not in self._seen_shut:
            return ""
        gates = [gate.replace(" ", " with ") for gate in self._gates[requirement]]
        if gates[0].startswith("uses."):
            feature = gates[0].removeprefix("uses.").replace("-", " ")
            return f"applies only to an agent that uses {feature}, and none was seen"
        if gates[0].startswith("!"):
            return f"applies only without {' or '.join(gate[1:] for gate in gates)}"
        return f"needs {' or '.join(gates)}"


def _is_open(gate: str, facts: Json) -> bool:
    return all(advertises(facts, path.lstrip("!")) != path.startswith("!") for path in gate.split())
