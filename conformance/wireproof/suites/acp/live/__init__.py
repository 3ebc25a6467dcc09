"""Talks to live agents and clients. It makes situations arise; the rules judge the traces."""
