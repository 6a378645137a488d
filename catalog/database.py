"""A read-only DuckDB connection that is cut off from files, the network and its settings."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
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

_CAUSES = {
    duckdb.ConversionException: "a value is not of its column's kind",
    duckdb.BinderException: "a column or function is unknown, or is used with the wrong kind",
    duckdb.CatalogException: "a table or function is unknown",
    duckdb.ParserException: "its syntax is wrong",
    duckdb.OutOfMemoryException: "it needs more than its limit of memory",
}
_OTHER = "a value in it is not valid"


@dataclass
class Budget:
    seconds: float


_budget = ContextVar[Budget | None]("rechain_query_budget", default=None)


@contextmanager
def query_budget(seconds: float) -> Iterator[Budget]:
    """The queries inside share so much time, and none starts once it is spent."""
    token = _budget.set(budget := Budget(seconds))
    try:
        yield budget
    finally:
        _budget.reset(token)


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
        budget, started = _budget.get(), time.monotonic()
        if budget and budget.seconds <= 0:
            raise QueryError("This search takes too long. Ask for less at once.")
        try:
            yield self._own.cursor
        except duckdb.InterruptException as error:
            raise QueryError(f"The SQL ran past its limit of {SECONDS} seconds.") from error
        except duckdb.Error as error:
            # DuckDB's own words can quote a stored value, such as an unpublished item's title.
            cause = next((own for kind, own in _CAUSES.items() if isinstance(error, kind)), _OTHER)
            raise QueryError(f"The SQL failed: {cause}.") from error
        finally:
            if budget:
                budget.seconds -= time.monotonic() - started


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    if isinstance(value, list):
        return [plain(part) for part in value]
    return value.isoformat() if isinstance(value, date) else str(value)
