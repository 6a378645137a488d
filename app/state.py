"""Where the command line and the server keep threads and profiles: SQLite or PostgreSQL."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore, GetOp, Item, PutOp
from langgraph.store.sqlite import SqliteStore

from ..catalog.folder import own_path
from ..errors import InputError
from .locks import FileLocks, Locks

# What the server keeps beside a thread's checkpoints.
THREADS = ("rechain", "threads")
TURNS = ("rechain", "turns")
ACTIONS = ("rechain", "actions")
_ALL = 10**9


def alias_of(thread: str) -> str:
    """A name for a thread that may be shown, since its id is its credential."""
    return hashlib.sha256(thread.encode()).hexdigest()[:20]


def actions_of(thread: str) -> tuple[str, ...]:
    return *ACTIONS, alias_of(thread)


def moment_of(item: Item) -> datetime:
    """When it was last written. SQLite leaves the zone out."""
    return item.updated_at.replace(tzinfo=item.updated_at.tzinfo or UTC)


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
        served = self.store.search(THREADS, filter={"user": user}, limit=_ALL)
        names = {own.config.get("configurable", {})["thread_id"] for own in saved}
        return names | {item.key for item in served}

    def served_threads(self) -> Sequence[Item]:
        return self.store.search(THREADS, limit=_ALL)

    def stored_turns(self, thread: str, record: dict[str, Any]) -> list[Item]:
        wanted = [GetOp(TURNS, f"{thread}/{number}") for number in range(record["turns"])]
        found: list[Any] = self.store.batch(wanted)
        return list(filter(None, found))

    def turns_of(self, thread: str, record: dict[str, Any]) -> list[dict[str, Any]]:
        stored = self.stored_turns(thread, record)
        return [item.value | {"number": number} for number, item in enumerate(stored)]

    def actions(self, thread: str) -> Sequence[Item]:
        return self.store.search(actions_of(thread), limit=_ALL)

    def delete_thread(self, thread: str) -> None:
        """Its record outlasts its checkpoints, so a deletion that was cut short can be repeated."""
        self.saver.delete_thread(thread)
        self.empty_thread(thread, None)
        self.locks.forget(thread)

    def empty_thread(self, thread: str, left: dict[str, Any] | None) -> None:
        """`left` is the record that it keeps."""
        record = self.store.get(THREADS, thread)
        numbers = range(record.value["turns"] + 1 if record else 0)
        writes = [PutOp(TURNS, f"{thread}/{number}", None) for number in numbers]
        writes += [PutOp(own.namespace, own.key, None) for own in self.actions(thread)]
        self.store.batch([*writes, PutOp(THREADS, thread, left, index=False)])
        if left:
            self.saver.delete_thread(thread)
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
