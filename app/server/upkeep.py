"""What a server does between requests: it follows the catalog's folder, and expires threads."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from .conversations import Conversations
from .limits import Limits
from .metrics import Metrics

LOOK_SECONDS = 1
SWEEP_SECONDS = 3600
_LOG = logging.getLogger("rechain")


@contextmanager
def upkeep(conversations: Conversations, limits: Limits, metrics: Metrics) -> Iterator[None]:
    stopped = threading.Event()

    def follow() -> None:
        if conversations.live.catch_up():
            metrics.reloads.inc()

    def sweep() -> None:
        if limits.guest_days:
            age = timedelta(days=limits.guest_days)
            conversations.expire(age, limits.expire_earlier, stopped)

    def repeat(task: Callable[[], None], seconds: float) -> None:
        while not stopped.is_set():
            try:
                task()
            except Exception:  # One failure must not end the rounds.
                _LOG.exception("The server could not %s.", task.__name__)
            stopped.wait(seconds)

    rounds = ((follow, LOOK_SECONDS), (sweep, SWEEP_SECONDS))
    threads = [threading.Thread(target=repeat, args=own, daemon=True) for own in rounds]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopped.set()
        for thread in threads:
            thread.join()
