"""Judges a responder's answer to one raw message. The wording of an error is always free."""

from collections.abc import Callable
from typing import TypeAlias

from wireproof.core.difference import Difference, first_difference, pointer_step, same_json
from wireproof.core.jsonvalue import Json, JsonError, dump_json, parse_json, show
from wireproof.engine.suite import Comparison
from wireproof.suites.beeos.contracts import RESULT, attested_contract, refusal
from wireproof_reference.beeos import ErrorCode, Failure, RpcError, Success, read_message

Answer: TypeAlias = Success | Failure
_UNREAD = (ErrorCode.PARSE_ERROR, ErrorCode.INVALID_REQUEST)


def _read(reply: Json) -> Answer | Difference:
    try:
        message = read_message(parse_json(reply) if isinstance(reply, str) else reply)
    except JsonError as error:
        return Difference("", f"the answer is not JSON: {error}", "not JSON")
    except RpcError as error:
        return Difference("", f"the answer is malformed: {error}", str(error))
    if isinstance(message, Success | Failure):
        return message
    return Difference("", "sent a call in place of an answer", "a call")


def _code(answer: Answer) -> Json:
    return answer.error["code"] if isinstance(answer, Failure) else None


def _name(answer: Answer) -> str:
    return f"error {_code(answer)}" if isinstance(answer, Failure) else "a result"


def _other_outcome(wanted: Answer, got: Answer) -> Difference:
    cause = f"expected {_name(wanted)}, got {_name(got)}"
    return Difference("/error/code" if isinstance(got, Failure) else "/result", cause, cause)


def _same_outcome(_: str, wanted: Answer, got: Answer) -> Difference | None:
    if isinstance(wanted, Success) and isinstance(got, Success):
        return first_difference(wanted.result, got.result, "/result")
    return None if _code(wanted) == _code(got) else _other_outcome(wanted, got)


def _any_outcome(_: str, wanted: Answer, got: Answer) -> Difference | None:
    """A responder need not offer the method, but must not call a valid request invalid."""
    return _other_outcome(wanted, got) if _code(got) in _UNREAD else None


def _shaped_outcome(request: str, wanted: Answer, got: Answer) -> Difference | None:
    if type(wanted) is not type(got):
        return _other_outcome(wanted, got)
    if isinstance(got, Success) and (
        error := refusal(attested_contract(), RESULT, [parse_json(request)["method"], got.result])
    ):
        pointer = "".join(map(pointer_step, ["result", *error.path]))
        return Difference(pointer, f"result: {error}", f"{error.path[-1:]} {error.cause}")
    return None


def _judge(wanted: Json, got: Json) -> tuple[Answer, Answer] | Difference | None:
    if (wanted is None) != (got is None):
        cause = "gave no answer" if got is None else "answered a message that is owed no answer"
        return Difference("", cause, cause)
    if wanted is None:
        return None
    expected, answer = _read(wanted), _read(got)
    if isinstance(expected, Difference):
        return first_difference(wanted, got)
    if isinstance(answer, Difference):
        return answer
    # JSON-RPC lets an invalid request be answered with null, though its id could be read.
    unread = _code(expected) == ErrorCode.INVALID_REQUEST and answer.id is None
    if not unread and not same_json(expected.id, answer.id):
        message = f"expected the id {dump_json(expected.id)}, got {show(answer.id, 80)}"
        return Difference("/id", message, "another id")
    return expected, answer


def _comparison(outcome: Callable[[str, Answer, Answer], Difference | None]) -> Comparison:
    def compare(args: list[Json], wanted: Json, got: Json) -> Difference | None:
        judged = _judge(wanted, got)
        found = outcome(args[0], *judged) if isinstance(judged, tuple) else judged
        # An answer may hold fresh ids, versions or a stack trace.
        return found and Difference(found.pointer, found.message, found.kind, volatile=True)

    return compare


ANSWER_COMPARISONS = {
    "beeos.handleMessage": _comparison(_same_outcome),
    "beeos.any-answer": _comparison(_any_outcome),
    "beeos.result-shape": _comparison(_shaped_outcome),
}
