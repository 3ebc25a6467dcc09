"""Draws and shrinks examples with Hypothesis, so that one seed always gives the same ones.

Left alone, Hypothesis mixes in literals from whichever local modules are loaded, which would tie
the examples to imports, and it writes a cache into the working directory. It has no public switch
for the first, nor a way to undo its switch for the second, so three of its private names are
replaced while it runs. If a release of Hypothesis lacks one, the run stops and says so.
"""

import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, configuration, strategies
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.strategies import SearchStrategy

from wireproof.core.errors import WireproofError

Example = TypeVar("Example")

# Shrinking tends to settle within a few hundred tries; a count, unlike a clock, is repeatable.
_SHRINK_TRIES = 1500
_TESTED_VERSION = "6.177.3"


class _Found(Exception):
    pass


class _OutOfTries(BaseException):
    """Not an Exception, so that Hypothesis lets it through and does not try to shrink it."""


@contextmanager
def _isolated() -> Iterator[None]:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="wireproof-"))
        replacements = [
            (configuration, "__hypothesis_home_directory", Path(home)),
            (providers, "_get_local_constants", Constants),
            (providers, "CONSTANTS_CACHE", {}),
        ]
        for module, name, replacement in replacements:
            if not hasattr(module, name):
                raise WireproofError(
                    f"Hypothesis {hypothesis.__version__} has no {module.__name__}.{name}, so a"
                    " seed would not repeat its examples. Upgrade Wireproof, or install"
                    f" hypothesis=={_TESTED_VERSION}"
                )
            stack.enter_context(patch.object(module, name, replacement))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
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
    """Call `fails` with the examples of `draw_examples`, then with smaller forms of one that fails.

    Nothing is returned: the caller keeps the smallest failure that it sees.
    """
    tries = iter(range(count + _SHRINK_TRIES))

    def visit(example: Example) -> None:
        if next(tries, None) is None:
            raise _OutOfTries
        if fails(example):
            raise _Found

    with suppress(_Found, _OutOfTries, hypothesis.errors.Flaky):
        _explore(strategy, seed, count, visit)


@cache
def texts_matching(pattern: str) -> list[str]:
    """A few printable ASCII texts that match, always the same; none if Python cannot read it."""
    alphabet = strategies.characters(min_codepoint=0x21, max_codepoint=0x7E)
    try:
        texts = draw_examples(
            lambda: strategies.from_regex(pattern, fullmatch=True, alphabet=alphabet), 0, 30
        )
    except (re.error, hypothesis.errors.HypothesisException):
        return []
    # A few characters make a more telling sample than one or none.
    return sorted(texts, key=lambda text: abs(len(text) - 5))
