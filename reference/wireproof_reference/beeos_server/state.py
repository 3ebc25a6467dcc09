"""What the runtime holds, in memory, and the catalogues that it offers."""

import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_server.commands import Conflict, Missing, Record

_Thing = TypeVar("_Thing")

MODELS = {
    "echo-small": {"id": "echo-small", "name": "Echo Small", "provider": "reference"},
    "echo-large": {"id": "echo-large", "name": "Echo Large", "provider": "reference"},
}
DEFAULT_MODEL = "echo-small"
SKILL_VERSIONS = {"web-search": ("1.0.0", "1.1.0", "2.0.0"), "calendar": ("1.0.0", "1.2.0")}
"""The oldest first."""
TEMPLATES: dict[str, dict[str, Record]] = {
    "researcher": {
        "1": {"model": "echo-small", "instructions": "Cite sources.", "skills": ["web-search"]},
        "2": {"model": "echo-large", "instructions": "Cite sources.", "skills": ["web-search"]},
    },
    "secretary": {
        "1": {"model": "echo-small", "instructions": "Keep the diary.", "skills": ["calendar"]}
    },
}
# Of each kind of thing, and of the entries in one history; memory stays bounded by this.
MOST_THINGS = 10_000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def now() -> str:
    return to_timestamp(now_ms())


def new_id() -> str:
    return str(uuid.uuid4())


def found(things: Mapping[str, _Thing], key: str, noun: str) -> _Thing:
    if key not in things:
        raise Missing(f"no {noun} {key}")
    return things[key]


def make_room(things: Mapping[str, Record] | list[Record], noun: str) -> None:
    if len(things) >= MOST_THINGS:
        raise Conflict(f"the limit of {MOST_THINGS} {noun} is reached")


@dataclass
class State:
    """`skills` are by agent and slug. `updates` wait for the adapter that is to send them."""

    agents: dict[str, Record] = field(default_factory=dict)
    skills: dict[str, dict[str, Record]] = field(default_factory=dict)
    jobs: dict[str, Record] = field(default_factory=dict)
    runs: list[Record] = field(default_factory=list)
    servers: dict[str, Record] = field(default_factory=dict)
    sessions: dict[str, Record] = field(default_factory=dict)
    updates: list[Record] = field(default_factory=list)

    def view(self) -> Record:
        return {
            "agents": list(self.agents.values()),
            "skills": [skill for each in self.skills.values() for skill in each.values()],
            "jobs": list(self.jobs.values()),
            "runs": self.runs,
            "servers": list(self.servers.values()),
            "sessions": list(self.sessions.values()),
        }
