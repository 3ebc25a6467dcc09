"""ACP v2, put together. A class whose name ends in V2 extends the one that v1 uses."""

from wireproof.suites.acp.conversation import Dialect
from wireproof.suites.acp.rules.cancellation import WithdrawalRules
from wireproof.suites.acp.rules.capabilities import ClientCapabilityRules
from wireproof.suites.acp.rules.client_tour import AgentProcessRules, TourRules
from wireproof.suites.acp.rules.disk import DiskRules
from wireproof.suites.acp.rules.listing import ListingRules
from wireproof.suites.acp.rules.messages import EnumRules
from wireproof.suites.acp.rules.model_input import ModelInputRules
from wireproof.suites.acp.rules.model_output import ModelOutputRules
from wireproof.suites.acp.schema import V2_FILE, V2_UNSTABLE_FILE
from wireproof.suites.acp.v2.activity import ActivityState
from wireproof.suites.acp.v2.cancels import CancelStateV2
from wireproof.suites.acp.v2.history import HistoryState
from wireproof.suites.acp.v2.items import ItemState
from wireproof.suites.acp.v2.rules.acceptance import AcceptanceRulesV2
from wireproof.suites.acp.v2.rules.background import BackgroundRules
from wireproof.suites.acp.v2.rules.cancellation import CancelledWorkRules, OpenRequestRules
from wireproof.suites.acp.v2.rules.capabilities import (
    AgentCapabilityRulesV2,
    ClientSystemPromptRulesV2,
)
from wireproof.suites.acp.v2.rules.content import ContentRules
from wireproof.suites.acp.v2.rules.elicitation import ElicitationRulesV2
from wireproof.suites.acp.v2.rules.endings import SessionEndRules
from wireproof.suites.acp.v2.rules.handshake import HandshakeRulesV2
from wireproof.suites.acp.v2.rules.held_prompts import HeldPromptRules
from wireproof.suites.acp.v2.rules.item_cancels import ItemCancelRules
from wireproof.suites.acp.v2.rules.keys import KeyRules
from wireproof.suites.acp.v2.rules.messages import PathRulesV2, ShapeRulesV2
from wireproof.suites.acp.v2.rules.prompts import PromptRules
from wireproof.suites.acp.v2.rules.refusals import RefusalRulesV2, UnsupportedValueRules
from wireproof.suites.acp.v2.rules.resume import ResumeRules
from wireproof.suites.acp.v2.rules.sessions import SessionNameRules, SubagentRulesV2
from wireproof.suites.acp.v2.rules.settings import SettingRulesV2
from wireproof.suites.acp.v2.rules.states import BlockedWorkRules, WorkRules
from wireproof.suites.acp.v2.rules.tools import FileRulesV2, PermissionRules, ToolCallRules
from wireproof.suites.acp.v2.scripts import WatchedTurnsV2
from wireproof.suites.acp.v2.sessions import SessionStateV2

V2 = Dialect(
    version=2,
    prefix="acp/v2",
    stable_file=V2_FILE,
    unstable_file=V2_UNSTABLE_FILE,
    is_preview=True,
    state=(SessionStateV2,),
    screening=(
        ShapeRulesV2,
        PathRulesV2,
        HandshakeRulesV2,
        ClientCapabilityRules,
        AgentCapabilityRulesV2,
        UnsupportedValueRules,
    ),
    derived_state=(ActivityState, HistoryState, ItemState, CancelStateV2, WatchedTurnsV2),
    rules=(
        EnumRules,
        RefusalRulesV2,
        AcceptanceRulesV2,
        PromptRules,
        KeyRules,
        WorkRules,
        BlockedWorkRules,
        BackgroundRules,
        CancelledWorkRules,
        HeldPromptRules,
        OpenRequestRules,
        WithdrawalRules,
        SessionEndRules,
        ResumeRules,
        ListingRules,
        SessionNameRules,
        SubagentRulesV2,
        ClientSystemPromptRulesV2,
        SettingRulesV2,
        ToolCallRules,
        PermissionRules,
        ItemCancelRules,
        ContentRules,
        FileRulesV2,
        ElicitationRulesV2,
        ModelInputRules,
        ModelOutputRules,
        DiskRules,
        TourRules,
        AgentProcessRules,
    ),
)
