"""Which lines of an order export did not stand, and which were a guest's."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from . import headers
from .cells import Cell, as_string, each
from .identity import id_of
from .numbers import written
from .stock import none_left
from .table import Table

_TURNED_DOWN = re.compile(
    r"(?i)remove|(?<!partially.)(?<!partial.)(?<!not.)(?<!no.)(return|refund)"
    r"|cancel|void|fail|declin|reject|expired|chargeback|trash"
    r"|fraud|draft|dislike|unlike|down(?!load)|negative|skip|hide|not.?interested"
    r"|storn|erstattet|fehlgeschlagen|abgebrochen|annul|rembours|échou|reembols|fallid|rimbors"
    r"|退款|退货|取消"
)
_GUEST = re.compile(r"(?i)guest|anonymous|gast|invité|invitado|-1")


def did_not_stand(table: Table) -> NDArray[np.bool_]:
    """Lines that were refunded, voided, cancelled or sent back, and dislikes."""
    undone = np.zeros(len(table), bool)
    for header, cells in table.columns.items():
        if headers.ACTION(header):
            found = each(lambda cell: bool(_TURNED_DOWN.search(as_string(cell))), cells)
        elif headers.UNDONE(header):
            found = each(lambda cell: not none_left(cell), cells)
        elif headers.QUANTITY(header):
            found = each(lambda cell: bool(written(cell) and none_left(cell)), cells)
        else:
            continue
        undone |= np.array(list(map(bool, _of_each_order(table, header, found))))
    return undone


def _of_each_order(table: Table, header: str, found: list[bool | None]) -> list[bool | None]:
    """Shopify gives an order's status in its first line alone."""
    order = next(filter(headers.ORDER, table.columns), None)
    if order is None and any(map(headers.OF_AN_ORDER, table.columns)):
        order = table.names.get("name")
    if order is None or not headers.OF_THE_WHOLE_ORDER(header):
        return found
    orders = table.columns[order]
    first = {
        own: verdict for own, verdict in reversed(list(zip(orders, found, strict=True))) if own
    }
    return [
        first.get(own or "") if verdict is None else verdict
        for own, verdict in zip(orders, found, strict=True)
    ]


def users_of(table: Table, header: str) -> list[str | None]:
    """Shops give all guests one id. A guest is known by their e-mail address, or not at all."""
    users = [_user(cell) for cell in table.columns[header]]
    (commonest, most), (_, second), *_ = [
        *Counter(filter(None, users)).most_common(2),
        ("", 0),
        ("", 0),
    ]
    # In a data set that numbers its users, 0 is one like any other.
    is_a_shops = any(
        headers.OF_AN_ORDER(own) or headers.OF_A_CUSTOMER(own) for own in table.columns
    )
    zero_is_a_guest = is_a_shops or (commonest == "0" and most > 5 * max(second, 4))
    mail = next((own for own in table.columns if own != header and headers.E_MAIL(own)), None)
    mails = map(id_of, table.columns[mail]) if mail else [None] * len(table)
    return [
        other if user and (_GUEST.fullmatch(user) or (user == "0" and zero_is_a_guest)) else user
        for user, other in zip(users, mails, strict=True)
    ]


def _user(cell: Cell) -> str | None:
    """pandas writes whole numbers as 17850.0 in a column that has a gap."""
    user = id_of(cell)
    return user and re.sub(r"^(\d+)\.0$", r"\1", user)
