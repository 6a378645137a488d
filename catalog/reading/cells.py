"""Single cells: what is missing, what is text, what is a list."""

import ast
import datetime
import html
import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd
from selectolax.lexbor import LexborHTMLParser

from ..prose import BULLET

# A float only ever comes from a typed file, so its decimal mark is beyond doubt.
Cell: TypeAlias = str | float | tuple[str, ...] | None
Parsed = TypeVar("Parsed")

_MISSING = re.compile(
    r"unknown|n/?a|n\.a\.|nan|nat|null|none|\\n|<na>|[-–—?]+|#(n/a|value!|ref!|div/0!)|\[\]"
    r"|\(?no \w+ listed\)?|未知|暂无",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"<(/[a-z][a-z0-9]*|(br|hr|p|li|img|div|span|script|style)\b[^<>]*|!--.*?--)>", re.IGNORECASE
)
_BLOCK_EDGE = re.compile(
    r"(?=</?(?:p|div|li|br|tr|dt(?!> ?<dd)|h\d|ul|ol|section)\b)", re.IGNORECASE
)
_NEXT_CELL = re.compile(r"(?=</(?:t[dh]|dt)> ?<(?:t[dh]|dd)\b)", re.IGNORECASE)
_ENTRY = re.compile(r"<li\b[^<>]*>(?!\s*</li)", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u200b\ufeff\u202a-\u202e\ud800-\udfff]")
_TRUTHS = {
    word: truth
    for truth, words in (
        (True, "true yes y 1 是 ja wahr oui vrai sí sì verdadero vero waar да"),
        (False, "false no n 0 否 nein falsch non faux falso não nee onwaar нет"),
    )
    for word in str(words).split()
}


def to_cell(value: object) -> Cell:
    """Any value that a reader or a DataFrame can hold, as a cell."""
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        number = float(str(value))
        if not math.isfinite(number):
            return None
        return str(int(number)) if number.is_integer() else number
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, dict):
        return to_cell(next((value[key] for key in ("name", "src", "url") if key in value), None))
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(as_string(part) for part in map(to_cell, value) if part is not None) or None
    return str(value)


def as_string(cell: Cell) -> str:
    return ", ".join(cell) if isinstance(cell, tuple) else "" if cell is None else str(cell)


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and _MISSING.fullmatch(cell) is not None)


def is_a_total(cell: Cell) -> bool:
    return re.fullmatch(r"(?i)(grand )?(total|sum)s?:?", as_string(cell)) is not None


def to_text(cell: Cell) -> str | None:
    """Plain text on one line, without markup, entities or control characters."""
    return " ".join(_plain(cell).split()) or None


def to_prose(cell: Cell) -> str | None:
    """The same with a line for each paragraph and list entry, which can then be quoted alone."""
    text = re.sub(rf"{BULLET}\s*(?:{BULLET}\s*)*", BULLET, _plain(cell, BULLET))
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(own for own in lines if own not in ("", BULLET.strip())) or None


def _plain(cell: Cell, bullet: str = "") -> str:
    text = as_string(cell)
    # Exports often escape twice. Whole entities only: "R&D" and "&copy=1" are not any.
    for _ in range(2):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if _TAG.search(text):
        text = _NEXT_CELL.sub(" | ", " ".join(text.split()) if _BLOCK_EDGE.search(text) else text)
        tree = LexborHTMLParser(_BLOCK_EDGE.sub("\n", _ENTRY.sub(rf"\g<0>{bullet}", text)))
        tree.strip_tags(["script", "style"])
        text = tree.text()
    return _UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", re.sub("\r\n?", "\n", text)))


def to_boolean(cell: Cell) -> bool | None:
    return _TRUTHS.get(as_string(cell).lower())


def to_url(cell: Cell) -> str | None:
    """The cell's first address, if it is http or https."""
    first = re.split(r"[,;|\s]\s*(?=https?://)", as_string(to_list(cell, None)))[0]
    first = re.sub(r"^(//|(?=www\.))", "https://", first).replace("&amp;", "&").replace(" ", "%20")
    return first if re.fullmatch(r"(?i)https?://[^\s<>\"\x00-\x1f\x7f-\x9f]+", first) else None


def list_literal(cell: Cell) -> tuple[str, ...] | None:
    """The parts of a typed list, or of one written as in Python or JSON."""
    if isinstance(cell, str) and cell.startswith("[") and cell.endswith("]"):
        try:
            cell = to_cell(ast.literal_eval(cell))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return None
    return cell if isinstance(cell, tuple) else None


def to_list(cell: Cell, separator: re.Pattern[str] | None) -> tuple[str, ...] | None:
    parts = list_literal(cell)
    if parts is None:
        text = to_text(cell) or ""
        parts = separator.split(text) if separator else [text]
    cleaned = (to_text(part) for part in parts)
    return tuple(dict.fromkeys(part for part in cleaned if part and not is_missing(part))) or None


def each(parse: Callable[[Cell], Parsed], cells: Iterable[Cell]) -> list[Parsed | None]:
    """Parse a column, once for each distinct cell. Missing cells give None."""
    cells = list(cells)
    parsed = {cell: None if is_missing(cell) else parse(cell) for cell in set(cells)}
    return [parsed[cell] for cell in cells]
