"""Cuts the input of a one-shot op into chunks, for the op that must answer alike however it is cut.

The cuts are enumerated. Every input is sent whole, with empty chunks around it, in chunks of a few
fixed sizes, and cut once at each position; a short one is also cut twice in every way.
"""

import base64
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from wireproof.core.cases import Case, Value
from wireproof.core.interoperable import has_lone_surrogate
from wireproof.core.jsonvalue import Json
from wireproof.engine.ops import Chunks, Op

_CHUNK_SIZES = (1, 2, 3, 7, 64)
_LONGEST_CUT_TWICE = 24
# Each cut sends the whole input again, so a long one is cut at evenly spread positions only.
_SINGLE_CUTS = 500
_CHARACTERS_PER_INPUT = 2_000_000
# The cases of an op share this many; after that, an input is only sent in chunks of fixed sizes.
_CUTS_PER_OP = 20_000


def _fixed_cuts(length: int) -> Iterator[tuple[int, ...]]:
    yield ()
    yield (0, length // 2, length // 2, length)
    yield from (tuple(range(size, length, size)) for size in _CHUNK_SIZES if size < length)


def _every_cut(length: int) -> list[tuple[int, ...]]:
    most = max(min(_SINGLE_CUTS, _CHARACTERS_PER_INPUT // max(length, 1)), 1)
    cuts: list[tuple[int, ...]] = [(at,) for at in range(1, length, 1 + length // most)]
    if length <= _LONGEST_CUT_TWICE:
        cuts += combinations(range(1, length), 2)
    return cuts


def _chunks(whole: Sequence[Json], cuts: Sequence[int]) -> list[Json]:
    pieces = [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]
    return [base64.b64encode(p).decode() if isinstance(p, bytes) else p for p in pieces]


def split_cases(op: Op, one_shot_cases: Iterable[Case]) -> Iterator[Case]:
    """Cases of the incremental `op`, which expect what the one-shot cases expect."""
    budget = _CUTS_PER_OP
    cases = [case for case in one_shot_cases if case.args and type(case.args[0]) in (str, list)]
    # An input of the wrong type says nothing about chunks. The first answered one shows the type.
    answered = (case for case in cases if all(isinstance(each, Value) for each in case.allowed))
    input_type = next((type(case.args[0]) for case in answered), str)
    for case in cases:
        if type(whole := case.args[0]) is not input_type or has_lone_surrogate(whole):
            continue
        data = whole.encode() if isinstance(whole, str) and op.chunks is Chunks.BASE64 else whole
        cuts = list(_fixed_cuts(len(data)))
        if budget > 0:
            cuts += _every_cut(len(data))
            budget -= len(cuts)
        for each in dict.fromkeys(cuts):
            args = [_chunks(data, each), *case.args[1:]]
            yield replace(case, op=op.name, args=args, id="")
