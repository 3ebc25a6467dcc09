import importlib

import pytest
from hypothesis import strategies
from hypothesis.internal.conjecture import providers

from wireproof.core.errors import WireproofError
from wireproof.engine.generation import draw_examples


def test_a_seed_gives_the_same_examples_whatever_is_imported(tmp_path, monkeypatch):
    before = draw_examples(strategies.integers, 1, 300)
    (tmp_path / "full_of_literals.py").write_text(f"NUMBERS = {list(range(7001, 7400))}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    importlib.import_module("full_of_literals")
    assert draw_examples(strategies.integers, 1, 300) == before
    assert not (tmp_path / ".hypothesis").exists()


def test_a_hypothesis_that_cannot_be_isolated_stops_the_run(monkeypatch):
    monkeypatch.delattr(providers, "_get_local_constants")
    with pytest.raises(WireproofError, match="a seed would not repeat its examples"):
        draw_examples(strategies.integers, 1, 1)
