"""Reads who liked, bought or played what."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..schema import Report, Rows
from ..settings import Settings
from . import headers
from .cells import Cell, as_string, each, to_boolean
from .columns import sample_of, share
from .dates import could_be_date, looks_like_date, read_dates
from .files import Source, read_table
from .items import Items
from .numbers import read_numbers, written
from .orders import did_not_stand, users_of
from .table import Table

LIKE_SHARE_OF_SCALE = 0.7
_OUT_OF = re.compile(r"\s*(/|out of)\s*\d.*")
_VERDICTS = {"like": True, "up": True, "dislike": False, "down": False}


@dataclass
class Events:
    """Parallel arrays, oldest first."""

    users: NDArray[np.object_]
    rows: Rows
    liked: NDArray[np.bool_]

    @classmethod
    def none(cls) -> "Events":
        return cls(np.empty(0, object), np.empty(0, np.int64), np.empty(0, bool))


def read_events(source: Source, items: Items, report: Report) -> Events:
    """Also records in `items.settings` which columns were used."""
    table = read_table(source, "events", items.settings, report)
    if not len(table):
        return Events.none()
    settings = items.settings
    item, row_of = _item_column(table, items, settings)
    user = _user_column(table, settings.event_user, item)
    rating = _column(table, settings.event_rating, "--event-rating", _is_rating, [item, user])
    time = _column(
        table, settings.event_time, "--event-time", _holds_times(table), [item, user, rating]
    )
    user = user or _only_column_left(table, [item, rating, time])

    rows = np.array([row_of(cell) for cell in table.columns[item]], np.int64)
    users = np.array(users_of(table, user), object)
    anonymous = np.array([name is None for name in users])
    usable = (rows >= 0) & ~anonymous
    # The rating in a row of totals must not set the scale.
    liked = np.zeros(len(table), bool)
    liked[usable], like_from = _likes(table.only(usable.tolist()), rating, settings, report)
    undone = did_not_stand(table) & usable
    liked &= ~undone
    if undone.any():
        report.notes.append(
            f"{undone.sum():,} events were refunded, cancelled or turned down, and are no likes."
        )
    order = _oldest_first(table, time, settings, report)
    kept = order[usable[order]]

    report.leave_out("events: items that are not in the catalog", int((rows < 0).sum()))
    report.leave_out("events: rows without a user", int((anonymous & (rows >= 0)).sum()))
    report.events, report.likes = len(kept), int(liked[kept].sum())
    report.users = len(set(users[kept]))
    report.notes.append(f"In the events, {user!r} is the user and {item!r} the item.")
    items.settings = settings.updated(
        event_user=user, event_item=item, event_time=time, event_rating=rating, like_from=like_from
    )
    return Events(users[kept], rows[kept], liked[kept])


def with_new_events(stored: Events, source: Source, items: Items, report: Report) -> Events:
    """The file may overlap with the earlier one, and may be of another layout."""
    try:
        own = Report()
        new = read_events(source, replace(items), own)
    except InputError:
        unset = {name: None for name in Settings.model_fields if name.startswith("event")}
        unset["like_from"] = None
        if all(getattr(items.settings, name) is None for name in unset):
            raise
        own, settings = Report(), items.settings.model_copy(update=unset)
        new = read_events(source, replace(items, settings=settings), own)
    # Events are stored without their times, so a user's item counts once, as the new file has it.
    pairs = list(zip(stored.users, stored.rows.tolist(), strict=True))
    known, verdicts, added = set(pairs), dict[tuple[str, int], bool](), {}
    for place, pair in enumerate(zip(new.users, new.rows.tolist(), strict=True)):
        verdicts[pair] = verdicts.get(pair, False) or bool(new.liked[place])
        if pair not in known:
            added.setdefault(pair, place)
    was, places = zip(pairs, stored.liked, strict=True), np.array([*added.values()], np.int64)
    liked = [*(verdicts.get(pair, own) for pair, own in was), *map(verdicts.get, added)]
    every = Events(
        np.concatenate([stored.users, new.users[places]]),
        np.concatenate([stored.rows, new.rows[places]]),
        np.array(liked, bool),
    )
    report.events, report.likes = len(every.rows), int(every.liked.sum())
    report.users = len(set(every.users))
    report.left_out |= own.left_out
    report.notes += [*own.notes, f"Added {len(added):,} of the file's {len(new.rows):,} events."]
    return every


def _column(
    table: Table,
    given: str | None,
    flag: str,
    fits: Callable[[str], bool],
    taken: list[str | None],
) -> str | None:
    if given:
        return table.find(given, flag)
    found = [header for header in table.columns if header not in taken and fits(header)]
    filled = {header: len(table) - table.columns[header].count(None) for header in found}
    return max(found, key=lambda header: filled[header], default=None)


def _is_rating(header: str) -> bool:
    return headers.RATING(header) and not (headers.ID(header) or headers.DATE(header))


def _user_column(table: Table, given: str | None, item: str) -> str | None:
    """Of the columns about the user, the one that tells most users apart."""
    if given:
        return table.find(given, "--event-user")

    def likelihood(header: str) -> tuple[bool, int, bool]:
        return (
            headers.USER_ITSELF(header),
            len(set(table.columns[header]) - {None}),
            headers.ID(header),
        )

    about = (header for header in table.columns if header != item and headers.USER(header))
    return max(about, key=likelihood, default=None)


def _holds_times(table: Table) -> Callable[[str], bool]:
    def fits(header: str) -> bool:
        test = could_be_date if headers.DATE(header) else looks_like_date
        return share(test, sample_of(table.columns[header])[:300]) > 0.7

    return fits


def _only_column_left(table: Table, taken: list[str | None]) -> str:
    left = [
        header for header in table.columns if header not in taken and not headers.AMOUNT(header)
    ]
    if len(left) != 1:
        raise InputError(
            f"Cannot tell which column of {table.name} is the user ({', '.join(table.columns)}). "
            "Name it with --event-user."
        )
    return left[0]


def _item_column(
    table: Table, items: Items, settings: Settings
) -> tuple[str, Callable[[Cell], int]]:
    """The column that joins best, and the row of each of its cells, or -1."""
    by_id = {item: row for row, item in enumerate(items.values["id"])}
    by_code = {code: by_id[item] for code, item in items.codes.items()}
    # Spreadsheets drop leading zeros from ids.
    unpadded = {item.lstrip("0"): row for item, row in by_id.items() if item.isdigit()}
    if len(unpadded) < sum(item.isdigit() for item in by_id):
        unpadded = {}
    known = unpadded | by_code | by_id

    def row_of(cell: Cell) -> int:
        text = as_string(cell)
        # pandas writes whole numbers as 1.0 in a column that has a gap.
        return known.get(text, known.get(text.removesuffix(".0"), -1))

    if settings.event_item:
        candidates = [table.find(settings.event_item, "--event-item")]
    else:
        # Small user numbers and ratings would join numeric ids by accident.
        others = (headers.USER, headers.RATING, headers.AMOUNT, headers.DATE)
        candidates = [h for h in table.columns if not any(meaning(h) for meaning in others)]
        candidates = candidates or list(table.columns)
    joins = {h: share(lambda cell: row_of(cell) >= 0, table.columns[h]) for h in candidates}
    # "Item #" numbers an order's lines, and joins small ids by accident.
    lines = [h for h in joins if "#" in h and headers.ITEM(h)]
    if any(own >= 0.5 for header, own in joins.items() if header not in lines):
        joins = {header: own for header, own in joins.items() if header not in lines}
    named = [h for h in candidates if headers.ITEM(h) and "#" not in h]
    chosen = max(joins, key=lambda header: joins[header] + 0.3 * (header in named))
    if joins[chosen] < 0.5:
        example = next(as_string(cell) for cell in table.columns[chosen] if row_of(cell) < 0)
        raise InputError(
            f"Only {joins[chosen]:.0%} of the events in {table.name} name an item of the catalog. "
            f"The closest column, {chosen!r}, has {example[:40]!r}, and item ids look like "
            f"{items.values['id'][0]!r}. Check the files, or name the columns with --event-item "
            "and --id."
        )
    for rival in joins:
        pairs = zip(table.columns[rival][:200], table.columns[chosen], strict=False)
        agreeing = np.mean([row_of(one) == row_of(other) for one, other in pairs]) > 0.5
        if chosen not in named and joins[rival] > joins[chosen] - 0.05 and not agreeing:
            raise InputError(
                f"Both {chosen!r} and {rival!r} of {table.name} match the item ids. Name the item "
                "column with --event-item."
            )
    return chosen, row_of


def _without_scale(cell: Cell) -> Cell:
    return _OUT_OF.sub("", cell) if isinstance(cell, str) else cell


def _likes(
    table: Table, rating: str | None, settings: Settings, report: Report
) -> tuple[NDArray[np.bool_], float | None]:
    """An event without a rating is a like. An amount, such as hours, is no rating."""
    if rating is None:
        report.notes.append(
            "Found no ratings, so events count as likes. --event-rating names them."
        )
        return np.ones(len(table), bool), None
    cells = each(_without_scale, table.columns[rating])
    if share(written, sample_of(cells)) < 0.5:
        read = each(lambda cell: _VERDICTS.get(as_string(cell).lower(), to_boolean(cell)), cells)
    else:
        read, _ = read_numbers(
            cells, table.place(rating), mark=settings.decimal, likely_mark=table.decimal_mark
        )
    ratings = np.array(read, float)
    if np.isnan(ratings).all() and sample_of(cells):
        raise InputError(
            f"{table.place(rating)} holds no numbers. Name another with --event-rating."
        )
    # A stray 99 must not set the scale.
    highest = np.percentile([0, *ratings[~np.isnan(ratings)]], 99, method="higher")
    scale = next((top for top in (1, 5, 10, 20, 100) if highest <= top), highest)
    like_from = LIKE_SHARE_OF_SCALE * scale if settings.like_from is None else settings.like_from
    report.notes.append(
        f"A {rating!r} of {like_from:g} or more is a like. --like-from changes that."
    )
    return ~(ratings < like_from), round(float(like_from), 6)


def _oldest_first(table: Table, time: str | None, settings: Settings, report: Report) -> Rows:
    if time is None:
        report.notes.append("The events have no times, so they are taken in file order.")
        return np.arange(len(table))
    moments = read_dates(table.columns[time], table.place(time), settings.date_order)
    if unread := moments.count(None):
        report.notes.append(f"{unread:,} events have no readable {time!r} and count as the oldest.")
    return np.argsort(np.array(moments, "datetime64[ms]").astype(np.int64), kind="stable")
