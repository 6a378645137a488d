"""A read-only DuckDB connection that is cut off from files, the network and its settings."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from ..errors import QueryError
from .schema import Record, Rows

DATABASE = "catalog.duckdb"
SECONDS = 5
_LOCKED: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "max_execution_time": 1000 * SECONDS,
    "memory_limit": "1GB",
    "temp_directory": "",
    "enable_external_access": False,
    "lock_configuration": True,
}


class Database:
    def __init__(self, folder: Path) -> None:
        self._connection = duckdb.connect(folder / DATABASE, read_only=True, config=_LOCKED)
        self._own = threading.local()

    def tuples(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._cursor() as cursor:
            return cursor.execute(sql, parameters).fetchall()

    def records(self, sql: str) -> list[Record]:
        """Rows as JSON holds them."""
        with self._cursor() as cursor:
            rows = cursor.execute(sql).fetchall()
            names = [column[0] for column in cursor.description]
        return [dict(zip(names, map(plain, row), strict=True)) for row in rows]

    def arrays(self, sql: str) -> list[Any]:
        with self._cursor() as cursor:
            return list(cursor.execute(sql).fetchnumpy().values())

    def table(self, sql: str) -> pa.Table:
        with self._cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    def rows(self, sql: str) -> Rows:
        return self.arrays(sql)[0].astype(np.int64, copy=False)

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        # A cursor for each thread lets conversations share the connection.
        if not hasattr(self._own, "cursor"):
            self._own.cursor = self._connection.cursor()
        try:
            yield self._own.cursor
        except duckdb.InterruptException as error:
            raise QueryError(f"The SQL ran past its limit of {SECONDS} seconds.") from error
        except duckdb.Error as error:
            raise QueryError(f"The SQL failed: {str(error).splitlines()[0]}") from error


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    if isinstance(value, list):
        return [plain(part) for part in value]
    return value.isoformat() if isinstance(value, date) else str(value)
