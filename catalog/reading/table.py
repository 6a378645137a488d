"""A table of cells, and how its header and data rows are told from what surrounds them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, zip_longest
from statistics import median_low
from typing import Any

from ...errors import InputError
from ..schema import Report
from ..words import sql_name
from . import headers
from .cells import Cell, as_string, to_cell, to_text
from .dates import looks_like_date
from .numbers import marks_shown, written

MOST_COLUMNS = 1000
LONGEST_CELL = 1_000_000


@dataclass
class Table:
    name: str
    columns: dict[str, list[Cell]]
    separator: str = ","

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def names(self) -> dict[str, str]:
        """The headers by their names in SQL."""
        return {sql_name(header): header for header in self.columns}

    def find(self, header: str, flag: str) -> str:
        """The column that a setting names, whatever its case and spacing."""
        if own := self.names.get(sql_name(header)):
            return own
        known = ", ".join(self.columns)
        raise InputError(f"{flag} names {header!r}, but the columns of {self.name} are: {known}.")

    def only(self, kept: list[bool]) -> "Table":
        columns = {header: list(compress(cells, kept)) for header, cells in self.columns.items()}
        return Table(self.name, columns, self.separator)

    def place(self, header: str) -> str:
        return f"Column {header!r} of {self.name}"

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that the file's numbers show, if they agree."""
        cells = {cell for column in self.columns.values() for cell in column[:2000]}
        shown = marks_shown(map(written, cells))
        if len(shown) == 1:
            return next(iter(shown))
        # Where the comma is the decimal mark, spreadsheets separate cells with something else.
        return "." if self.separator == "," and not shown[","] else None


@dataclass
class TableMaker:
    name: str
    what: str
    given_header: list[str] | None
    report: Report

    def check_width(self, width: int) -> None:
        if width > MOST_COLUMNS:
            raise InputError(
                f"{self.name} has more than the limit of {MOST_COLUMNS:,} columns. Export fewer."
            )

    def of_grid(self, grid: list[list[Any]], separator: str) -> Table:
        rows = [row for row in grid if any(value != "" for value in row)]
        self._leave_out("empty rows", len(grid) - len(rows))
        if not rows:
            raise InputError(f"{self.name} is empty. Export it again.")
        names = self.given_header
        if names is None:
            place = self._header_place([list(map(to_cell, row)) for row in rows[:60]])
            self._leave_out("rows above the header", place)
            header, names = rows[place], [as_string(to_cell(cell)) for cell in rows[place]]
            body = rows[place + 1 :]
            rows = [row for row in body if row != header]
            self._leave_out("repeats of the header", len(body) - len(rows))
        width = len(names)
        fitting = [row for row in rows if len(row) <= width or not any(row[width:])]
        if len(rows) - len(fitting) > len(rows) / 10:
            example = next(row for row in rows if any(row[width:]))
            raise InputError(
                f"{self.name} has {width} columns, but this row has {len(example)} cells: "
                f"{str(example)[:120]}. Quote the cells that hold a {separator!r}."
            )
        self._leave_out("rows with more cells than the header", len(rows) - len(fitting))
        columns = list(zip_longest(*fitting))[:width]
        columns += [(None,) * len(fitting)] * (width - len(columns))
        return self.of_columns(names, columns, separator)

    def of_columns(
        self, names: list[str], columns: Sequence[Sequence[Any]], separator: str = ","
    ) -> Table:
        self.check_width(len(names))
        named: dict[str, list[Cell]] = {}
        taken: set[str] = set()
        for place, (name, values) in enumerate(zip(names, columns, strict=True), 1):
            header = to_text(name) or ""
            header = header if sql_name(header) else f"column {place}"
            header = f"{header} {place}" if sql_name(header) in taken else header
            taken.add(sql_name(header))
            named[header] = cells = list(map(to_cell, values))
            if any(len(as_string(cell)) > LONGEST_CELL for cell in set(cells)):
                raise InputError(
                    f"Column {header!r} of {self.name} has a cell past the limit of "
                    f"{LONGEST_CELL:,} characters. Shorten it."
                )
        filled = [any(row) for row in zip(*named.values(), strict=True)]
        self._leave_out("empty rows", filled.count(False))
        if not any(filled) and (self.what == "items" or not named):
            raise InputError(f"{self.name} has no rows of data. Export it again.")
        table = Table(self.name, named, separator)
        return table if all(filled) else table.only(filled)

    def _leave_out(self, reason: str, count: int) -> None:
        self.report.leave_out(f"{self.what}: {reason}", count)

    def _header_place(self, rows: list[list[Cell]]) -> int:
        """The header is the first full row that reads as names; a title above it is not full."""
        filled = [sum(cell is not None for cell in row) for row in rows]
        enough = max(median_low(filled), min(2, max(filled)))
        full = [
            place for place, row in enumerate(rows) if filled[place] + (row[0] is None) >= enough
        ]

        def familiarity(place: int) -> int:
            """How many more of a row's cells read as known headers than as data."""
            names = [as_string(cell) for cell in rows[place] if cell is not None]
            known = sum(headers.is_familiar(n) and not re.search(r"\d\d|:$", n) for n in names)
            return known - sum(bool(written(name) or looks_like_date(name)) for name in names)

        first = full[0]
        candidates = [place for place in full[:10] if place == first or not _recurs(rows, place)]
        likeliest = max(candidates, key=familiarity)
        if familiarity(likeliest) > (likeliest != first and familiarity(first) >= 0):
            return likeliest
        coded = any(re.search(r"\d{3}|\|", as_string(cell)) for cell in rows[first])
        if familiarity(first) >= 0 and not coded and not _recurs(rows, first):
            return first
        flag = "--header" if self.what == "items" else "--events-header"
        example = "id,title,price" if self.what == "items" else "user,item,time"
        raise InputError(
            f"{self.name} seems to have no header: it starts with "
            f"{', '.join(map(as_string, rows[0]))[:80]}. Add one, or name the columns as in "
            f"{flag} {example}"
        )


def _recurs(rows: list[list[Cell]], place: int) -> bool:
    """Whether a cell of this row comes again in its column, as a name would not."""
    others = (row for row in rows if row != rows[place])
    return any(a and a == b for row in others for a, b in zip(rows[place], row, strict=False))
