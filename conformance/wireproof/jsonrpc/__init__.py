"""JSON-RPC with a live peer: traces, the peer, and the rules that bind any such peer."""

from pathlib import Path

JSONRPC_FOLDER = Path(__file__).parent
