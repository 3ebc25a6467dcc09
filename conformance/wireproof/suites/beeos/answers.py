"""Judges a responder's answer to one raw message. The wording of an error is always free."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from wireproof.core.difference import Difference, first_difference, pointer_step, same_json
from wireproof.core.jsonvalue import Json, JsonError, parse_json, show
from wireproof.engine.suite import Comparison
from wireproof.suites.beeos.contracts import RESULT, attested_contract, refusal
from wireproof_reference.beeos import ErrorCode, Failure, RpcError, Success, read_message

Answer: TypeAlias = Success | Failure
_Outcome: TypeAlias = Callable[[str, Answer, Answer], Difference | None]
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


def _every_outcome(_: str, __: Answer, ___: Answer) -> None:
    """Only the id is judged."""


def _shaped_outcome(request: str, wanted: Answer, got: Answer) -> Difference | None:
    if type(wanted) is not type(got):
        return _other_outcome(wanted, got)
    if isinstance(got, Success) and (
        error := refusal(attested_contract(), RESULT, [parse_json(request)["method"], got.result])
    ):
        pointer = "".join(map(pointer_step, ["result", *error.path]))
        return Difference(pointer, f"result: {error}", f"{error.path[-1:]} {error.cause}")
    return None


def _other_id(wanted: Answer, got: Answer) -> Difference | None:
    # JSON-RPC lets an invalid request be answered with null, though its id could be read.
    unread = _code(wanted) == ErrorCode.INVALID_REQUEST and got.id is None
    if unread or same_json(wanted.id, got.id):
        return None
    return Difference("/id", f"expected {show(wanted.id)}, got {show(got.id, 80)}", "another id")


def _judge(outcome: _Outcome, request: str, wanted: Json, got: Json) -> Difference | None:
    if (wanted is None) != (got is None):
        cause = "gave no answer" if got is None else "answered a message that is owed no answer"
        return Difference("", cause, cause)
    if wanted is None or isinstance(expected := _read(wanted), Difference):
        return first_difference(wanted, got)
    if isinstance(answer := _read(got), Difference):
        return answer
    return outcome(request, expected, answer) or _other_id(expected, answer)


def _comparison(outcome: _Outcome) -> Comparison:
    def compare(args: list[Json], wanted: Json, got: Json) -> Difference | None:
        # An answer may hold fresh ids, versions or a stack trace.
        return (found := _judge(outcome, args[0], wanted, got)) and replace(found, volatile=True)

    return compare


def _own_id(args: list[Json], wanted: Json, got: Json) -> Difference | None:
    """Any answer with the request's id will do. So will null, if the request is called invalid."""
    answer = None if got is None else _read(got)
    if isinstance(answer, Failure) and answer.id is None and _code(answer) in _UNREAD:
        return None
    return _comparison(_every_outcome)(args, wanted, got)


ANSWER_COMPARISONS = {
    "beeos.own-id": _own_id,
    "beeos.handleMessage": _comparison(_same_outcome),
    "beeos.any-answer": _comparison(_any_outcome),
    "beeos.result-shape": _comparison(_shaped_outcome),
}
