"""Builds checks from a team's recorded logs, which are read in place."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from wireproof.core.cases import Case
from wireproof.core.errors import InputError
from wireproof.engine.suite import Context, Suite, Sweep
from wireproof.suites.cao import scripts
from wireproof.suites.cao.logs import Part, answer_bytes, parsed_lines, read_parts
from wireproof.suites.cao.scripts import INCREMENTAL, ONE_SHOT, PARSE
from wireproof_reference.cao import PlanLimitError
from wireproof_reference.cao.nodes import answered_id, is_call, own_id

# The answers asked for one part of a log: about two seconds, and every split of 150 short entries.
_ANSWER_BYTES = 20 * 2**20
_FEWEST_SPLITS = 3
_LOG_ENDINGS = (".jsonl", ".ndjson")


def _splits(part: Part, seed: int) -> list[int]:
    """Every split if that is affordable; else a sample, half of it just before a result."""
    every = range(len(part.entries) + 1)
    count = max(_ANSWER_BYTES // answer_bytes(part), _FEWEST_SPLITS)
    if count >= len(every):
        return list(every)
    called, telling = set(), []
    for position, entry in enumerate(part.entries):
        if is_call(entry) and own_id(entry):
            called.add(own_id(entry))
        elif answered_id(entry) in called:
            telling.append(position)
    random = Random(seed)
    chosen = set(random.sample(telling, min(len(telling), (count + 1) // 2)))
    rest = [split for split in every if split not in chosen]
    return sorted([*chosen, *random.sample(rest, count - len(chosen))])


def _log_sweeps(suite: Suite, name: str, path: Path, seed: int) -> tuple[int, list[Sweep]]:
    """How many entries the log has, and its checks. Each check reads the file again."""
    remarks: Counter[str] = Counter()
    survey = [
        (len(part.entries), _splits(part, seed), bool(part.cyclic))
        for part in read_parts(path, remarks)
    ]
    entries = sum(length for length, _, _ in survey)
    tried = sum(len(splits) for _, splits, _ in survey)
    possible = entries + len(survey)
    notes = [
        f"all {possible:,} split points"
        if tried == possible
        else f"sampled {tried:,} of {possible:,} split points, as the log is long",
        *([f"planned in {len(survey)} separate parts"] if len(survey) > 1 else []),
        *(f"{remark}: {count:,}" for remark, count in remarks.items()),
    ]

    def lines() -> Iterator[Case]:
        return (scripts.line_case(line, entry) for _, line, entry in parsed_lines(path, Counter()))

    def planned(op: str) -> Iterator[Case]:
        try:
            for part, (_, splits, _) in zip(read_parts(path, Counter()), survey, strict=False):
                whole = part.entries
                if op == ONE_SHOT:
                    yield from (scripts.one_shot_case(whole[:at]) for at in {*splits, len(whole)})
                else:
                    yield from (scripts.script_case({}, [whole[:at], whole[at:]]) for at in splits)
        except PlanLimitError as error:
            raise InputError(path, f"cannot be planned: {error}") from None

    def cycles() -> Iterator[Case]:
        for part in read_parts(path, Counter()):
            if part.cyclic:
                yield from scripts.cyclic_cases(part.cyclic, len(part.cyclic) // 2)

    stem, note, shrink = f"cao/corpus/{name}", "; ".join(notes), partial(scripts.smaller, suite)
    sweeps = [Sweep(f"{stem}/lines", "cao.parse.any-line", (PARSE,), lines)]
    for check, rule, op in [
        ("one-shot", "cao.plan.any-transcript", ONE_SHOT),
        ("splits", "cao.incremental.every-step", INCREMENTAL),
    ]:
        sweeps.append(Sweep(f"{stem}/{check}", rule, (op,), partial(planned, op), note, shrink))
    if any(cyclic for _, _, cyclic in survey):
        sweeps.append(Sweep(f"{stem}/cycles", "cao.cycles.end", (ONE_SHOT, INCREMENTAL), cycles))
    return entries, sweeps


def _logs(corpus: Path) -> Iterable[tuple[str, Path]]:
    if not corpus.is_dir():
        return [(corpus.name, corpus)]
    files = (file for file in corpus.rglob("*") if file.suffix.lower() in _LOG_ENDINGS)
    return sorted((file.relative_to(corpus).as_posix(), file) for file in files if file.is_file())


def corpus_sweeps(suite: Suite, context: Context) -> Iterator[Sweep]:
    entries: dict[Path, int] = {}
    names: Counter[str] = Counter()
    for corpus in context.corpus:
        logs = list(_logs(corpus))
        for name, path in logs:
            if path.resolve() not in entries:
                names[name] += 1
                unique = name if names[name] == 1 else f"{name}~{names[name]}"
                entries[path.resolve()], sweeps = _log_sweeps(suite, unique, path, context.seed)
                yield from sweeps
        if not any(entries[path.resolve()] for _, path in logs):
            cause = "no line is a transcript entry" if logs else "holds no .jsonl file"
            raise InputError(corpus, cause)
