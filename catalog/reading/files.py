"""Opens a file or a DataFrame as a table of cells."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from python_calamine import CalamineError, CalamineWorkbook

from ...errors import InputError
from ..schema import Report
from ..settings import Settings
from . import headers
from .cells import to_cell
from .feeds import feed_rows
from .numbers import written
from .table import LONGEST_CELL, MOST_COLUMNS, Table, TableMaker

Source: TypeAlias = str | Path | pd.DataFrame

LARGEST_FILE = 2 * 1024**3
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!doctype|rss|feed|html)\b", re.IGNORECASE)
_SEPARATORS = ",;\t|"


def read_table(source: Source, what: str, settings: Settings, report: Report) -> Table:
    """`what` is "items", "events" or "stock"."""
    header = {"items": settings.header, "events": settings.events_header}.get(what)
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index() if any(source.index.names) else source
        columns = [frame.iloc[:, place].tolist() for place in range(frame.shape[1])]
        maker = TableMaker(f"the {what} DataFrame", what, header, report)
        return maker.of_columns(list(map(str, frame.columns)), columns)
    path = Path(source).expanduser()
    maker = TableMaker(path.name, what, header, report)
    try:
        return _read_file(path, maker, settings)
    except FileNotFoundError as error:
        raise InputError(f"There is no {what} file at {path}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {settings.encoding or 'UTF-8'} text. Save it as UTF-8, or name "
            "its encoding with --encoding: cp1252 for Excel on Western Windows, utf-16 for "
            "Excel's Unicode Text, gb18030 for Chinese."
        ) from error
    except (
        OSError,
        EOFError,
        RecursionError,
        zlib.error,
        zipfile.BadZipFile,
        CalamineError,
        pa.ArrowException,
    ) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Check the path, or export again."
        ) from error


def _read_file(path: Path, maker: TableMaker, settings: Settings) -> Table:
    _check_size(path.stat().st_size, path.name)
    name = path.name.lower()
    with (gzip.open if name.endswith(".gz") else open)(path, "rb") as file:
        unzipped = io.BytesIO()
        while unzipped.write(file.read(2**20)):
            _check_size(unzipped.tell(), path.name)
    content = unzipped.getvalue()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (".parquet", ".pq"):
        table = parquet.read_table(pa.BufferReader(content)).flatten()
        return maker.of_columns(table.column_names, [part.to_pylist() for part in table.columns])
    if suffix in (".xlsx", ".xlsm"):
        return maker.of_grid(_sheet(content, maker, settings.sheet), ",")
    if suffix in (".xml", ".rss", ".atom") or _MARKUP.match(content):
        return _of_records(feed_rows(content, path.name), maker)
    if suffix not in (".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ""):
        raise InputError(
            f"Cannot read {suffix} files. Export {path.name} as CSV, TSV, JSON, JSON Lines, "
            "Parquet, xlsx or an XML feed."
        )
    try:
        text = content.decode(settings.encoding or "utf-8").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"--encoding {settings.encoding} is not a known encoding.") from error
    if "\0" in text[:200]:
        raise UnicodeError
    return _json(text, maker) if "json" in suffix else _delimited(text, maker)


def _check_size(size: int, name: str) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"{name} holds more than the limit of 2 GB. Export fewer rows or columns.")


def _sheet(content: bytes, maker: TableMaker, wanted: str | None) -> list[list[Any]]:
    parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
    _check_size(sum(part.file_size for part in parts), maker.name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    if wanted and maker.what == "items":
        if wanted not in names:
            raise InputError(f"{maker.name} has no sheet {wanted!r}. It has: {', '.join(names)}.")
        names = [wanted]
    grids = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names
    }

    def likelihood(name: str) -> tuple[bool, bool, int]:
        top = [name, *(cell for row in grids[name][:3] for cell in row if isinstance(cell, str))]
        has_users = any(headers.USER(cell) for cell in top if len(cell) < 30)
        return bool(grids[name]), has_users == (maker.what == "events"), len(grids[name])

    chosen = max(grids, key=likelihood)
    if sum(map(bool, grids.values())) > 1:
        maker.report.notes.append(
            f"Read the {maker.what} from sheet {chosen!r}. --sheet names another for the items."
        )
    return grids[chosen]


def _delimited(text: str, maker: TableMaker) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL + 1))

    def regularity(separator: str) -> tuple[float, int]:
        rows = csv.reader(io.StringIO(text[:LONGEST_CELL], newline=""), delimiter=separator)
        widths = Counter(len(row) for row in islice(rows, 200) if row)
        width = max(widths, key=lambda width: (widths[width], width), default=1)
        return (widths[width] / widths.total(), width) if width > 1 else (0, 1)

    separator = max(_SEPARATORS, key=regularity)
    # Strict, since an unclosed quote would otherwise swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=_quoting(text, separator),
    )
    grid: list[list[Any]] = []
    line = empty = 0
    try:
        for row in reader:
            line = reader.line_num
            # Millions of empty lines fit in a small gzip, and must not each take memory.
            if any(row):
                maker.check_width(len(row))
                grid.append(row)
            else:
                empty += 1
    except csv.Error as error:
        cause = (
            f"a cell passes the limit of {LONGEST_CELL:,} characters, or a quote is never closed"
            if "limit" in str(error)
            else "a quoted cell does not end in a quote and a separator. Quotes inside a quoted "
            "cell are doubled"
        )
        raise InputError(f"{maker.name}, line {line + 1}: {cause}.") from error
    maker.report.leave_out(f"{maker.what}: empty rows", empty)
    return maker.of_grid(grid, separator)


def _quoting(text: str, separator: str) -> Any:
    """Spreadsheets quote whole TSV cells. Databases write TSV in which a quote is only text."""
    if separator != "\t":
        return csv.QUOTE_MINIMAL
    cells = (found[0] for found in re.finditer(r'(?<![^\t\r\n])"[^\t\r\n]*', text))
    bare = any('"' in cell[1:].replace('""', "")[:-1] for cell in cells)
    return csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL


def _json(text: str, maker: TableMaker) -> Table:
    decoder = json.JSONDecoder()
    records: list[Any] = []
    end = 0
    try:
        while (start := _skip_space(text, end)) < len(text):
            value, end = decoder.raw_decode(text, start)
            records.append(value)
    except ValueError as error:
        raise InputError(f"{maker.name} is not valid JSON or JSON Lines: {error}.") from error
    if len(records) == 1:
        records = _records_in(records[0])
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{maker.name} must hold one JSON object for each row.")
    return _of_records([_flat(record) for record in records], maker)


def _of_records(rows: list[dict[str, Any]], maker: TableMaker) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row))
    maker.check_width(len(names))
    return maker.of_columns(names, [[row.get(name) for row in rows] for name in names])


def _skip_space(text: str, place: int) -> int:
    return found.start() if (found := re.compile(r"\S").search(text, place)) else len(text)


def _lists_of_objects(document: dict[str, Any]) -> Iterator[list[Any]]:
    for value in document.values():
        if isinstance(value, dict) and len(document) < 10:
            yield from _lists_of_objects(value)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield value


def _records_in(document: Any) -> list[Any]:
    """The rows of a document that is a list, wraps one, maps ids to rows, or is one row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if lists := list(_lists_of_objects(document)):
        return max(lists, key=len)
    if len(document) > 1 and all(isinstance(value, dict) for value in document.values()):
        return [{"id": key} | value for key, value in document.items()]
    return [document]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for name, value in islice(record.items(), MOST_COLUMNS + 1):
        if isinstance(value, dict):
            flat |= {f"{name} {inner}": cell for inner, cell in _flat(value).items()}
        elif isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
            flat |= _of_objects(name, value)
        else:
            flat[name] = to_cell(value)
    return flat


def _of_objects(name: str, objects: list[dict[str, Any]]) -> dict[str, Any]:
    """Attributes as name and value become columns. Variants give their lowest price."""
    if all({"name", "value"} <= part.keys() for part in objects):
        return {str(part["name"]): to_cell(part["value"]) for part in objects}
    prices = [(n, cell) for part in objects if (n := written(cell := to_cell(part.get("price"))))]
    lowest = min(prices, key=lambda pair: min(pair[0].by_mark.values()), default=None)
    return {name: to_cell(objects)} | ({f"{name} price": lowest[1]} if lowest else {})
