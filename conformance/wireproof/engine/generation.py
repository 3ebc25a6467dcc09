"""Draws and shrinks examples with Hypothesis, so that one seed always gives the same ones."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.strategies import SearchStrategy

Example = TypeVar("Example")

# Shrinking tends to settle within a few hundred tries; a count, unlike a clock, is repeatable.
_SHRINK_TRIES = 1500


class _Found(Exception):
    pass


class _OutOfTries(BaseException):
    """Not an Exception, so that Hypothesis lets it through and does not try to shrink it."""


@contextmanager
def _isolated() -> Iterator[None]:
    """Hypothesis mixes in literals from whichever local modules are loaded, and writes a cache to
    the working directory. The first would tie examples to imports, the second litter the tree."""
    with (
        tempfile.TemporaryDirectory(prefix="wireproof-") as home,
        patch.object(configuration, "__hypothesis_home_directory", Path(home), create=True),
        patch.object(providers, "_get_local_constants", Constants, create=True),
        patch.object(providers, "CONSTANTS_CACHE", {}, create=True),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _explore(
    strategy: Callable[[], SearchStrategy[Example]],
    seed: int,
    count: int,
    visit: Callable[[Example], None],
) -> None:
    with _isolated():

        @hypothesis.seed(seed)
        @hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=count,
            phases=[Phase.generate, Phase.shrink],
            database=None,
            deadline=None,
            verbosity=Verbosity.quiet,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        @hypothesis.given(strategy())
        def explore(example: Any) -> None:
            visit(example)

        explore()


def draw_examples(
    strategy: Callable[[], SearchStrategy[Example]], seed: int, count: int
) -> list[Example]:
    examples: list[Example] = []
    _explore(strategy, seed, count, examples.append)
    return examples


def shrink(
    strategy: Callable[[], SearchStrategy[Example]],
    seed: int,
    count: int,
    fails: Callable[[Example], bool],
) -> None:
    """Offer `fails` the examples of `draw_examples` again, then ever smaller ones that it likes."""
    tries = iter(range(count + _SHRINK_TRIES))

    def visit(example: Example) -> None:
        if next(tries, None) is None:
            raise _OutOfTries
        if fails(example):
            raise _Found

    with suppress(_Found, _OutOfTries, hypothesis.errors.Flaky):
        _explore(strategy, seed, count, visit)
