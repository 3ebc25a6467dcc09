"""The names of the rules that bind any JSON-RPC peer. A suite gives each an id of its own."""

from enum import auto

from wireproof.jsonrpc.evidence import RuleName


class RpcRule(RuleName):
    OUTPUT_IS_UTF_8 = auto()
    STDOUT_HOLDS_ONLY_MESSAGES = auto()
    STDIN_HOLDS_ONLY_MESSAGES = auto()
    ONE_MESSAGE_A_LINE = auto()
    NO_BATCHES = auto()
    LINES_ARE_PLAIN = auto()
    MESSAGES_NAME_JSON_RPC_2 = auto()
    MESSAGES_FIT_THEIR_SHAPE = auto()
    REQUEST_IDS_ARE_SOUND = auto()
    BATCHES_GET_ONE_ERROR = auto()
    RESPONSES_REPEAT_THE_ID = auto()
    EACH_REQUEST_GETS_ONE_RESPONSE = auto()
    RESULT_OR_ERROR = auto()
    ERRORS_HAVE_CODE_AND_MESSAGE = auto()
    NOTIFICATIONS_GET_NO_REPLY = auto()
    BROKEN_LINES_GET_AN_ERROR = auto()
    UNKNOWN_NOTIFICATIONS_ARE_IGNORED = auto()
    SURVIVES_A_LONG_LINE = auto()
