"""The SQLite file in which the command line keeps threads and profiles."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore

from ..catalog.folder import own_path
from ..errors import InputError


def state_file(catalog: Path) -> Path:
    return Path(f"{own_path('conversations', catalog)}.sqlite")


@contextmanager
def opened_state(catalog: Path, path: Path | None) -> Iterator[tuple[SqliteSaver, SqliteStore]]:
    path = path or state_file(catalog)

    def connection() -> closing[sqlite3.Connection]:
        opened = sqlite3.connect(path, timeout=30, check_same_thread=False, isolation_level=None)
        # What a shopper has erased must not linger in free pages.
        opened.execute("PRAGMA secure_delete = ON")
        return closing(opened)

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
            yield saver, store
    except sqlite3.Error as error:
        raise _unusable(path, error) from error


def _unusable(path: Path, cause: object) -> InputError:
    return InputError(f"Cannot keep conversations in {path}: {cause}. Name another with --state.")
