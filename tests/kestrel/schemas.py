"""Derives the exported JSON schemas from the reference's declarations.

`python -m tests.kestrel.schemas` writes them; a test fails when the files have drifted. A rule
between members is enforced if `RULES` has a schema for it, and is otherwise only described.
"""

import sys

from wireproof.core.files import write_json
from wireproof.suites.kestrel import SUITE
from wireproof_reference import shapes
from wireproof_reference.kestrel import (
    approvals,
    attachments,
    checkpoints,
    commands,
    conversations,
    dates,
    events,
    health,
    interactions,
    jobs,
    profiles,
    results,
    sessions,
    turns,
    user_terminals,
    values,
    workspace,
)

FOLDER = SUITE.data / "schemas"

_SPACES = "\\t-\\r \\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff"
_NAME = {"$ref": "#/$defs/name"}
_FUNCTIONS = {
    values.trimmed_or_null: {"anyOf": [{"type": "null"}, _NAME]},
    conversations.cursor_text: {"type": "string", "pattern": "^v1:[^:]+:[^:]+$"},
    profiles.app_approval_mode: {"enum": ["auto", "ask"]},
}
_LEAVES = {
    "anything": True,
    "left out": False,
    "null": {"type": "null"},
    "true": {"const": True},
    "true or false": {"type": "boolean"},
    "an object": {"type": "object"},
    "an array": {"type": "array"},
    "a string": {"type": "string"},
    "a string that is not blank": _NAME,
    "a string that is not empty": {"type": "string", "minLength": 1},
    dates.INSTANT.wanted: {
        "type": "string",
        "pattern": "^([0-9]{4}|[+-][0-9]{6})(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\\.[0-9]{3}Z$",
    },
    dates.DATE.wanted: {"type": "string"},
    user_terminals.WRITTEN_DATA.wanted: {
        "type": "string",
        "minLength": 1,
        "maxLength": 65_536,
        "description": "The limit is in bytes of UTF-8, which a schema cannot count",
    },
}
_SHARED = {
    "runOutput": results.RUN_OUTPUT,
    "runResult": results.RUN_RESULT,
    "runError": results.RUN_ERROR,
    "interaction": interactions.INTERACTION,
    "profile": profiles.PROFILE,
    "missionLink": turns.MISSION_LINK,
    "historyEntry": turns.HISTORY_ENTRY,
    "attachments": attachments.ATTACHMENTS["v3"],
    "attachmentsV4": attachments.ATTACHMENTS["v4"],
    "replay": jobs.REPLAY,
    "jobResult": jobs.JOB_RESULT,
    "description": sessions.DESCRIPTION,
    "scope": workspace.SCOPE,
    "promotion": checkpoints.PROMOTION,
    "terminal": user_terminals.TERMINAL,
}


def _has(*names, **members):
    """An object that has these members; a keyword gives the schema of one."""
    schema = {"required": [*names, *members]}
    return schema | {"properties": members} if members else schema


def _has_word(name, *words):
    return _has(**{name: {"enum": list(words)}})


def _matching(pattern):
    # In some validators `$` also matches before a final newline, and others have no lookahead.
    return {"type": "string", "pattern": f"^{pattern}$", "not": {"pattern": "\\n"}}


def _has_status(status):
    any_case = "".join(f"[{letter}{letter.lower()}]" for letter in status)
    return _has(output=_has(status=_matching(any_case)))


_RESUMES = _has(resumeBlockedRun={"const": True})
_PROFILE_CHOICES = [_has("profile"), _has("profileId")]

# Keyed by each rule's cause.
RULES = {
    "cannot be empty": {"minItems": 1},
    "must hold at most 20 attachments": {"maxItems": 20},
    "must have exactly one of profile and profileId": {"oneOf": _PROFILE_CHOICES},
    "must have exactly one of profile, profileId, input.profile and input.profileId": {
        "oneOf": [*_PROFILE_CHOICES, *(_has(input=choice) for choice in _PROFILE_CHOICES)]
    },
    "must have exactly one of actionId and suiteId": {"oneOf": [_has("actionId"), _has("suiteId")]},
    "must have fileId or attachmentId": {"anyOf": [_has("fileId"), _has("attachmentId")]},
    "must have input or presentation": {"anyOf": [_has("input"), _has("presentation")]},
    "must have checkpointId, gitRef or a workingTree that is true": {
        "anyOf": [_has("checkpointId"), _has("gitRef"), _has(workingTree={"const": True})]
    },
    "is missing from a turn that resumes a blocked run": {
        "if": _RESUMES,
        "then": _has("resumeRequestId"),
    },
    "needs resumeBlockedRun to be true": {"if": _has("recoveryOptionId"), "then": _RESUMES},
    "goes only with the action reply": {
        "if": _has("recoveryOptionId"),
        "then": _has_word("action", "reply"),
    },
    "is needed to enqueue, edit or cancel a follow-up, and goes with nothing else": {
        "if": _has_word("action", "enqueue_follow_up", "edit_follow_up", "cancel_follow_up"),
        "then": _has("followUpId"),
        "else": {"not": _has("followUpId")},
    },
    "must be a string that is not blank, to enqueue or edit a follow-up": {
        "if": _has_word("action", "enqueue_follow_up", "edit_follow_up"),
        "then": _has(message=_NAME),
    },
    "must be left out when the content is not retained": {
        "if": _has("delta"),
        "then": _has_word("contentState", "live"),
    },
    "is missing from a wait for a person": {
        "if": _has_word("kind", "user", "approval"),
        "then": _has("interaction"),
    },
    "cannot be null in a completed run": {
        "if": _has_status("COMPLETED"),
        "then": _has(assistantText=_NAME),
    },
    "is missing from a waiting run": {
        "if": _has_status("WAITING"),
        "then": _has(output=_has("waitFor")),
    },
}


