"""The Kestrel runner protocol 0.8.5, under the snake_case names of the owner's exports.

Parsers take plain JSON values, never change them, and refuse with `KestrelError`. The execution
contract is v3; pass `execution=Execution.V4`, or import from `wireproof_reference.kestrel.v4`.
"""

from wireproof_reference.kestrel.approvals import (
    parse_runner_external_approval_binding_v1,
    serialize_canonical_approval_payload,
)
from wireproof_reference.kestrel.commands import parse_runner_command_v2
from wireproof_reference.kestrel.conversations import (
    encode_conversation_message_cursor,
    parse_conversation_message_cursor,
)
from wireproof_reference.kestrel.errors import KestrelError, RunnerProtocolContractError
from wireproof_reference.kestrel.events import parse_runner_event_v2
from wireproof_reference.kestrel.health import create_runner_health_v1, parse_runner_health_v1
from wireproof_reference.kestrel.interactions import (
    create_runner_structured_review_interaction_v1,
    parse_runner_interaction_request_v1,
    parse_runner_structured_review_interaction_v1,
    runner_structured_review_option_label,
)
from wireproof_reference.kestrel.mission_control import parse_mission_control_action
from wireproof_reference.kestrel.names import (
    EXECUTION_PROTOCOL_VERSION,
    RUNNER_CAPABILITIES,
    RUNNER_COMMAND_CONTRACT_VERSION,
    RUNNER_COMMAND_TYPES,
    RUNNER_EVENT_CONTRACT_VERSION,
    RUNNER_EVENT_TYPES,
    RUNNER_HEALTH_VERSION,
    RUNNER_RUN_STREAM_EVENT_TYPES,
    RUNNER_SERVICE_NAME,
    Execution,
    is_runner_command_type,
    is_runner_event_allowed_for_command,
    is_runner_event_type,
    is_runner_expected_response_event,
    is_runner_run_stream_event,
    is_runner_run_terminal_event,
    is_runner_streaming_command_type,
    is_runner_terminal_response_event,
)
from wireproof_reference.kestrel.parsed import (
    CommandStream,
    InvalidReview,
    MessageCursor,
    OrdinaryInteraction,
    RunnerCommand,
    RunnerEvent,
    RunnerHealth,
    RunnerResult,
    StructuredReview,
)
from wireproof_reference.kestrel.project_actions import parse_runner_project_action
from wireproof_reference.kestrel.results import (
    parse_runner_result_v2,
    parse_runner_terminal_payload_v2,
)
from wireproof_reference.kestrel.streams import consume_runner_events, read_command_stream

__all__ = [
    "EXECUTION_PROTOCOL_VERSION",
    "RUNNER_CAPABILITIES",
    "RUNNER_COMMAND_CONTRACT_VERSION",
    "RUNNER_COMMAND_TYPES",
    "RUNNER_EVENT_CONTRACT_VERSION",
    "RUNNER_EVENT_TYPES",
    "RUNNER_HEALTH_VERSION",
    "RUNNER_RUN_STREAM_EVENT_TYPES",
    "RUNNER_SERVICE_NAME",
    "CommandStream",
    "Execution",
    "InvalidReview",
    "KestrelError",
    "MessageCursor",
    "OrdinaryInteraction",
    "RunnerCommand",
    "RunnerEvent",
    "RunnerHealth",
    "RunnerProtocolContractError",
    "RunnerResult",
    "StructuredReview",
    "consume_runner_events",
    "create_runner_health_v1",
    "create_runner_structured_review_interaction_v1",
    "encode_conversation_message_cursor",
    "is_runner_command_type",
    "is_runner_event_allowed_for_command",
    "is_runner_event_type",
    "is_runner_expected_response_event",
    "is_runner_run_stream_event",
    "is_runner_run_terminal_event",
    "is_runner_streaming_command_type",
    "is_runner_terminal_response_event",
    "parse_conversation_message_cursor",
    "parse_mission_control_action",
    "parse_runner_command_v2",
    "parse_runner_event_v2",
    "parse_runner_external_approval_binding_v1",
    "parse_runner_health_v1",
    "parse_runner_interaction_request_v1",
    "parse_runner_project_action",
    "parse_runner_result_v2",
    "parse_runner_structured_review_interaction_v1",
    "parse_runner_terminal_payload_v2",
    "read_command_stream",
    "runner_structured_review_option_label",
    "serialize_canonical_approval_payload",
]
