"""Feeds a trace file to the judge, with a short cut through streamed text.

Nearly all of a long trace is runs of chunks whose lines differ only in their text and their time.
The first two lines of a run are judged in full, and so is the last, which a finding may quote. If
the second breaks no rule, and the turn is in a state where no rule looks at a chunk's place or
time, each line in between must keep the same rules as the second did. So those lines are not
parsed: their text is cut out and handed over in bulk, as `SessionMoment.MORE_TEXT`. A listener that
reads the text of chunks in v1 must listen for that too.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.files import read_lines
from wireproof.jsonrpc.trace import LONG_LINE_BYTES, Entry, TraceParser
from wireproof.suites.acp.judge import TraceJudge

_TEXT_MEMBER = re.compile(r'"text": ?(?=")')
_TIME_MEMBER = re.compile(r', ?"t": ?(?=[0-9.]+\}\Z)')
_TIME_AND_END = re.compile(r"(0|[1-9][0-9]{0,14})(\.[0-9]+)?\}")
_MOST_TEXTS_HELD = 1_000
_decode_at = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class _Template:
    """A line less its text and, if it `ends_in_a_time`, less that time."""

    before: str
    after: str
    ends_in_a_time: bool

    def text_in(self, line: str) -> str | None:
        """The text of a line that fits the template."""
        if not line.startswith(self.before) or len(line) > LONG_LINE_BYTES:
            return None
        try:
            text, end = _decode_at(line, len(self.before))
        except (ValueError, RecursionError):
            return None
        if type(text) is not str or not line.startswith(self.after, end):
            return None
        end += len(self.after)
        fits = _TIME_AND_END.fullmatch(line, end) if self.ends_in_a_time else end == len(line)
        return text if fits else None


def _template_of(line: str) -> _Template | None:
    """`line` must be sound JSON."""
    found = _TEXT_MEMBER.search(line)
    if found is None or line[found.start() - 1] == "\\":
        return None
    before, after = line[: found.end()], line[_decode_at(line, found.end())[1] :]
    if _TEXT_MEMBER.search(after):
        return None
    time = _TIME_MEMBER.search(after)
    return _Template(before, after[: time.end()] if time else after, time is not None)


def feed_trace_file(trace: TraceJudge, path: Path) -> Entry | None:
    """Gives the last entry that was parsed."""
    parser, entry = TraceParser(path), None
    template: _Template | None = None
    # Once two lines in a row have fitted the template: the texts of those that followed, and the
    # last such line with its number.
    texts: list[str] | None = None
    last = (0, "")

    def end_run(held: list[str] | None) -> None:
        if held:
            trace.feed_more_text(held[:-1])
            trace.feed(parser.parse(*last), last[0])

    try:
        for number, line in read_lines(path):
            text = template.text_in(line) if template else None
            if texts is not None:
                if text is not None and len(texts) < _MOST_TEXTS_HELD:
                    texts.append(text)
                    last = number, line
                    continue
                held, texts = texts, None
                end_run(held)
            entry = parser.parse(number, line)
            if text is None:
                trace.feed(entry, number)
                template = _template_of(line) if '_chunk"' in line else None
            elif trace.feed_chunk(entry, number, text):
                texts = []
    finally:
        end_run(texts)
    return entry
