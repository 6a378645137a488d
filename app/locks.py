"""One turn at a time on a thread, across processes. A killed process's locks are freed."""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import BusyError
from ..llm.deadline import check_deadline

MOST_WAITING = 3
LONGEST_WAIT = 120
_PAUSE = 0.05


def _key(thread: str) -> bytes:
    """A thread's id is its credential, so it must not show in a file's name or a lock table."""
    return hashlib.sha256(thread.encode()).digest()[:8]


class Locks:
    def __init__(self) -> None:
        self._guard, self._wanted, self._taken = threading.Lock(), Counter[bytes](), set[bytes]()

    @contextmanager
    def held(self, thread: str) -> Iterator[None]:
        key, deadline = _key(thread), time.monotonic() + LONGEST_WAIT
        with self._guard:
            self._wanted[key] += 1
            crowded = self._wanted[key] > 1 + MOST_WAITING
        try:
            while crowded or not self._take(key):
                if crowded or time.monotonic() > deadline:
                    raise BusyError("This conversation is still busy with an earlier message.")
                check_deadline()
                time.sleep(_PAUSE)
            try:
                yield
            finally:
                with self._guard:
                    self._taken.remove(key)
                    self._unlock(key)
        finally:
            with self._guard:
                self._wanted -= Counter([key])

    def forget(self, thread: str) -> None:
        """For a thread that is deleted."""

    def _take(self, key: bytes) -> bool:
        with self._guard:
            if is_mine := key not in self._taken and self._lock(key):
                self._taken.add(key)
            return is_mine

    def _lock(self, key: bytes) -> bool:
        raise NotImplementedError

    def _unlock(self, key: bytes) -> None:
        raise NotImplementedError


class FileLocks(Locks):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._files = folder, dict[bytes, FileLock]()

    def forget(self, thread: str) -> None:
        with suppress(OSError):
            (self._folder / _key(thread).hex()).unlink()

    def _lock(self, key: bytes) -> bool:
        lock = FileLock(self._folder / key.hex(), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._files[key] = lock
        return True

    def _unlock(self, key: bytes) -> None:
        self._files.pop(key).release()
