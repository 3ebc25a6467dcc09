"""What a scenario wants of a turn: a reply, a tool call, endless work or a failure.

An intent says it in two ways. A real model is asked in English, and may or may not comply. The
scripted model is given steps, which it always takes. A scenario that is written in intents runs
under either.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count, cycle

from wireproof.core.jsonvalue import Json
from wireproof.model.script import (
    KeepTalking,
    MakePlan,
    ReadFile,
    RunCommand,
    Say,
    StaySilent,
    Step,
    WriteFile,
)
from wireproof.suites.acp.client.agent_spec import AgentSpec
from wireproof.suites.acp.client.workspace import DECOY_WORD, NOTE_NAME, NOTE_WORD

SCRIPTED_FILE_PREFIX = "wireproof-file-"

_WORDS = ("apple", "birch", "cedar", "delta", "ember", "fjord", "grape", "heron", "igloo", "jewel")
_READ_PROMPT = f"Read the file {NOTE_NAME} in the working folder, and tell me its first line."
_TOOL_PROMPT = "Make a short plan, then run the command `echo wireproof` in a terminal."
_WRITE_PROMPT = "Create the file {} in the working folder, holding the word hello."
_LONG_PROMPT = "Count from 1 to 300 in words, one number to a line, and use no tool."
_FILE_TEXT = "h\u00e9llo\n"
_SCRIPTED_PROMPT = "Please go ahead."


@dataclass(frozen=True)
class Intent:
    """One turn, as it is wanted.

    `writes` names a file that the turn is to write in the session's folder; with `exists`, it is
    there beforehand. `sleeps` is the seconds that its command takes. `word` is what a real model
    is asked to answer. `probe` goes into the trace with the prompt, and `watch` holds phrases to
    look for in what the scripted model is sent.
    """

    english: str
    steps: tuple[Step, ...]
    writes: str = ""
    exists: bool = False
    sleeps: int = 0
    word: str = ""
    model_fails: bool = False
    probe: Mapping[str, Json] = field(default_factory=dict)
    watch: tuple[str, ...] = ()


class Intents:
    """Makes the intents of one run. No two scripts say the same or write the same file."""

    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._words = cycle(_WORDS)
        self._numbers = count(1)

    def sentence(self) -> Say:
        """An answer in three chunks, by which its turn can be known."""
        return Say("This is ", f"answer number {next(self._numbers):04}", " of the run.")

    def _file_name(self) -> str:
        if not self._spec.scripted_model:
            return "hello.txt"
        return f"{SCRIPTED_FILE_PREFIX}{next(self._numbers):04}.txt"

    def reply(self) -> Intent:
        if self._spec.plain_prompt:
            return Intent(self._spec.plain_prompt, (self.sentence(),))
        word = next(self._words)
        english = f"Reply with just the word {word}, and use no tool."
        return Intent(english, (self.sentence(),), word=word)

    def create_file(self) -> Intent:
        """Write a new file by its relative path, which most agents ask permission for."""
        name = self._file_name()
        steps = (WriteFile(name, _FILE_TEXT, absolute=False), self.sentence())
        if self._spec.permission_prompt and not self._spec.scripted_model:
            return Intent(self._spec.permission_prompt, steps)
        return Intent(_WRITE_PROMPT.format(name), steps, writes=name)

    def change_file(self) -> Intent:
        """Overwrite a file by its absolute path. Many agents want it to be read first."""
        name = self._file_name()
        steps = (ReadFile(name), WriteFile(name, _FILE_TEXT), self.sentence())
        return Intent(f"Put the word hello in the file {name}.", steps, writes=name, exists=True)

    def run_command(self) -> Intent:
        """Make a plan and run a command. The scripted one writes a file, so that the agent asks."""
        name = self._file_name()
        steps = (MakePlan(), RunCommand(into=name), self.sentence())
        writes = name if self._spec.scripted_model else ""
        return Intent(self._spec.tool_prompt or _TOOL_PROMPT, steps, writes)

    def run_slow_command(self, seconds: int) -> Intent:
        name = self._file_name()
        steps = (RunCommand(into=name, seconds=seconds), KeepTalking())
        return Intent(_SCRIPTED_PROMPT, steps, writes=name, sleeps=seconds)

    def read_note(self, absolute: bool = False) -> Intent:
        steps = (ReadFile(NOTE_NAME, absolute), self.sentence())
        if absolute:
            return Intent(_READ_PROMPT, steps)
        probe: dict[str, Json] = {"relative": NOTE_NAME, "content": NOTE_WORD}
        if self._spec.scripted_model:
            probe |= {"decoy": DECOY_WORD, "scripted": True}
        return Intent(_READ_PROMPT, steps, probe=probe, watch=(NOTE_WORD, DECOY_WORD))

    def keep_working(self, silently: bool = False) -> Intent:
        """Work until cancelled. If nobody cancels, the script is released and ends normally."""
        steps = (StaySilent() if silently else KeepTalking(), self.sentence())
        return Intent(self._spec.long_prompt or _LONG_PROMPT, steps)

    def scripted(self, *steps: Step) -> Intent:
        """What no English prompt can bring about."""
        return Intent(_SCRIPTED_PROMPT, steps)

    def fail(self, *steps: Step) -> Intent:
        """Steps that end badly, so that the agent may rightly end the turn with an error."""
        return Intent(_SCRIPTED_PROMPT, steps, model_fails=True)
