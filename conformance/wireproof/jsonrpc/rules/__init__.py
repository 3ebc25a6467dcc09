"""The rules that bind any JSON-RPC peer, as functions of a trace."""

from wireproof.jsonrpc.events import Closing, Conversation
from wireproof.jsonrpc.rules.exchange import ExchangeRules
from wireproof.jsonrpc.rules.framing import FramingRules
from wireproof.jsonrpc.rules.survival import SurvivalRules
from wireproof.jsonrpc.trace import Side


class RpcJudge:
    """Judges the lines of one connection, and announces their calls and replies on it.

    `take[side](event, line)` judges the next line of that side.
    """

    def __init__(self, conversation: Conversation, trace_name: str) -> None:
        survival = SurvivalRules(conversation.accounts)
        self._conversation = conversation
        self._exchange = ExchangeRules(conversation, survival, trace_name)
        self._framings = {
            side: FramingRules(side, conversation, self._exchange, survival) for side in Side
        }
        self.take = {side: framing.take for side, framing in self._framings.items()}
        self.assume_request = self._exchange.assume_request
        # How many messages each side has sent, and which sides have given a result.
        self.messages, self.servers = self._exchange.messages, self._exchange.servers

    def close(self, closing: Closing) -> None:
        for framing in self._framings.values():
            framing.close(closing)
        self._exchange.close(closing)
        self._conversation.is_over = True
