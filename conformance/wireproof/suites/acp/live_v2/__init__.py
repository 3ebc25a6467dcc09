"""The client and the scenarios for a live agent that speaks ACP v2."""
