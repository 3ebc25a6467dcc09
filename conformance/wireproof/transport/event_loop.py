"""Runs aiohttp for callers that are not asynchronous.

One event loop runs in a background thread for as long as the program does. A caller hands it a
coroutine and waits for the outcome in its own thread, where Ctrl-C reaches it as usual.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

_Value = TypeVar("_Value")


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="wireproof-network", daemon=True).start()
    return loop


def start(work: Coroutine[Any, Any, _Value]) -> "Future[_Value]":
    return asyncio.run_coroutine_threadsafe(work, background_loop())


def finish(work: Coroutine[Any, Any, _Value]) -> _Value:
    """Wait for the work, which must have a time limit of its own. An interrupt cancels it."""
    future = start(work)
    try:
        return future.result()
    finally:
        future.cancel()