def _with_rules(schema, rules):
    enforced, described = [], []
    for rule in rules:
        if rule.cause not in RULES:
            described.append(f"{rule.pointer or 'It'} {rule.cause}")
        elif rule.cause == "cannot be empty" and rule.pointer:
            enforced.append({"properties": {rule.pointer[1:]: RULES[rule.cause]}})
        else:
            enforced.append(RULES[rule.cause])
    extras = {"allOf": enforced, "description": "; ".join(described)}
    return {key: value for key, value in (schema | extras).items() if value not in ([], {}, "")}


class _Writer:
    def __init__(self):
        self.defs = {"name": {"type": "string", "pattern": f"[^{_SPACES}]"}}

    def schema(self, shape):
        for name, shared in _SHARED.items():
            if shape is shared:
                self.defs[name] = self.inline(shape)
                return {"$ref": f"#/$defs/{name}"}
        return self.inline(shape)

    def inline(self, shape):
        match shape:
            case shapes.Leaf():
                return _LEAVES[shape.wanted]
            case shapes.OneOf():
                return {"enum": list(shape.words)}
            case shapes.Matching():
                return _matching(shape.pattern)
            case shapes.Number():
                bounds = {"minimum": shape.least, "maximum": shape.most}.items()
                finite = {name: bound for name, bound in bounds if abs(bound) < sys.float_info.max}
                return {"type": "integer" if shape.whole else "number", **finite}
            case shapes.Chain():
                # In these parsers the second step only converts.
                return self.schema(shape.first)
            case shapes.ListOf():
                return _with_rules({"type": "array", "items": self.schema(shape.item)}, shape.rules)
            case shapes.MapOf():
                return {
                    "type": "object",
                    "propertyNames": self.schema(shape.key),
                    "additionalProperties": self.schema(shape.item),
                }
            case shapes.Record():
                return self.record(shape)
            case shapes.Tagged():
                return self.tagged(shape)
        return _FUNCTIONS[shape]

    def record(self, record, leave=()):
        fields = {name: field for name, field in record.fields.items() if name not in leave}
        schema = {
            "type": "object",
            "required": [name for name, (_, required) in fields.items() if required],
            "properties": {name: self.schema(shape) for name, (shape, _) in fields.items()},
        }
        if record.extra is shapes.Extra.REFUSED:
            schema["additionalProperties"] = False
        return _with_rules(schema, record.rules)

    def tagged(self, tagged):
        """What all variants share is written once, and equal variants share a branch."""
        variants = dict(sorted(tagged.variants.items()))
        fields = [getattr(variant, "fields", {}) for variant in variants.values()]
        common = {n: f for n, f in fields[0].items() if all(each.get(n) == f for each in fields)}
        branches = []
        for word, variant in variants.items():
            then = self.record(variant, common) if common else self.schema(variant)
            words = next((words for words, other in branches if other == then), None)
            if words is None:
                branches.append((words := [], then))
            words.append(word)
        properties = {name: self.schema(shape) for name, (shape, _) in common.items()}
        required = [name for name, (_, needed) in common.items() if needed]
        return {
            "type": "object",
            "required": list(dict.fromkeys([tagged.tag, *required])),
            "properties": properties | {tagged.tag: {"enum": list(variants)}},
            "allOf": [
                {"if": {"properties": {tagged.tag: {"enum": words}}}, "then": then}
                for words, then in branches
            ],
        }


def schemas():
    roots = {
        "result": results.RESULT,
        "event": events.EVENT,
        "approval-binding": approvals.BINDING,
        "health": health.HEALTH["v3"],
        "health-v4": health.HEALTH["v4"],
        "command": commands.COMMANDS["v3"],
        "command-v4": commands.COMMANDS["v4"],
    }
    for name, shape in roots.items():
        writer = _Writer()
        yield (
            FOLDER / f"{name}.json",
            {
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                "title": f"Kestrel {name}",
                "$comment": "A rule that stands in a description is not enforced.",
                **writer.schema(shape),
                "$defs": writer.defs,
            },
        )


if __name__ == "__main__":
    for path, schema in schemas():
        write_json(path, schema)
