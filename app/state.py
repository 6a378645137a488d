"""Where the command line and the server keep threads and profiles: SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.sqlite import SqliteStore

from ..catalog.folder import own_path
from ..errors import InputError
from .locks import FileLocks, Locks

# What the server keeps beside a thread's checkpoints.
THREADS = ("rechain", "threads")
TURNS = ("rechain", "turns")


@dataclass(frozen=True)
class Storage:
    saver: BaseCheckpointSaver
    store: BaseStore
    locks: Locks
    keep_only: Callable[[str, str], object]
    """Deletes a thread's checkpoints but one, since each holds every message before it."""
    outage: type[Exception]
    """What it raises while the database is away."""
    scrub: Callable[[], object] = lambda: None
    """Removes what a database keeps of deleted rows, where it can."""

    def threads_of(self, user: str) -> set[str]:
        saved = self.saver.list(None, filter={"user": user})
        served = self.store.search(THREADS, filter={"user": user}, limit=10**9)
        names = {own.config.get("configurable", {})["thread_id"] for own in saved}
        return names | {item.key for item in served}

    def delete_thread(self, thread: str) -> None:
        """Its record goes last, so that a deletion that was cut short can be repeated."""
        self.saver.delete_thread(thread)
        if record := self.store.get(THREADS, thread):
            numbers = range(record.value["turns"] + 1)
            self.store.batch([PutOp(TURNS, f"{thread}/{number}", None) for number in numbers])
            self.store.delete(THREADS, thread)
        self.locks.forget(thread)
        self.scrub()


def state_file(catalog: Path) -> Path:
    return Path(f"{own_path('conversations', catalog)}.sqlite")


def opened_state(catalog: Path, state: str | None) -> AbstractContextManager[Storage]:
    if not state or "://" not in state:
        return _opened_sqlite(Path(state) if state else state_file(catalog))
    if not state.startswith(("postgresql://", "postgres://")):
        raise InputError("--state takes a file's path, or a URL that starts with postgresql://")
    try:
        from .postgres import opened_postgres
    except ImportError as error:
        raise InputError(
            'PostgreSQL needs an extra. In the clone, run: pip install ".[postgres]"'
        ) from error
    return opened_postgres(state)


@contextmanager
def _opened_sqlite(path: Path) -> Iterator[Storage]:
    def connection() -> closing[sqlite3.Connection]:
        opened = sqlite3.connect(path, timeout=30, check_same_thread=False, isolation_level=None)
        # What a shopper has erased must not linger in free pages.
        opened.execute("PRAGMA secure_delete = ON")
        return closing(opened)

    def scrub() -> None:
        with connection() as own:
            own.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        raise _unusable(path, error.strerror) from error
    try:
        with connection() as threads, connection() as profiles:
            saver, store = SqliteSaver(threads), SqliteStore(profiles)
            saver.setup()
            store.setup()
            locks = FileLocks(Path(f"{path}-locks"))
            yield Storage(
                saver, store, locks, partial(_keep_only, saver), sqlite3.OperationalError, scrub
            )
    except sqlite3.Error as error:
        raise _unusable(path, error) from error


def _keep_only(saver: SqliteSaver, thread: str, checkpoint: str) -> None:
    with saver.cursor() as cursor:
        for table in ("checkpoints", "writes"):
            others = f"DELETE FROM {table} WHERE thread_id = ? AND checkpoint_id <> ?"
            cursor.execute(others, [thread, checkpoint])


def _unusable(path: Path, cause: object) -> InputError:
    return InputError(f"Cannot keep conversations in {path}: {cause}. Name another with --state.")
