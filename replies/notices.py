"""What code says in its own words, so that it is always said, and said exactly."""

from ..planners.task.request import MOST_ITEMS, SEARCHES, Request
from ..tools.findings import MOST_FACTS
from .outcome import Outcome
from .wording import fields_of, in_quotes, listed, name_of


def notices_of(outcome: Outcome) -> list[str]:
    reading, request, notices = outcome.reading, outcome.reading.request, []
    if reading.unknown:
        notices.append(f"I can't find {in_quotes(reading.unknown, 'or')} in the catalog.")
    for record in outcome.records(request.items):
        if "unavailable" in record:
            notices.append(f"{name_of(record)} is not available now.")
    if reading.beyond:
        notices.append("I'm sorry, I can't help with that here: I only know the catalog.")
    notices += [plain_answer(outcome, question) for question in reading.asked]
    if any(not question.items for question in reading.asked) and not reading.unknown:
        notices.append("I can answer one such question at a time, so please ask the other again.")
    if request.intent in ("count", "values") and (words := outcome.search.description):
        notices.append(f"I can't test “{words}”, so this answer leaves it out.")
    if reading.too_many:
        notices.append(f"I can show {MOST_ITEMS} at a time.")
    if guessed := [own.label for own in request.conditions if own.guessed]:
        notices.append(f"I took that to mean {in_quotes(guessed)}.")
    if unmet := outcome.findings["unmet"]:
        notices.append(f"Not all of these meet {in_quotes(unmet)}.")
    if outcome.act == "relax":
        notices.append(_no_match(outcome))
    elif request.description and request.intent in SEARCHES and not outcome.typed:
        notices.append(f"These are the closest that I have to “{request.description}”.")
    return list(filter(None, notices))


def _no_match(outcome: Outcome) -> str:
    nothing = "Nothing else" if outcome.search.passed_over else "Nothing"
    kept, dropped = [condition.label for condition in outcome.met], outcome.dropped
    if not dropped:
        return f"{nothing} matches {in_quotes(kept) or 'that'}."
    also = f" together with {in_quotes(kept)}" if kept else ""
    it = "it" if len(dropped) == 1 else "those"
    return f"{nothing} matches {in_quotes(dropped)}{also}, so I left {it} out."


def plain_answer(outcome: Outcome, question: Request) -> str:
    lines = []
    for item in outcome.records(question.items)[:MOST_FACTS]:
        if question.intent != "why":
            told = fields_of(item, outcome.catalog.schema, question.about)
            lines.append(f"{name_of(item)}: {told}.")
        elif reason := outcome.search.reasons.get(item["id"]):
            lines.append(f"Here is why I showed {name_of(item)}. {reason}.")
        else:
            lines.append(f"{name_of(item)} is not in my last list of suggestions.")
    return " ".join(lines)


def values_answer(outcome: Outcome) -> str:
    column = outcome.catalog.schema.by_name[outcome.reading.request.about[0]]
    name, (summary,) = column.name.replace("_", " "), outcome.findings["facts"] or [{}]
    among = f" for {in_quotes([own.label for own in outcome.met])}" if outcome.met else ""
    if "lowest" in summary:
        low, high = (column.shown(summary[end]) for end in ("lowest", "highest"))
        mean = f", with an average of {column.shown(summary['mean'])}" if "mean" in summary else ""
        return f"The {name}{among} goes from {low} to {high}{mean}."
    if not summary:
        return f"I have no list of {name}{among}."
    values = [column.shown(value) for value in summary["values"]]
    others = [f"{more:,} more"] if (more := summary["distinct"] - len(values)) else []
    return f"As {name}{among} I have {listed([*values, *others])}."


def tool_notices(outcome: Outcome) -> list[str]:
    """What an owner's tool said, word for word: a small model turns "0 left" into a yes."""
    results, notices = outcome.results, []
    if missing := dict.fromkeys(n.replace("_", " ") for own in results for n in own["missing"]):
        notices.append(f"To check that, I need the {listed(list(missing))}.")
    for own in results:
        name = "".join(f"{name_of(item)}: " for item in outcome.records([own["item"] or ""]))
        notices += [f"{name}{own['text'].removesuffix('.')}."] if own["text"] else []
    if any(own["failed"] for own in results):
        notices.append("I could not check that just now.")
    return notices
