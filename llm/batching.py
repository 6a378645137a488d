"""Threads that wait for one model share its next call, which costs little more than one's own."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any


class Batcher:
    """`encode` gives a row for each text, and never runs in two threads at once."""

    def __init__(self, encode: Callable[[list[str]], Any]) -> None:
        self._encode, self._changed, self._is_busy = encode, threading.Condition(), False
        self._waiting: list[tuple[Sequence[str], Future[Any]]] = []

    def __call__(self, texts: Sequence[str]) -> Any:
        own, batch = Future[Any](), []
        with self._changed:
            self._waiting.append((texts, own))
            self._changed.wait_for(lambda: own.done() or not self._is_busy)
            if not own.done():
                batch, self._waiting, self._is_busy = self._waiting, [], True
        if batch:
            self._run(batch)
        return own.result()

    def _run(self, batch: list[tuple[Sequence[str], Future[Any]]]) -> None:
        try:
            rows = self._encode([text for texts, _ in batch for text in texts])
            for texts, result in batch:
                result.set_result(rows[: len(texts)])
                rows = rows[len(texts) :]
        except BaseException as error:  # Also an interrupt, or the others would wait for ever.
            for _, result in batch:
                if not result.done():
                    result.set_exception(error)
        finally:
            with self._changed:
                self._is_busy = False
                self._changed.notify_all()
