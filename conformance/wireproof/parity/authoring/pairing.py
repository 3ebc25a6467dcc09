"""Guesses which OpenAPI operation stands for which ACP method, from the words in their names.

A method is read as a subject and an action: `session/new` is "new" done to a "session". An
operation scores for having the subject, and for having the action in its path, its id or its
summary, or implied by its verb. The best pairs are taken first. The proofs test each guess later.
"""

import re
from collections.abc import Iterable

from wireproof.parity.data.openapi import ApiOperation
from wireproof.parity.data.routes import PLACEHOLDER, RestRoute

_SYNONYMS = {
    "create": ("new", "add", "install"),
    "list": ("search",),
    "get": ("load", "read", "show", "fetch"),
    "update": ("set", "edit", "change"),
    "delete": ("remove", "close", "uninstall", "unset"),
    "prompt": ("message", "send", "turn", "ask"),
    "session": ("conversation", "thread", "chat"),
}
_PLAIN_WORD = {synonym: word for word, synonyms in _SYNONYMS.items() for synonym in synonyms}
_PATH_NOISE = re.compile(r"api|v\d+")
# Enough to take "remind" and "reminder" for one word, and not "list" and "listen".
_STEM_LENGTH = 5


def singular(word: str) -> str:
    return re.sub("(?<=[^su])s$", "", re.sub("ies$", "y", word))


def _words(text: str) -> list[str]:
    return [singular(word.lower()) for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", text)]


def _literal_steps(route: RestRoute) -> list[str]:
    steps = PLACEHOLDER.sub("", route.path).split("/")
    return [step for step in steps if step and not _PATH_NOISE.fullmatch(step)]


def subject_of(route: RestRoute) -> str:
    """What the route's last fixed step is called, such as `session` for `POST /sessions`."""
    return re.sub(r"\W", "", singular(["thing", *_literal_steps(route)][-1]))


def _implied_action(route: RestRoute) -> str:
    if route.verb == "GET":
        return "get" if route.path.rstrip("/").endswith("}") else "list"
    return {"POST": "create", "DELETE": "delete"}.get(route.verb, "update")


def _likeness(word: str, others: Iterable[str]) -> int:
    """3 for the same word, 2 for a synonym, and 0 for neither."""
    best = 0
    for other in others:
        shorter, longer = sorted((word, other), key=len)
        if word == other or (len(shorter) >= _STEM_LENGTH and longer.startswith(shorter)):
            return 3
        if _PLAIN_WORD.get(word, word) == _PLAIN_WORD.get(other, other):
            best = 2
    return best


def _score(method: str, operation: ApiOperation) -> int:
    head, _, tail = method.replace(".", "/").rpartition("/")
    subject, action = _words(head), _words(tail)
    in_path = _words(" ".join(_literal_steps(operation.route)))
    words = [*in_path, *_words(operation.title), _implied_action(operation.route)]
    for_subject = max((_likeness(word, words) for word in subject), default=2)
    for_action = [_likeness(word, words) for word in action]
    if not for_subject or not for_action or not for_action[-1]:
        return 0
    unexplained = sum(not _likeness(word, [*subject, *action]) for word in in_path)
    return max(for_subject + sum(for_action) - unexplained, 1)


def paired(methods: Iterable[str], operations: list[ApiOperation]) -> dict[str, ApiOperation]:
    scores = [(-_score(m, each), m, at) for m in methods for at, each in enumerate(operations)]
    pairs: dict[str, ApiOperation] = {}
    for score, method, index in sorted(scores):
        if score and method not in pairs and operations[index] not in pairs.values():
            pairs[method] = operations[index]
    return pairs


def likely_methods(operations: Iterable[ApiOperation]) -> set[str]:
    """Names that an extension method for one of these operations might have."""
    names = set()
    for operation in operations:
        steps, implied = _literal_steps(operation.route), _implied_action(operation.route)
        actions = {implied, *_SYNONYMS[implied], *steps[1:], *_words(operation.title)[:1]}
        for subject in {form for step in steps[:2] for form in (step, singular(step))}:
            names |= {f"{mark}{subject}/{action}" for mark in ("", "_") for action in actions}
    return names
