"""The versions of ACP that can be judged. v1 is put together here, and v2 in v2/dialect.py."""

from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import Dialect
from wireproof.suites.acp.rules.acceptance import AcceptanceRules
from wireproof.suites.acp.rules.addressing import AddressingRules
from wireproof.suites.acp.rules.cancellation import CancellationRules, WithdrawalRules
from wireproof.suites.acp.rules.cancelled_outcomes import CancelledOutcomeRules
from wireproof.suites.acp.rules.capabilities import AgentCapabilityRules, ClientCapabilityRulesV1
from wireproof.suites.acp.rules.client_system_prompt import ClientSystemPromptRules
from wireproof.suites.acp.rules.client_tour import AgentProcessRules, TourRules
from wireproof.suites.acp.rules.disk import DiskRules
from wireproof.suites.acp.rules.elicitation import ElicitationRules
from wireproof.suites.acp.rules.files import FileRules
from wireproof.suites.acp.rules.handshake import HandshakeRules
from wireproof.suites.acp.rules.kept_settings import KeptSettingRules
from wireproof.suites.acp.rules.known_programs import KnownProgramRules
from wireproof.suites.acp.rules.listing import ListingRules
from wireproof.suites.acp.rules.locations import PathRules
from wireproof.suites.acp.rules.messages import EnumRules, ShapeRules
from wireproof.suites.acp.rules.model_input import ModelInputRules
from wireproof.suites.acp.rules.model_output import ModelOutputRules
from wireproof.suites.acp.rules.read_back import ReadBackRules
from wireproof.suites.acp.rules.refusals import RefusalRules
from wireproof.suites.acp.rules.repeats import RepeatRules
from wireproof.suites.acp.rules.replay import ReplayRules
from wireproof.suites.acp.rules.settings import SettingRules
from wireproof.suites.acp.rules.subagents import SubagentRules
from wireproof.suites.acp.rules.system_prompt import SystemPromptRules
from wireproof.suites.acp.rules.terminals import TerminalRules
from wireproof.suites.acp.rules.tools import ToolRules
from wireproof.suites.acp.rules.turns import TurnRules
from wireproof.suites.acp.rules.usable_values import UsableValueRules
from wireproof.suites.acp.schema import STABLE_FILE, UNSTABLE_FILE, Schema, pinned_schema
from wireproof.suites.acp.state.cancels import CancelState
from wireproof.suites.acp.state.histories import PastTurnState
from wireproof.suites.acp.state.prompts import PromptTurns
from wireproof.suites.acp.state.scripts import WatchedTurns
from wireproof.suites.acp.state.sessions import SessionState
from wireproof.suites.acp.v2.dialect import V2

V1 = Dialect(
    version=1,
    prefix="acp",
    takes_text_in_bulk=True,
    stable_file=STABLE_FILE,
    unstable_file=UNSTABLE_FILE,
    state=(SessionState, PromptTurns),
    screening=(
        ShapeRules,
        PathRules,
        HandshakeRules,
        ClientCapabilityRulesV1,
        AgentCapabilityRules,
        SystemPromptRules,
    ),
    derived_state=(
        CancelState,
        WatchedTurns,
        PastTurnState,
    ),
    rules=(
        EnumRules,
        RefusalRules,
        AcceptanceRules,
        CancellationRules,
        WithdrawalRules,
        TurnRules,
        AddressingRules,
        KeptSettingRules,
        RepeatRules,
        SubagentRules,
        ClientSystemPromptRules,
        UsableValueRules,
        ReplayRules,
        ListingRules,
        SettingRules,
        ToolRules,
        FileRules,
        TerminalRules,
        ElicitationRules,
        ModelInputRules,
        ModelOutputRules,
        DiskRules,
        CancelledOutcomeRules,
        ReadBackRules,
        KnownProgramRules,
        TourRules,
        AgentProcessRules,
    ),
)

DIALECTS = (V1, V2)
BY_VERSION = {dialect.version: dialect for dialect in DIALECTS}


def _schemas() -> list[Schema]:
    files = (file for each in DIALECTS for file in (each.stable_file, each.unstable_file))
    return [pinned_schema(file) for file in files]


def callers_of(method: str) -> set[Side]:
    """The sides that may call this method in any version, stable or unstable."""
    return {side for side in Side for schema in _schemas() if schema.method(side, method)}


def result_fits(method: str, result: Json) -> bool:
    """Whether any version lets this method have this result, with no key that it does not name."""
    known = (schema.method(side, method) for side in Side for schema in _schemas())
    return any(each and each.response and not each.response.flaws(result) for each in known)


def versions_that_take(caller: Side, method: str, params: Json) -> set[int]:
    """The versions in whose stable schema this call is flawless."""
    versions = set()
    for dialect in DIALECTS:
        known = pinned_schema(dialect.stable_file).method(caller, method)
        shape = known and (known.request or known.notification)
        if shape and not shape.flaws(params):
            versions.add(dialect.version)
    return versions
