"""The project actions that outlived 0.7. Its Board and Task writes are refused, with no shim."""

from wireproof_reference.kestrel.errors import checked
from wireproof_reference.kestrel.values import MAX_SAFE, NAME, whole_number
from wireproof_reference.shapes import TEXT, JsonObject, Record, Shape, Tagged

_ACTION = Record({"type sessionId taskId?": NAME}).rebuilt()
_MEMBERS: dict[str, dict[str, Shape]] = {
    "branch.create": {"branchName": NAME},
    "branch.switch": {"branchName": NAME},
    "worktree.create": {"branchName targetPath": NAME},
    "commit.create": {"message": NAME},
    "git.push": {"branchName?": TEXT},
    "pull_request.create": {"title": NAME, "body? baseBranch? branchName?": TEXT},
    "pull_request.merge": {"pullRequestNumber": whole_number(1, MAX_SAFE)},
}
PROJECT_ACTION = Tagged("type", {name: _ACTION.plus(each) for name, each in _MEMBERS.items()})


def parse_runner_project_action(value: object) -> JsonObject:
    """The action with only the members that its type has."""
    action: JsonObject = checked(PROJECT_ACTION, value)
    return action
