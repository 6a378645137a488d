"""Ends a turn's wait for a model when its time is up, or when nobody waits for the turn."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from ..errors import AbandonedError, LateError

Piece = TypeVar("Piece")
_PAUSE = 0.1
_END = object()
_current = ContextVar["Deadline | None"]("rechain_deadline", default=None)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds
        self.is_abandoned = False

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def check_wanted(self) -> None:
        if self.is_abandoned:
            raise AbandonedError("Nobody waits for this turn any more.")

    def check(self) -> None:
        self.check_wanted()
        if time.monotonic() > self._end:
            raise LateError(f"The LLM did not answer within the turn's {self._seconds:g} seconds.")


def check_deadline() -> None:
    if deadline := _current.get():
        deadline.check()


def in_time(produce: Callable[[], Iterable[Piece]]) -> Iterator[Piece]:
    """Under a deadline it runs in a thread of its own, since a blocked call cannot be stopped."""
    if (deadline := _current.get()) is None:
        yield from produce()
        return
    pieces, stopped = queue.SimpleQueue[Any](), threading.Event()

    def run() -> None:
        try:
            for piece in produce():
                pieces.put(piece)
                if stopped.is_set():
                    return
            pieces.put(_END)
        except Exception as error:
            pieces.put(error)

    deadline.check()
    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    try:
        while (piece := _next(pieces, deadline)) is not _END:
            if isinstance(piece, Exception):
                raise piece
            yield piece
    finally:
        stopped.set()


def _next(pieces: "queue.SimpleQueue[Any]", deadline: Deadline) -> Any:
    while True:
        try:
            return pieces.get(timeout=_PAUSE)
        except queue.Empty:
            deadline.check()
