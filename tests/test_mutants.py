"""The chore that measures suite strength, and the near misses that strengthen the suites."""

import subprocess
import sys

from chores.mutants import labels_of, slices_of
from tests.harness import ROOT
from wireproof.engine.near_misses import misspellings, near_misses
from wireproof.suites.hive import SUITE

SLICES = slices_of(SUITE)


def test_no_mutant_is_in_two_slices():
    ids = [mutant.id for mutants in SLICES.values() for mutant in mutants]
    assert all(SLICES.values()) and len(set(ids)) == len(ids)
    assert labels_of(SUITE).keys() <= set(ids)


def test_a_wrong_mutant_is_killed_and_an_equivalent_one_is_not():
    changes = {mutant.change: mutant.id for mutant in SLICES["tuning"]}
    wrong, harmless = changes["`5` plus one"], changes["`'Envelope'` with an X"]
    command = [sys.executable, "-m", "chores.mutants", "hive", "--only", wrong, harmless]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert f"equivalent {harmless}" in done.stdout
    assert "hive: 1 of 1 killed (100.0%)" in done.stdout
    assert "with 1 equivalent too, 50.0%" in done.stdout


def test_each_part_of_a_text_is_misspelt():
    found = misspellings("12-ab")
    assert {"1-ab", "122-ab", "012-ab", "1g-ab", "12ab", "12,ab", "12", "12-ab-ab"} <= set(found)
    assert "12-ab" not in found


def test_near_misses_change_one_member_at_any_depth():
    found = list(near_misses({"a": {"id": "12", "n": 2}}, spelt=("id",)))
    assert ("a/n", {"a": {"id": "12"}}) in found
    assert ("a/n", {"a": {"id": "12", "n": True}}) in found
    assert ("a/id", {"a": {"id": "1g", "n": 2}}) in found
