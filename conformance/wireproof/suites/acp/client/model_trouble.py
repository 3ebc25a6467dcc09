"""Recognises an agent whose real model is dead or refuses, since such an agent cannot be judged.

Agents show it in four ways: the prompt gets an error, the turn ends as a refusal, the provider's
error comes as the answer's text, or the agent tries again without end. A stub that ignores what it
is asked shows none of them.
"""

import re

from wireproof.core.jsonvalue import show
from wireproof.jsonrpc.errors import Code
from wireproof.suites.acp.client.progress import LiveTurn, describe

ADVICE = "Check the agent's key and its network, or judge it with --scripted-model"

_PROVIDER_ERROR = re.compile(
    r"(status|error|http|code)\W{0,10}(40[0-4]|429|5\d\d)\b|\b(40[1-3]|429|5\d\d)\W{1,3}"
    r"(error|forbidden|too many|internal|service|bad gateway)"
    r"|(invalid|incorrect|missing|expired|bad).{0,12}api.?key|api.?key.{0,12}(not valid|invalid)"
    r"|unauthori[sz]ed|authentication.?(error|failed)|rate.?limit|quota|credit balance|overloaded"
    r"|connection.?(error|refused|failed)|ECONNREFUSED|fetch failed|reconnecting|retrying"
    r"|\b(model|provider|api|llm)\b.{0,20}(error|failed|unavailable|unreachable)"
    r"|error.{0,20}calling the (model|provider|api|llm)|request timed out"
    # An agent may put the provider's error into words of its own, with no code.
    r"|experiencing high (demand|load|traffic)|\b(at|over) capacity|usage limit"
    r"|(service|temporarily) unavailable|internal server error|bad gateway|gateway time.?out"
    r"|network error|stream disconnected|something went wrong|try again (later|in a|shortly)",
    re.IGNORECASE,
)
# These say that the agent did not take the prompt, which the rules judge.
_NOT_THE_MODEL = (Code.INVALID_REQUEST, Code.METHOD_NOT_FOUND, Code.INVALID_PARAMS, Code.CANCELLED)
_SHOWN_CHARACTERS = 300


def provider_errors_in(text: str) -> int:
    return sum(1 for _ in _PROVIDER_ERROR.finditer(text))


def last_provider_error(log: str) -> str:
    """The last line of the agent's log that reads like an error of a model's provider."""
    lines = [line for line in log.splitlines() if provider_errors_in(line[:2_000])]
    return lines[-1][:_SHOWN_CHARACTERS] if lines else ""


def sign_of_trouble(turn: LiveTurn, said: str) -> str:
    """What in this finished turn points to a dead or refusing model. Empty if nothing does."""
    request, intent = turn.request, turn.intent
    if "error" in request.response:
        return "" if request.code in _NOT_THE_MODEL else f"got {describe(request)}"
    # An agent may quote the prompt, which holds the word that it asks for.
    own_words = said.replace(intent.english, "")
    if intent.word and intent.word in own_words.lower():
        return ""
    if turn.stop_reason == "refusal":
        return f"ended as a refusal, with the text {show(said, _SHOWN_CHARACTERS)}"
    if provider_errors_in(own_words):
        return f"was answered with {show(said, _SHOWN_CHARACTERS)}"
    return ""
