"""Threads and profiles in PostgreSQL, for several server processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
WAIT_SECONDS = 5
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

    def check(connection: Any) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # The others are broken too, and each would be found only after a longer pause.
            pool.check()
            raise

    # Left to itself, a pool waits ever longer between tries, and so outlasts the outage.
    patience: dict[str, Any] = {"timeout": WAIT_SECONDS, "reconnect_timeout": 1}
    pool: Any = ConnectionPool(
        url, min_size=CONNECTIONS, kwargs=_SETTINGS, check=check, open=False, **patience
    )
    try:
        with pool:
            storage = Storage(
                PostgresSaver(pool),
                PostgresStore(pool),
                locks,
                partial(_keep_only, pool),
                psycopg.OperationalError,
            )
            # Two processes that start together must not both create the tables.
            with locks.held("setup"):
                storage.saver.setup()  # pyright: ignore
                storage.store.setup()  # pyright: ignore
            yield storage
    except psycopg.Error as error:
        raise _unusable(error) from None
    finally:
        locks.connection.close()


def _keep_only(pool: ConnectionPool, thread: str, checkpoint: str) -> None:
    """The saver's own `prune` keeps the latest by the clock, which need not be the answered one."""
    with pool.connection() as connection, connection.transaction():
        for table in ("checkpoints", "checkpoint_writes"):
            others: Any = f"DELETE FROM {table} WHERE thread_id = %s AND checkpoint_id <> %s"
            connection.execute(others, [thread, checkpoint])
        connection.execute(
            "DELETE FROM checkpoint_blobs AS blob WHERE thread_id = %s AND NOT EXISTS ("
            "SELECT FROM checkpoints WHERE thread_id = blob.thread_id "
            "AND checkpoint -> 'channel_versions' ->> blob.channel = blob.version)",
            [thread],
        )


def _unusable(error: Exception) -> InputError:
    return InputError(f"Cannot keep conversations in PostgreSQL: {str(error).splitlines()[0]}")
