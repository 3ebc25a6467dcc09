"""Wireproof as the client of a live agent: its process, our requests, and our answers."""
