"""frozen.json: how a folder was frozen, so that it can be frozen and run the same way again."""

from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table

RECORD_NAME = "frozen.json"
_FORMAT = 1


@dataclass(frozen=True)
class FreezeRecord:
    """`inputs` and `matchers` hold, for each op, a digest of what the suite said about them."""

    wireproof: str
    reference: str
    seed: int
    depth: int
    time_zone: str
    inputs: dict[str, str] = field(default_factory=dict)
    matchers: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> Json:
        return {
            "format": _FORMAT,
            "wireproof": self.wireproof,
            "reference": self.reference,
            "seed": self.seed,
            "depth": self.depth,
            "timeZone": self.time_zone,
            "inputs": self.inputs,
            "matchers": self.matchers,
        }


def read_record(folder: Path) -> FreezeRecord | None:
    if not (file := folder / RECORD_NAME).exists():
        return None
    table = Table(read_json(file), str(file)).need("format")
    if (version := table.integer("format")) != _FORMAT:
        raise table.error(f"has format {version}, and this Wireproof reads {_FORMAT}; upgrade it")
    return FreezeRecord(
        table.text("wireproof"),
        table.text("reference"),
        table.integer("seed"),
        table.integer("depth", 1, least=1),
        table.text("timeZone", "UTC"),
        table.text_map("inputs"),
        table.text_map("matchers"),
    )
