"""JSON-RPC with a live peer: traces, the peer, and the rules that bind any such peer."""
