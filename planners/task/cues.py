"""English words that settle a bound's direction or an order, whatever the LLM made of them."""

import re
from typing import Literal

Direction = Literal["<", ">"]

_BEFORE: dict[Direction, str] = {
    "<": r"under|below|before|prior to|up to|at most|max|maximum(?: of)?"
    r"|(?:less|lower|fewer|cheaper|earlier) than",
    ">": r"over|above|after|at least|minimum(?: of)?|upwards of|north of|in excess of"
    r"|(?:more|higher|greater|pricier|later) than",
}
_AFTER: dict[Direction, str] = {
    "<": r"(?:or|and) (?:less|under|below|lower|cheaper|earlier|before)|at most|max|tops",
    ">": r"(?:or|and) (?:more|over|above|up|higher|later|after)|onwards?|at least|minimum",
}
_TURNING = re.compile(
    r"(?i)\b(no|not|non|nothing|none|never|neither|nor|without|except|avoid|skip|exclude|drop"
    r"|remove|out|too|hate|dislike|cannot|cant|dont|wont|unless|but)\b|n['’]t\b"
)
_BUDGET = re.compile(r"(?i)\b(budget|afford|my limit|i(?:['’]ve| have| only have)( only)? got)\b")
_ORDERS = {
    r"cheapest|least expensive|most affordable|lowest[- ]priced?": ("price", False),
    r"priciest|most expensive|highest[- ]priced?": ("price", True),
    r"oldest|earliest": ("year", False),
    r"newest|(?<!at the )latest|most recent": ("year", True),
}


def stated_direction(text: str, number: str, is_price: bool) -> Direction | None:
    """Which side of a number the shopper wants, where their words leave no doubt.

    >>> stated_direction("those are over my budget, I've got $3", "3", is_price=True)
    '<'
    >>> stated_direction("I won't pay over $3", "3", is_price=True) is None
    True
    """
    amount = rf"[$€£¥]?(?<![\d.,]){re.escape(number)}(?![.,]?\d)"
    sentences = [part for part in re.split(r"[.!?]\s", text) if re.search(amount, part)]
    if len(sentences) != 1 or len(re.findall(amount, sentences[0])) != 1:
        return None
    (sentence,) = sentences
    if _TURNING.search(sentence):
        return None
    for direction, before in _BEFORE.items():
        beside = rf"\b(?:{before}) {amount}|{amount}[^\s,]*(?: [a-z]+)? (?:{_AFTER[direction]})\b"
        if re.search(beside, sentence, re.IGNORECASE):
            return direction
    open_ended = re.search(rf"(from|at|than) {amount}|{amount}\+", sentence)
    return "<" if is_price and _BUDGET.search(sentence) and not open_ended else None


def stated_order(text: str) -> tuple[str, bool] | None:
    """The column and whether it descends, for "the cheapest" and its like."""
    found = [order for words, order in _ORDERS.items() if re.search(rf"(?i)\b({words})\b", text)]
    denied = re.search(r"(?i)(\bnot|n['’]t)\b[^,.]*\b(\w+est|most|least)\b", text)
    return found[0] if len(found) == 1 and not denied else None
