"""The code-agent-orchestrator protocol, wire version 1: paths, transcripts and exchanged files."""

from wireproof_reference.cao.entries import ENTRY_KINDS, Entry, parse_transcript_line
from wireproof_reference.cao.errors import CaoError, PlanLimitError
from wireproof_reference.cao.filters import FILTERS, filter_entries, next_filter
from wireproof_reference.cao.inbox import REQUEST_KINDS, admit_request, readable_names
from wireproof_reference.cao.incremental import Delta, TranscriptPlan, create_transcript_plan
from wireproof_reference.cao.interactions import (
    can_allow_always,
    describe_answer,
    to_interaction_record,
)
from wireproof_reference.cao.limits import MAX_DEPTH, MAX_REPEATS
from wireproof_reference.cao.nodes import Node
from wireproof_reference.cao.one_shot import plan_transcript
from wireproof_reference.cao.paths import RunPaths, create_run_paths, safe_segment
from wireproof_reference.cao.registry import presence_counts, registry_key, run_liveness
from wireproof_reference.cao.summaries import transcript_line
from wireproof_reference.cao.tasks import add_usage, is_active_task_state, is_terminal_task_state
from wireproof_reference.cao.times import read_time
from wireproof_reference.cao.versions import (
    PROTOCOL_VERSION,
    enabled_features,
    is_future_protocol,
    read_document,
    stamp,
)

__all__ = [
    "ENTRY_KINDS",
    "FILTERS",
    "MAX_DEPTH",
    "MAX_REPEATS",
    "PROTOCOL_VERSION",
    "REQUEST_KINDS",
    "CaoError",
    "Delta",
    "Entry",
    "Node",
    "PlanLimitError",
    "RunPaths",
    "TranscriptPlan",
    "add_usage",
    "admit_request",
    "can_allow_always",
    "create_run_paths",
    "create_transcript_plan",
    "describe_answer",
    "enabled_features",
    "filter_entries",
    "is_active_task_state",
    "is_future_protocol",
    "is_terminal_task_state",
    "next_filter",
    "parse_transcript_line",
    "plan_transcript",
    "presence_counts",
    "read_document",
    "read_time",
    "readable_names",
    "registry_key",
    "run_liveness",
    "safe_segment",
    "stamp",
    "to_interaction_record",
    "transcript_line",
]
