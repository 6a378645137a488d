"""Brings what releases 0.1.0 to 0.3.0 stored without a version up to version 2.

That is a thread's state, a shopper's profile, and an owner's demonstrations.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from ..errors import InputError

VERSION = 2
Json = dict[str, Any]

_ITEM_ROLES = ("similar", "liked", "disliked", "seen")
_COMPARISONS = {"older": "YEAR <", "newer": "YEAR >", "cheaper": "PRICE <", "pricier": "PRICE >"}
_COLUMNS = {"price": "PRICE", "year": "YEAR"}
_LIMIT = re.compile(r"(?i)(not )?(.+?) ?(not )?(<=|>=|!=|==|=|<|>|between) ?(.+)")


def _is_current(stored: Mapping[str, Any], what: str) -> bool:
    if stored.get("version", VERSION) != VERSION:
        raise InputError(
            f"This {what} has version {stored['version']}. Upgrade Rechain to open it."
        )
    return "version" in stored


def upgraded_profile(stored: Json) -> Json:
    return stored if _is_current(stored, "profile") else stored | {"version": VERSION}


def upgraded_thread(state: Mapping[str, Any]) -> Json:
    """A turn that was left paused goes on too, so each part is taken by itself."""
    new = dict(state)
    if "search" in state:
        _is_current(state["search"], "thread")
    elif "wishes" in state:
        new["search"] = _search(
            state["wishes"], state.get("question") or {}, state.get("items", [])
        )
    if "form" in (reading := state.get("reading", {})):
        new["reading"] = _reading(reading, state.get("bus", {}))
        new["attempts"] = [own | {"form": _form(own["form"])} for own in state.get("attempts", [])]
        new["dropped"] = [*state.get("dropped", []), *reading.get("unchecked", [])]
    if (bus := state.get("bus")) and "unmet" not in bus:
        new["bus"] = {"chances": [0.0] * len(bus["candidates"]), "unmet": []} | bus
    return new


def move_tool_memory(saver: BaseCheckpointSaver, thread: str, caller: str, tool: str) -> None:
    """As a tool, 0.1.0 kept its memory under the calling node's name, and not under its own."""
    shared = "|".join(part.partition(":")[0] for part in caller.split("|"))
    old, new = (
        RunnableConfig(configurable={"thread_id": thread, "checkpoint_ns": name})
        for name in (shared, f"{shared}|{tool}")
    )
    if not saver.get_tuple(new) and (saved := saver.get_tuple(old)):
        saver.put(new, saved.checkpoint, saved.metadata, saved.checkpoint["channel_versions"])


def _search(wishes: Json, question: Json, items: list[Json]) -> Json:
    order = {"column": wishes.get("order_by"), "descending": wishes.get("descending", False)}
    answers = question.get("requests", [])
    return wishes | {
        "version": VERSION,
        "orders": [order] if order["column"] else [],
        "options": [own for answer in answers for own in answer.get("conditions", [])],
        "reasons": {item["id"]: item["reason"] for item in items},
    }


def _reading(old: Json, bus: Json) -> Json:
    kept = {n: old[n] for n in ("request", "unknown", "too_many", "faults", "doubts") if n in old}
    call, items = old.get("call"), old["request"].get("items") or [None]
    # The tool ran with the plan then, and must not run twice.
    calls = [call | {"item": i} for i in items] if call and bus.get("results") is None else []
    return kept | (_form(old["form"]) or {}) | {"calls": calls}


def _form(form: Json | None) -> Json | None:
    return form if not form or "commands" in form else {"commands": list(_commands(form))}


def upgraded_demonstration(given: Any) -> Any:
    if not isinstance(given, dict) or not isinstance(given.get("form"), dict):
        return given
    new = {name: value for name, value in given.items() if name != "form"}
    try:
        earlier = filter(None, given.get("after", "").split("; "))
        verbs = (("avoid", own[4:]) if own[:4] == "not " else ("want", own) for own in earlier)
        after = [f"{verb} {_test(label)}" for verb, label in verbs]
        commands = list(_commands(given["form"], follows=bool(after)))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"the form is not valid: {error}") from error
    return new | {"after": after, "commands": commands}


