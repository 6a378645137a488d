"""Columns of dates and times."""

import re
from datetime import UTC, datetime, timedelta

from dateutil import parser

from ...errors import InputError
from .cells import Cell, as_string, each

_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d./-])")
_YEAR_AND_MONTH = re.compile(r"\d{4} ?[-/.年] ?\d{1,2}(?!\d)|\d{1,2}[-/]\d{4}$")
_MONTH_NAME = re.compile(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\d\d")
_DIGITS = re.compile(r"(1[5-9]|20)\d\d([01]\d[0-3]\d|年)?|\d{9,10}(\.\d+|\d{3})?")
# Days as a spreadsheet counts them, from 1954 to 2064.
_SERIAL = re.compile(r"[2-5]\d{4}(\.\d+)?")


def looks_like_date(cell: Cell) -> bool:
    """Bare numbers do not: they are dates only where the header says so."""
    if not isinstance(cell, str) or len(cell) > 40 or re.fullmatch(r"\d+\.\d+", cell):
        return False
    spelt = _YEAR_LAST.match(cell) or _YEAR_AND_MONTH.match(cell) or _MONTH_NAME.search(cell)
    return bool(spelt) and _moment(cell, day_first=False) is not None


def could_be_date(cell: Cell) -> bool:
    return looks_like_date(cell) or any(
        form.fullmatch(as_string(cell)) for form in (_DIGITS, _SERIAL)
    )


def read_dates(cells: list[Cell], where: str, order: str | None) -> list[datetime | None]:
    """Moments in UTC or without a zone. A missing month or day is the first."""
    texts = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    pairs = {text: (int(m[1]), int(m[3])) for text in texts if (m := _YEAR_LAST.match(text))}
    day_first = any(first > 12 for first, _ in pairs.values())
    unclear: dict[Cell, None] = {}
    if order:
        day_first = order == "day-first"
    elif day_first == any(second > 12 for _, second in pairs.values()):
        unclear = {text: None for text, (a, b) in pairs.items() if a != b and max(a, b) <= 12}
    # A few strays in a column of another spelling are reported as unread, and stop nothing.
    if len(unclear) > 0.01 * len(texts):
        raise InputError(
            f"{where} has {next(iter(unclear))!r}, and its other dates do not show whether the day "
            "or the month comes first. Pass --date-order day-first or --date-order month-first."
        )
    return each(
        lambda cell: None if cell in unclear else _moment(as_string(cell), day_first), cells
    )


def _moment(text: str, day_first: bool) -> datetime | None:
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text):
            seconds = float(text) / (1000 if float(text) > 1e11 else 1)
            return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
        if _SERIAL.fullmatch(text):
            return datetime(1899, 12, 30) + timedelta(days=float(text))
        if re.match(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[-+:.\dZ]*)?$", text):
            moment = datetime.fromisoformat(text)
        else:
            text = re.sub(r"^(\d{4})\.(\d\d?)$", r"\1-\2", re.sub(r" ?[年月] ?", "-", text))
            moment = parser.parse(
                text.replace("日", " ").strip("- "),
                default=datetime(1, 1, 1),
                dayfirst=day_first and bool(_YEAR_LAST.match(text)),
                tzinfos=lambda _name, offset: offset or 0,
            )
            # dateutil reads a two-digit year as up to fifty years ahead.
            if moment.year > datetime.now().year + 5 and str(moment.year) not in text:
                moment = moment.replace(year=moment.year - 100)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return moment if moment.year >= 1000 else None
