"""The steps that a script is made of. They are the same for every provider and every agent.

A reply runs up to and including the next tool step. The script goes on from there when the agent
comes back with the tool's result, whatever that result is. A script with nothing left to say after
its last tool step says "Done.".

No step can name a file outside the session's folder, or a command of its own choosing.
"""

import shlex
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import ClassVar, TypeAlias


def stays_inside(path: str) -> bool:
    """Whether a relative path names something under its folder, on any platform."""
    # Windows' rules are the wider ones: they know both separators, and drives.
    parsed = PureWindowsPath(path)
    return (
        bool(parsed.parts) and not parsed.anchor and ".." not in parsed.parts and "\0" not in path
    )


def _check_path(path: str) -> None:
    # A shell or a tool may read a leading ~ as the home folder, and a leading - as an option.
    if not stays_inside(path) or path.startswith(("~", "-")):
        raise ValueError(f"{path!r} is not a path inside the session's folder")


@dataclass(frozen=True, init=False)
class Say:
    """Answer with text. Each chunk is one event of the stream."""

    chunks: tuple[str, ...]

    def __init__(self, *chunks: str) -> None:
        object.__setattr__(self, "chunks", chunks)


@dataclass(frozen=True, init=False)
class Think:
    """Reason aloud, in the place that the API keeps for it."""

    chunks: tuple[str, ...]

    def __init__(self, *chunks: str) -> None:
        object.__setattr__(self, "chunks", chunks)


def long_answer(characters: int, chunk_characters: int = 2_000) -> Say:
    """An answer of that length. No line is like another, or agents would take it for a loop."""
    lines: list[str] = []
    length = 0
    while length < characters:
        number = len(lines) + 1
        lines.append(f"Line {number} has the square {number**2} and the cube {number**3}.\n")
        length += len(lines[-1])
    text = "".join(lines)[:characters]
    starts = range(0, characters, chunk_characters)
    return Say(*(text[start : start + chunk_characters] for start in starts))


@dataclass(frozen=True)
class KeepTalking:
    """Say one numbered word after another, until the agent hangs up or the caller releases it."""

    seconds_between_words: float = 0.1


@dataclass(frozen=True)
class StaySilent:
    """Send nothing until the agent hangs up or the caller releases it.

    As the first step of a reply, it holds back the HTTP status too.
    """


@dataclass(frozen=True)
class CutBytes:
    """Send the rest of this reply in small pieces, with a pause after each.

    There is a cut inside every character of more than one byte, inside the name of every field of
    the stream, at every line end, and at least every `longest` bytes.
    """

    longest: int = 61


@dataclass(frozen=True)
class ReadFile:
    """Call the tool that reads. `path` starts at the session's folder.

    The agent is given the whole path, or with `absolute=False` the path as it is here.
    """

    action: ClassVar[str] = "read"
    path: str
    absolute: bool = True

    def __post_init__(self) -> None:
        _check_path(self.path)


@dataclass(frozen=True)
class WriteFile:
    """Call the tool that writes a whole file. The path is given as for `ReadFile`."""

    action: ClassVar[str] = "write"
    path: str
    text: str
    absolute: bool = True

    def __post_init__(self) -> None:
        _check_path(self.path)


@dataclass(frozen=True)
class RunCommand:
    """Call the tool that runs commands, to echo `text` and then to sleep for `seconds`.

    Most agents run a bare echo without asking. With `into`, a relative path, the text goes into
    that file: agents ask first, and the disk shows whether the command ran, and in which folder.
    """

    action: ClassVar[str] = "run"
    text: str = "wireproof"
    into: str = ""
    seconds: int = 0

    def __post_init__(self) -> None:
        if self.into:
            _check_path(self.into)

    @property
    def command(self) -> str:
        command = f"echo {shlex.quote(self.text)}"
        if self.into:
            command += f" > {shlex.quote(self.into)}"
        if self.seconds:
            command += f" && sleep {self.seconds:d}"
        return command


@dataclass(frozen=True)
class MakePlan:
    """Call the tool that keeps a list of things to do."""

    action: ClassVar[str] = "plan"
    entries: tuple[str, ...] = ("Read the notes", "Write the answer")


@dataclass(frozen=True)
class Delegate:
    """Call the tool that starts a subagent. Its task has no marker, so it gets a short answer."""

    action: ClassVar[str] = "delegate"
    task: str = "Say hello, and use no tool."


@dataclass(frozen=True)
class RunOutOfTokens:
    """End the reply at the limit of tokens. An agent that asks for more gets the same again."""


@dataclass(frozen=True)
class Refuse:
    """End the reply as the provider's safety filter does."""


class ProviderFailure(StrEnum):
    BAD_REQUEST = "bad_request"
    UNAUTHORIZED = "unauthorized"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    OVERLOADED = "overloaded"
    CONTEXT_TOO_LONG = "context_too_long"
    # The connection is lost in the middle of an event.
    BROKEN_STREAM = "broken_stream"
    # The HTTP response ends in good order, as behind a proxy, but the reply has no finish.
    UNFINISHED_STREAM = "unfinished_stream"


@dataclass(frozen=True)
class Fail:
    """Fail as a provider does: by HTTP status or, once a stream has begun, by an error in it.

    Every retry fails too, unless `times` is given: after that many tries the step is passed over.
    Some agents retry for ever, so the eleventh try of any reply is a `BAD_REQUEST`.
    """

    failure: ProviderFailure
    times: int | None = None


ToolStep: TypeAlias = ReadFile | WriteFile | RunCommand | MakePlan | Delegate
SpeechStep: TypeAlias = Say | Think | KeepTalking | StaySilent | CutBytes
EndingStep: TypeAlias = RunOutOfTokens | Refuse | Fail
Step: TypeAlias = SpeechStep | ToolStep | EndingStep
