"""An opened catalog. Inside it an item is a row number; outside, the owner's id."""

import copy
from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from ..errors import CatalogError
from ..llm.encoder import TextEncoder, text_encoder
from .database import Database, plain
from .folder import Manifest, check_files, read_manifest
from .names import NameIndex
from .pages import PAGE_VECTORS, stored_pages
from .prose import on_one_line
from .schema import OFFERED, SKU, UNPUBLISHED, Record, Rows
from .sql import checked_condition, checked_query, quote_name
from .synonyms import Synonyms
from .values import ValueIndex

MOST_ROWS = 50
ITEMS = "items.arrow"
EVENTS = "events.arrow"
VALUE_VECTORS = "values.npy"

Result = TypeVar("Result")


class Catalog:
    """Immutable, and safe to share between threads. It outlives a rebuild of its folder."""

    def __init__(self, data: Path, manifest: Manifest) -> None:
        self.data, self.manifest, self.schema = data, manifest, manifest.table
        self._fixed = "true"
        try:
            check_files(data, manifest)
            self.database = Database(data)
            # Taking a few rows from a mapped copy is many times faster than a query.
            self._items, self.events = (_mapped(data / name) for name in (ITEMS, EVENTS))
            vectors = np.load(data / VALUE_VECTORS, mmap_mode="r", allow_pickle=False)
            self.pages = stored_pages(data, manifest.report.pages)
            self.page_vectors = np.load(data / PAGE_VECTORS).astype("f4") if self.pages else None
        except (OSError, ValueError, duckdb.Error) as error:
            raise damaged(data, error) from error
        self.names = NameIndex(self.database, self.schema.descriptive_titles)
        self.values = ValueIndex(
            self.database, self.schema, vectors, lambda texts: self.encoder.encode(texts)
        )
        self.offered = np.flatnonzero(
            compute.call_function("equal", [self._items["_status"], OFFERED])
        )

    @classmethod
    def open(cls, folder: str | Path) -> "Catalog":
        manifest = read_manifest(folder)
        return cls(Path(folder).expanduser() / manifest.data, manifest)

    def restricted(self, where: str) -> "Catalog":
        """The catalog as if it had only the items that meet a SQL condition."""
        view = copy.copy(self)
        view._fixed = f"{self._fixed} AND ({self.condition(where)})"
        view.offered = view.matching("true")
        others = self.database.rows(
            "SELECT _row FROM stored.items AS items "
            f"WHERE _status NOT IN ('{OFFERED}', '{UNPUBLISHED}') AND {view._fixed}"
        )
        rows = np.union1d(view.offered, others).tolist()
        view.row_of = dict(zip(self.ids[rows].tolist(), rows, strict=True))
        view.names = self.names.among(set(rows))
        return view

    @cached_property
    def encoder(self) -> TextEncoder:
        return text_encoder(self.manifest.text_model, self.manifest.text_revision)

    @cached_property
    def synonyms(self) -> Synonyms:
        return Synonyms(self.manifest.settings.synonyms)

    @property
    def featured(self) -> Rows:
        return self.rows_of(self.manifest.settings.assistant.featured)

    @cached_property
    def ids(self) -> np.ndarray:
        return self._items["id"].to_numpy()

    @cached_property
    def row_of(self) -> dict[str, int]:
        """An unpublished item has none, so no id can make its title known."""
        rows = np.flatnonzero(
            compute.call_function("not_equal", [self._items["_status"], UNPUBLISHED])
        )
        return dict(zip(self.ids[rows].tolist(), rows.tolist(), strict=True))

    def rows_of(self, ids: Iterable[str]) -> Rows:
        """Ids that the catalog does not have, as after a rebuild, are skipped."""
        return np.array([self.row_of[item] for item in ids if item in self.row_of], np.int64)

    def matching(self, where: str) -> Rows:
        """The offered rows that pass a checked condition, on one variant if there are variants."""
        rows = self.database.rows(f"SELECT _row FROM {self._offers(where)}")
        return np.unique(rows) if self.schema.has_variants else np.sort(rows, kind="stable")

    def numbers(self, column: str, where: str = "true", highest: bool = False) -> np.ndarray:
        """A number or date column for every row, NaN where missing or where no variant passes.

        Of an item's variants, it gives the lowest unless the `highest` is wanted.
        """
        name = quote_name(column)
        value = f"epoch({name})" if self.schema.by_name[column].kind == "date" else name
        rows, values = self.database.arrays(
            f"SELECT _row, {'max' if highest else 'min'}({value}) FROM {self._offers(where)} "
            f"AND {name} IS NOT NULL GROUP BY _row"
        )
        numbers = np.full(len(self.ids), np.nan)
        numbers[rows] = values
        return numbers

    def fetch(self, rows: Iterable[int], where: str = "true") -> list[Record]:
        """Items in the order asked for. A price is that of the cheapest variant to pass `where`."""
        rows = [int(row) for row in rows]
        if not rows:
            return []
        found = self._items.take(pa.array(rows, pa.int64())).to_pylist()
        records = {record.pop("_row"): record for record in found}
        price = self.schema.with_role("price")
        if price and price.per_variant and (where, self._fixed) != ("true", "true"):
            name, regular = quote_name(price.name), self.schema.with_role("regular_price")
            also = [quote_name(regular.name)] if regular else []
            listed = "".join(f", arg_min_null({own}, {name}) AS {own}" for own in also)
            for cheapest in self.database.records(
                f"SELECT _row, min({name}) AS {name}{listed} FROM {self._offers(where)} "
                f"AND _row IN ({', '.join(map(str, rows))}) GROUP BY _row"
            ):
                records[cheapest.pop("_row")] |= cheapest
        prose = [column for column in self.schema.columns if column.is_prose]
        for record in records.values():
            record |= {c.name: on_one_line(record[c.name]) for c in prose if record[c.name]}
            if (status := record.pop("_status")) != OFFERED:
                record["unavailable"] = status
        return [{k: plain(v) for k, v in records[row].items() if v is not None} for row in rows]

    def variants(self, row: int, where: str = "true", with_sku: bool = False) -> list[Record]:
        """What differs between an item's variants, for those in stock that pass `where`."""
        names = [quote_name(column.name) for column in self.schema.columns if column.per_variant]
        if with_sku and names:
            # A catalog of an earlier release, or of a plain file, has no such column.
            stored = self.database.table("FROM stored.offers LIMIT 0").column_names
            names += [SKU] * (SKU in stored)
        listed = f"SELECT {', '.join(names)} FROM {self._offers(where)} AND _row = {row:d}"
        return self.database.records(listed) if names else []

    def cells(self, column: str, rows: Rows) -> list[Any]:
        """One column of some rows, which is far quicker than fetching them whole."""
        return self._items[column].take(rows).to_pylist()

    def column(self, name: str) -> pa.Array:
        return self._items[name].combine_chunks()

    def query(self, sql: str) -> list[Record]:
        """Run untrusted SQL. At most `MOST_ROWS` rows come back."""
        checked = checked_query(sql, self.schema, self._items_kept())
        return self.database.records(f"SELECT * FROM ({checked}) LIMIT {MOST_ROWS}")

    def condition(self, sql: str) -> str:
        """Check an untrusted condition, for `matching`."""
        return checked_condition(sql, self.schema, self._items_kept())

    def _items_kept(self) -> str | None:
        kept = f"SELECT * FROM main.items WHERE id IN (SELECT id FROM {self._offers('true')})"
        return None if self._fixed == "true" else kept

    def _offers(self, where: str) -> str:
        return f"stored.offers AS items WHERE {self._fixed} AND ({where})"

    def history(self, user: str) -> tuple[list[str], list[str]]:
        """The ids that a user of the events liked, oldest first, and those that they rated low."""
        own = self.events.filter(compute.field("user") == user)
        rows, liked = own["row"].to_numpy(), own["liked"].to_numpy()
        return self.ids[rows[liked]].tolist(), self.ids[rows[~liked]].tolist()


def per_catalog(work: Callable[[Catalog], Result]) -> Callable[[Catalog], Result]:
    """A cache that does not keep a catalog open once a server has moved on to a newer one."""
    known = WeakKeyDictionary[Catalog, Result]()

    @wraps(work)
    def cached(catalog: Catalog) -> Result:
        return known[catalog] if catalog in known else known.setdefault(catalog, work(catalog))

    return cached


def _mapped(path: Path) -> pa.Table:
    return pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def damaged(data: Path, error: Exception) -> CatalogError:
    return CatalogError(
        f"The catalog at {data.parent} is damaged ({str(error).splitlines()[0]}). Build it again."
    )
