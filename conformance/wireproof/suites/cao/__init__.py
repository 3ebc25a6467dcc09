"""The code-agent-orchestrator protocol: run paths, transcripts and exchanged files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wireproof.engine.suite import Check, Context, FileKind, Suite
from wireproof.suites import GOLDEN
from wireproof.suites.cao.comparisons import COMPARISONS


def _checks(context: Context) -> Iterator[Check]:
    # These import the reference, which a run of other suites has no use for.
    from wireproof.suites.cao.corpus import corpus_sweeps
    from wireproof.suites.cao.properties import properties
    from wireproof.suites.cao.sweeps import sweeps
    from wireproof.suites.cao.variations import variation_sweeps

    yield from sweeps(SUITE)
    yield from variation_sweeps(SUITE)
    yield from properties(SUITE)
    yield from corpus_sweeps(SUITE, context)


def _file_kinds() -> Sequence[FileKind]:
    from wireproof.suites.cao.file_kinds import FILE_KINDS

    return FILE_KINDS


SUITE: Suite = Suite(
    data=GOLDEN / "cao",
    code=Path(__file__).parent,
    reference="wireproof_reference.cao",
    comparisons=COMPARISONS,
    extra_checks=_checks,
    file_kinds=_file_kinds,
    reads_corpus=True,
)
