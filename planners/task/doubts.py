"""Checks that need no language: what a message spells and its commands leave unused, or add."""

import re
from collections import Counter
from collections.abc import Iterator

from ...catalog.words import stems_of
from .linking import Linker
from .request import SEARCHES
from .syntax import QUOTED

_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


def doubts_about(commands: str, linker: Linker) -> list[str]:
    """Questions for the critic. Neither a doubt nor a hint changes anything by itself."""
    catalog, view, reading = linker.catalog, linker.view, linker.reading
    doubts = []
    bounds = re.sub(rf"{QUOTED}|#\w+|\*[\d.]+|\b[^\W\d]\w*|(?m:^show .*)", " ", commands)
    in_play = _numbers(" ".join([view.message, view.asked, *view.search]))
    # A range's far end is seldom said, and a decade often has no digits.
    ranges = r"\.\.\S+" if _numbers(view.message) else r"\S+\.\.\S+"
    for number in _numbers(re.sub(ranges, " ", bounds)):
        if number != "0" and not any(_alike(number, own) for own in in_play):
            doubts.append(f"Does the message give the number {number}?")
    guessed = (own for own in reading.request.conditions if own.guessed and not reading.language)
    doubts += [f'Does the message ask for "{own.label}"?' for own in guessed]
    reading.hints += _mixed_up(linker)
    if reading.request.intent not in SEARCHES:
        return doubts
    records = catalog.fetch(catalog.rows_of(linker.linked))
    named = [own for own in (*view.named, *view.screen) if own.id in linker.linked]
    used = " ".join([commands, *(r["title"] for r in records), *(" ".join(n.notes) for n in named)])
    written, known = _numbers(used.replace("..", " ")), {*stems_of(used), *stems_of(view.noun)}
    known |= set(stems_of(" ".join([*view.search, *catalog.schema.by_name])))
    unused = [n for n in _numbers(view.message) if not any(_alike(n, own) for own in written)]
    listed = {shown.column.name for shown in view.columns if shown.whole}
    titles = (own.span for own in catalog.names.mentions(view.message) if len(own.span.words) > 2)
    for span, values in [*catalog.values.mentions(view.message), *((span, []) for span in titles)]:
        typed = view.message[span.start : span.end]
        if len(typed) > 3 and known.isdisjoint(stems_of(typed)):
            unused.append(typed)
            if values and values[0].column in listed:
                reading.hints.append(f'The message also says "{typed}" ({values[0].column}).')
    return doubts + [f'Is it right to leave out "{text}"?' for text in dict.fromkeys(unused)]


def _mixed_up(linker: Linker) -> Iterator[str]:
    reading, values = linker.reading, linker.catalog.values
    for name in reading.unknown:
        for _, (value, *_) in values.mentions(name)[:1]:
            yield f'"{name}" is no item, but {value.column} has "{value.text}". Is it a search?'
    wanted = (own.clauses[0] for own in reading.request.conditions if not own.negated)
    counts = Counter(clause.value for clause in wanted if type(clause.value) is str)
    for text in (text for text, count in counts.items() if count > 1):
        yield f'"{text}" is wanted of two columns. Keep only the one that the message means.'


def _alike(one: str, other: str) -> bool:
    """The 90s start in 1990."""
    return one.endswith(other) or other.endswith(one)


def _numbers(text: str) -> list[str]:
    """Their digits alone, since 1,200.50 is 1.200,5 elsewhere."""
    bare = (re.sub(r"\D", "", re.sub(r"[.,]0+$", "", own)) for own in _DIGITS.findall(text))
    return [own.strip("0") or "0" for own in bare]
