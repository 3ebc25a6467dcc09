"""What tool calls show: diffs and terminals."""

import base64

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.evidence import Line, got
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.paths import is_absolute
from wireproof.suites.acp.v2.activity import ListenerV2, WorkMoment
from wireproof.suites.acp.v2.git_patch import PatchSection, sections_of
from wireproof.suites.acp.v2.items import TERMINAL, TOOL, Item, ItemChange, content_in
from wireproof.suites.acp.v2.names import RuleV2


def _is_base64(data: str) -> bool:
    try:
        base64.b64decode(data, validate=True)
    except ValueError:
        return False
    return True


class ContentRules(ListenerV2):
    def begin(self) -> None:
        self._has_output: Recent[Item, None] = Recent()

    @on(WorkMoment.ITEM, TOOL)
    def judge_diffs(self, change: ItemChange) -> None:
        for diff in content_in(change.body):
            if text_at(diff, "type") == "diff" and (changes := list_at(diff, "changes")):
                self.agent.held(RuleV2.DIFF_HAS_A_CHANGE)
                text = text_at(member(diff, "patch"), "text")
                if text is not None and member(diff, "patch", "format") == "git_patch":
                    self._judge_patch(text, changes, change.line)

    def _judge_patch(self, text: str, changes: list[Json], line: Line) -> None:
        rule, sections = RuleV2.PATCH_AGREES_WITH_THE_CHANGES, list(sections_of(text))
        self.agent.expect(rule, sections, "a git_patch has no `diff --git` section", line)
        operations: dict[str, set[str]] = {path: set() for path in texts_in(changes, "oldPath")}
        for change in changes:
            if (path := text_at(change, "path")) is not None:
                operations.setdefault(path, set()).add(text_at(change, "operation") or "")
        for section in sections:
            self._judge_section(section, operations, line)

    def _judge_section(
        self, section: PatchSection, operations: dict[str, set[str]], line: Line
    ) -> None:
        rule = RuleV2.PATCH_AGREES_WITH_THE_CHANGES
        if stray := next((path for path in section.paths if path not in operations), None):
            fault = "a patch names a file that is not among the changes"
            if not is_absolute(stray):
                fault = "a path in a patch is relative, or has a prefix such as a/"
            self.agent.broke(rule, fault, line, detail=got(stray))
        elif section.paths and section.operation not in (listed := operations[section.paths[-1]]):
            # A patch may spell a move as a deletion and an addition, and leave out a file's mode.
            is_sure = section.operation in ("add", "delete") and listed <= {"add", "delete"}
            fault = "a patch does something else to a file than its change says"
            detail = f"the patch says {section.operation}"
            self.agent.broke(rule, fault, line, detail=detail, warn=not (is_sure and listed))

    @on(WorkMoment.ITEM, TERMINAL)
    def judge_terminal(self, change: ItemChange) -> None:
        terminal, is_chunk = change.item, change.kind == "terminal_output_chunk"
        data = text_at(change.body if is_chunk else member(change.body, "output"), "data")
        if data is not None:
            fault = "terminal output is not base64 by itself"
            self.agent.expect(
                RuleV2.TERMINAL_OUTPUT_IS_BASE64, _is_base64(data), fault, change.line
            )
            self._has_output.put(terminal, None)
        if change.is_replayed:
            return
        if is_chunk and change.end_before:
            fault = "a terminal has output after its exitStatus"
            self.agent.broke(RuleV2.OUTPUT_PRECEDES_THE_EXIT, fault, change.end_before, change.line)
        elif change.ends_item and terminal in self._has_output:
            self.agent.held(RuleV2.OUTPUT_PRECEDES_THE_EXIT)
