"""Sums conversations up, and turns them into events and examples."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...catalog import Catalog
from ...graphs.state import Json
from .history import Conversation, Said

# The trained reader goes ahead at less, but is then wrong often enough to be worth a look.
DOUBTFUL = 0.5


def is_not_understood(turn: Json) -> bool:
    commands = (turn["trace"].get("form") or {}).get("commands") or ()
    return bool(turn["trace"]["unsolved"]) or "unclear" in commands


def _lacking(turn: Json) -> list[str]:
    chips = dict(zip(turn["conditions"], turn.get("chips", ()), strict=False))
    return [*(chips.get(label, label) for label in turn["relaxed"]), *turn["unknown"]]


def summary_of(conversations: Sequence[Conversation], catalog: Catalog) -> Json:
    said = [own for conversation in conversations for own in conversation.turns]
    typed = [own.turn for own in said if own.is_typed]
    lists = {
        "asked": typed,
        "found_nothing": [t for t in typed if t["act"] == "relax" or _lacking(t)],
        "not_understood": list(filter(is_not_understood, typed)),
        "unanswered": [turn for turn in typed if turn["trace"].get("unanswered")],
    }
    notes: dict[str, Callable[[Json], Iterable[str]]] = {
        "found_nothing": _lacking,
        "unanswered": lambda turn: (item["title"] for item in turn["items"]),
    }
    items = _items(conversations, catalog)
    totals = {"conversations": len(conversations), "turns": len(said), "messages": len(typed)}
    totals |= {name: len(turns) for name, turns in lists.items() if name != "asked"}
    totals |= {name: sum(item[name] for item in items) for name in ("shown", "clicked", "carted")}
    grouped = {name: _grouped(own, notes.get(name, lambda _: ())) for name, own in lists.items()}
    return {"totals": totals, **grouped, "items": items}


def _grouped(turns: list[Json], about: Callable[[Json], Iterable[str]]) -> list[Json]:
    """The commonest first. Case and spacing make no other message."""
    groups: dict[str, list[Json]] = {}
    for turn in turns:
        groups.setdefault(" ".join(turn["text"].casefold().split()), []).append(turn)
    return [
        {
            "message": own[0]["text"],
            "count": len(own),
            "about": list(dict.fromkeys(note for turn in own for note in about(turn))),
        }
        for own in sorted(groups.values(), key=len, reverse=True)
    ]


def _items(conversations: Sequence[Conversation], catalog: Catalog) -> list[Json]:
    """Each figure counts conversations, so that one shopper cannot make an item a hit."""
    counts, titles = {name: Counter[str]() for name in ("shown", "click", "cart")}, {}
    for conversation in conversations:
        shown = {i["id"]: i["title"] for own in conversation.turns for i in own.turn["items"]}
        titles |= shown
        counts["shown"].update(shown.keys())
        for done in conversation.actions:
            counts[done.action][done.item] += 1
    ids = dict.fromkeys(item for own in counts.values() for item in own)
    titles |= {
        own["id"]: own["title"] for own in catalog.fetch(catalog.rows_of(ids)) if own["title"]
    }
    rows = [
        {"id": item, "title": titles.get(item, item), "shown": counts["shown"][item]}
        | {"clicked": counts["click"][item], "carted": counts["cart"][item]}
        for item in ids
    ]
    return sorted(rows, key=lambda row: (-row["carted"], -row["clicked"], -row["shown"], row["id"]))


def events_of(conversations: Sequence[Conversation]) -> list[tuple[str, str, str]]:
    """The user, item and time of each item that was opened or put in the cart, oldest first."""
    done = sorted((own.time, c.user, own.item) for c in conversations for own in c.actions)
    firsts = {(user, item): time for time, user, item in reversed(done)}
    ordered = sorted(firsts.items(), key=lambda pair: pair[1])
    return [(*pair, time.isoformat(timespec="seconds")) for pair, time in ordered]


def examples_of(conversations: Sequence[Conversation]) -> Iterator[Json]:
    """Doubtful readings, in the format of `rechain train reader --examples`."""
    for said in (own for conversation in conversations for own in conversation.turns):
        if said.is_typed and _is_doubtful(said):
            trace = said.turn["trace"]
            commands = (trace["form"] or {}).get("commands") or ["unclear"]
            context = {"after": trace.get("search", []), "screen": said.screen}
            yield {"message": said.turn["text"], "commands": commands} | context


def _is_doubtful(said: Said) -> bool:
    trace = said.turn["trace"]
    is_unsure = (trace["form"] or {}).get("confidence", 1) < DOUBTFUL
    return is_unsure or bool(trace["rechains"]) or is_not_understood(said.turn)