def _commands(form: Json, follows: bool = False) -> Iterator[str]:
    do, terms, lines = form["do"], form.get("terms", {}), list[str]()
    asked = " ".join(_item(term) for term, role in terms.items() if role == "asked")
    for term, role in terms.items():
        if term == "questions" and role != "ignore":
            lines.append("questions on" if role == "want" else "questions off")
        elif role == "or" and lines and lines[-1].startswith(("want", "switch", "avoid")):
            lines[-1] += f" or {_test(term)}"
        elif role in ("want", "or", "avoid", "always", "never"):
            wanted = "switch" if do == "swap" else "want"
            lines.append(f"{wanted if role in ('want', 'or') else role} {_test(term)}")
        elif role == "drop":
            lines.append("new" if term == "all" else f"drop {_dropped(term)}")
        elif role == "need":
            lines.append(f"describe {_quoted(term)}")
        elif role in _ITEM_ROLES:
            lines.append(f"{role} {_item(term)}")
        elif role in _COMPARISONS:
            lines.append(f"want {_COMPARISONS[role]} {_item(term)}")
        elif role not in ("asked", "ignore"):
            raise KeyError(role)
    lines += [f"want {_limit(text) or _test(text)}" for text in form.get("limits", [])]
    if sort := form.get("sort", "").split():
        lines.append(f"sort {_column(sort[0])} {'desc' if sort[-1] == 'desc' else 'asc'}")
    lines += [f"show {form['count']}"] if form.get("count") else []
    facts = f"sql {_quoted(form['sql'])}" if form.get("sql") else f"ask {asked or 'it'}"
    searches = dict.fromkeys(("find", "refine", "swap"), "" if lines else "show")
    talk = {name: name for name in ("more", "count", "chat", "done")}
    last = (searches | talk | {"facts": facts, "choose": f"choose {asked or 'all'}"})[do]
    language = form.get("language", "").title()
    yield from [f"language {language}"] if language.isalpha() else []
    yield from ["new"] if do == "find" and follows and "new" not in lines else []
    yield from filter(None, [*lines, last])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _column(name: str) -> str:
    return _COLUMNS.get(name.lower(), name.replace(" ", "_"))


def _dropped(term: str) -> str:
    """Values are written as placeholders, so a plain word is a column."""
    return _column(term) if re.fullmatch(r"[a-z_]+", term) else _test(term)


def _item(term: str) -> str:
    pronouns: dict[str, str] = dict.fromkeys(("that", "this", "it", "that one", "this one"), "it")
    pronouns |= dict.fromkeys("those these them".split(), "all")
    return term if re.fullmatch(r"#\d+", term) else pronouns.get(term) or _quoted(term)


def _test(term: str) -> str:
    if re.fullmatch(r"(TYPE|MAKER)[23]?", term):
        return term
    return _limit(term) or f"text = {_quoted(term)}"


def _limit(text: str) -> str | None:
    tests = []
    for part in text.split(" or "):
        if not (
            found := _LIMIT.fullmatch(re.sub(r" (\d+) to (\d+)$", r" between \1 and \2", part))
        ):
            return None
        ends = [own.strip(" $\"'") for own in found[5].split(" and ")]
        ends = [own if re.fullmatch(r"\d[\d.-]*", own) else _item(own) for own in ends]
        operand = re.sub(r'^"(\d{3})0s"$', r"\g<1>0..\g<1>9", "..".join(ends))
        negation, op = "not " * bool(found[1] or found[3]), found[4].lower().replace("between", "=")
        tests.append(f"{negation}{_column(found[2].strip())} {op} {operand}")
    return " or ".join(tests)
