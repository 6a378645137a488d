"""Lets a few turns compute at a time, the oldest first. One that waits for an LLM gives way.

Turns that all share the processor finish late and together, and then leave it idle together.
"""

import threading
import time
from bisect import insort
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

# Python runs one. The others wait for the database, or share a call of the encoder.
PLACES = 5
# After so many seconds a turn goes ahead without a place, so stuck ones cannot stop the server.
PATIENCE = 3.0


class Places:
    def __init__(self, count: int = PLACES, patience: float = PATIENCE) -> None:
        self._free, self._patience, self._guard = count, patience, threading.Lock()
        self._waiting: list[tuple[float, threading.Event]] = []

    def take(self, since: float) -> None:
        called = threading.Event()
        with self._guard:
            insort(self._waiting, (since, called), key=lambda waiter: waiter[0])
            self._call_next()
        if not called.wait(self._patience):
            with self._guard:
                if not called.is_set():
                    self._waiting.remove((since, called))
                    self._free -= 1

    def leave(self) -> None:
        with self._guard:
            self._free += 1
            self._call_next()

    def _call_next(self) -> None:
        if self._waiting and self._free > 0:
            self._free -= 1
            self._waiting.pop(0)[1].set()


class Pace(BaseCallbackHandler):
    """One turn's place. Hold it around the graph's run, and give it to that run as a callback."""

    ignore_chain = ignore_agent = True  # pyright: ignore

    def __init__(self, places: Places) -> None:
        self._places, self._since, self._guard = places, time.monotonic(), threading.Lock()
        self._is_held = self._is_over = False

    def _take(self, *_: Any, **__: Any) -> None:
        if self._is_held or self._is_over:
            return
        self._places.take(self._since)
        # Calls end in threads of their own, and one that the turn gave up on may end after it.
        with self._guard:
            if self._is_held or self._is_over:
                self._places.leave()
            else:
                self._is_held = True

    def _leave(self, *_: Any, **__: Any) -> None:
        with self._guard:
            if self._is_held:
                self._is_held = False
                self._places.leave()

    def __exit__(self, *_: Any) -> None:
        self._is_over = True
        self._leave()

    __enter__ = on_llm_end = _take
    on_chat_model_start = _leave
