"""Threads and profiles in PostgreSQL, for several server processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from ..errors import InputError
from .locks import Locks
from .state import Storage

CONNECTIONS = 4
_SETTINGS: dict[str, Any] = {"autocommit": True, "row_factory": dict_row, "connect_timeout": 10}


class AdvisoryLocks(Locks):
    """All on one connection, since a turn holds its lock for as long as the LLM takes."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        self.connection: Any = psycopg.connect(url, **_SETTINGS)

    def _lock(self, key: bytes) -> bool:
        try:
            return self._call("pg_try_advisory_lock", key)
        except psycopg.OperationalError:
            self.connection = psycopg.connect(self._url, **_SETTINGS)
            return self._call("pg_try_advisory_lock", key)

    def _unlock(self, key: bytes) -> None:
        # A lost connection has freed its locks already.
        with suppress(psycopg.OperationalError):
            self._call("pg_advisory_unlock", key)

    def _call(self, function: str, key: bytes) -> bool:
        number = int.from_bytes(key, signed=True)
        return self.connection.execute(f"SELECT {function}(%s) AS done", [number]).fetchone()[
            "done"
        ]


@contextmanager
def opened_postgres(url: str) -> Iterator[Storage]:
    try:
        locks = AdvisoryLocks(url)
    except psycopg.ProgrammingError:
        # Its message would repeat the URL, with the password.
        raise InputError("That is no valid PostgreSQL URL.") from None
    except psycopg.Error as error:
        raise _unusable(error) from None
    check = ConnectionPool.check_connection
    pool: Any = ConnectionPool(
        url, min_size=CONNECTIONS, kwargs=_SETTINGS, check=check, timeout=10, open=False
    )
    try:
        with pool:
            storage = Storage(PostgresSaver(pool), PostgresStore(pool), locks)
            # Two processes that start together must not both create the tables.
            with locks.held("setup"):
                storage.saver.setup()  # pyright: ignore
                storage.store.setup()  # pyright: ignore
            yield storage
    except psycopg.Error as error:
        raise _unusable(error) from None
    finally:
        locks.connection.close()


def _unusable(error: Exception) -> InputError:
    return InputError(f"Cannot keep conversations in PostgreSQL: {str(error).splitlines()[0]}")
