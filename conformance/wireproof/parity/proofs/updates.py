"""Puts ACP's updates and the Service's events into one form, by the entry's `stream`."""

from collections.abc import Sequence

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json
from wireproof.parity.data.mapping import Translation
from wireproof.parity.data.outcomes import ACP
from wireproof.parity.data.pointers import ABSENT, Pointer, find, placed
from wireproof.parity.data.routes import StreamMapping


def _is_mapped(update: Json, stream: StreamMapping | None) -> bool:
    if stream is None:
        return False
    if not all(same_json(value, find(update, pointer)) for pointer, value in stream.only):
        return False
    return any(find(update, pointer) is not ABSENT for pointer, _ in stream.members)


def uncompared_updates(updates: Sequence[Json], stream: StreamMapping | None) -> list[Json]:
    """Those of ACP's updates that nothing of the Service's is compared with."""
    return [update for update in updates if not _is_mapped(update, stream)]


def _joined(values: Sequence[Json]) -> Json:
    return "".join(values) if all(isinstance(each, str) for each in values) else list(values)


def _as_update(members: dict[Pointer, Json]) -> Json:
    update: Json = {}
    for pointer, value in members.items():
        if value is not ABSENT:
            update = placed(update, pointer, value)
    return update


def comparable_updates(
    updates: Sequence[Json], transport: str, stream: StreamMapping, translation: Translation
) -> list[Json]:
    """Each update with only the mapped members, at the places where ACP has them."""
    if transport == ACP:
        mapped = [update for update in updates if _is_mapped(update, stream)]
        rows = [{ours: find(each, ours) for ours, _ in stream.members} for each in mapped]
    else:
        rows = [
            {
                ours: translation.under_acp_names(find(each, theirs))
                for ours, theirs in stream.members
            }
            for each in updates
        ]
    if stream.joined:
        columns = {
            ours: [r[ours] for r in rows if r[ours] is not ABSENT] for ours, _ in stream.members
        }
        rows = [{pointer: _joined(values) for pointer, values in columns.items()}]
    return [_as_update(row) for row in rows]
