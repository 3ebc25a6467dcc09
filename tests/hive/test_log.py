import json

import pytest

from wireproof.suites.hive.documented import flaws
from wireproof_reference.hive import create_envelope

ENVELOPE = create_envelope({"from": "falcon", "to": "*", "type": "event", "domain": "agent"})


def places(done, status):
    return {
        (finding["place"], done.results[name]["requirement"].removeprefix("hive.envelope."))
        for name in done.ids(status)
        for finding in done.results[name]["findings"]
    }


def test_each_fault_is_found_at_its_line(cli):
    changes = [
        {},
        {"pri": True},
        {"id": "9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"},
        {"ts": "yesterday"},
        {"domain": "weather"},
        {"pri": 2.5, "type": "Event"},
    ]
    lines = [json.dumps(ENVELOPE | change) for change in changes] + ["[]", '{"id": "cut']
    done = cli("validate", cli.write("log.jsonl", "\n".join(lines)).name)
    assert done.status == 1
    rules = {2: "fields", 3: "id", 4: "ts", 5: "values", 7: "fields", 8: "fields"}
    assert places(done, "fail") == {(f"log.jsonl:{line}", rule) for line, rule in rules.items()}
    assert places(done, "warn") == {("log.jsonl:6", "strict")}


def test_a_log_is_read_however_it_was_saved(cli):
    line = json.dumps(ENVELOPE)
    files = {
        "windows.jsonl": f"\ufeff{line}\r\n\r\n{line}",
        "lines.json": f"{line}\n{line}\n",
        "array.JSON": json.dumps([ENVELOPE, ENVELOPE], indent=2),
        "one.json": json.dumps(ENVELOPE, indent=2),
    }
    for name, text in files.items():
        (cli.folder / name).write_bytes(text.encode())
    done = cli("validate", "--strict", *files)
    assert done.status == 0, done.output
    notes = [done.results[f"{name}/hive.envelope.id"]["note"] for name in files]
    assert notes == ["held 2 times"] * 3 + ["held 1 time"]


@pytest.mark.parametrize(
    "change",
    [
        {"id": "019B700000007ABC8DEF000000000001"},
        {"ts": "20240101T000000Z"},
        {"ts": "2024-01-01T00:00:00,5"},
        {"ts": "2016-12-31T23:59:60Z"},
        {"ts": "2024-01-01t24:00:00z"},
        {"from": "", "ttl": -1},
    ],
    ids=str,
)
def test_what_the_readme_allows_is_no_flaw(change):
    assert not list(flaws(ENVELOPE | change))
