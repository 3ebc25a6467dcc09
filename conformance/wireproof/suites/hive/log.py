"""Judges a log of envelopes. It keeps no state: the README ties no envelope to another."""

from pathlib import Path

from wireproof.core.files import read_records
from wireproof.core.jsonvalue import Json, JsonError, show, type_name
from wireproof.core.results import Finding
from wireproof.engine.suite import Context, FileKind
from wireproof.engine.tally import Tally
from wireproof.suites.hive.documented import FIELDS_RULE, ID_RULE, TS_RULE, VALUES_RULE, flaws
from wireproof_reference.hive import FIELDS, validate_envelope

_STRICT_RULE = "hive.envelope.strict"
_RULES = (FIELDS_RULE, ID_RULE, TS_RULE, VALUES_RULE, _STRICT_RULE)
# Other protocols share up to five of the names, such as id, ts, type and payload.
_TELLING_FIELDS = 6


def _report(place: str, envelope: dict[str, Json], errors: list[str], tally: Tally) -> set[str]:
    """Gives the rules that the envelope does not show to hold."""
    documented = list(flaws(envelope))
    for flaw in documented:
        finding = Finding(flaw.message, place=place, pointer=f"/{flaw.field}")
        tally.broke(flaw.rule, finding, flaw.kind)
    for error in errors:
        if (field := error.split()[0]) not in {flaw.field for flaw in documented}:
            found = f": {show(envelope[field], 80)}" if field in envelope else ""
            tally.broke(
                _STRICT_RULE, Finding(error + found, place=place, pointer=f"/{field}"), error
            )
    broken = {flaw.rule for flaw in documented}
    return set(_RULES) if FIELDS_RULE in broken else {*broken, _STRICT_RULE}


def _judge(path: Path, _: Context, tally: Tally) -> None:
    for place, record in read_records(path):
        if isinstance(record, JsonError):
            tally.broke(FIELDS_RULE, Finding(str(record), place=place), "not JSON")
        elif not isinstance(record, dict):
            message = f"expected an envelope, got {type_name(record)}"
            tally.broke(FIELDS_RULE, Finding(message, place=place), "no object")
        else:
            outcome = validate_envelope(record)
            unshown = () if outcome["ok"] else _report(place, record, outcome["errors"], tally)
            for rule in _RULES:
                if rule not in unshown:
                    tally.held(rule)


def _matches(_: Path, record: Json) -> bool:
    return isinstance(record, dict) and len(record.keys() & FIELDS) >= _TELLING_FIELDS


ENVELOPE_LOG = FileKind("hive-envelopes", "Hive envelopes, one a line", _matches, _judge)
