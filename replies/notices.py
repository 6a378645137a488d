"""What code says in its own words, so that it is always said, and said exactly."""

from collections.abc import Iterator

from ..planners.task.request import MOST_ITEMS, SEARCHES
from .evidence import evidence
from .outcome import Outcome
from .phrases import Phrasebook
from .wording import name_of, spoken, wishes
from .writer import Writer


def about_names(outcome: Outcome, say: Phrasebook) -> Iterator[str]:
    reading = outcome.reading
    if reading.unknown:
        yield say("unknown", names=say.listed(list(map(say.quoted, reading.unknown)), "or"))
    asked = [item for question in (reading.request, *reading.asked) for item in question.items]
    for record in outcome.records(list(dict.fromkeys(asked))):
        if "unavailable" in record:
            yield say("unavailable", item=name_of(record))
    if any(not question.items for question in reading.asked) and not reading.unknown:
        yield say("one_at_a_time")


def about_the_search(outcome: Outcome, say: Phrasebook) -> Iterator[str]:
    request, schema = outcome.reading.request, outcome.catalog.schema
    if request.intent in ("count", "values") and (words := outcome.search.description):
        yield say("untested", words=say.quoted(words))
    if outcome.reading.too_many:
        yield say("too_many", count=MOST_ITEMS)
    if guessed := [own for own in request.conditions if own.guessed]:
        yield say("guessed", wishes=wishes(guessed, schema, say))
    if unmet := [own for own in outcome.wished if own.label in outcome.findings["unmet"]]:
        yield say("unmet", wishes=wishes(unmet, schema, say))
    worded = [str(own.value) for own in outcome.catalog.values.unsettled(request.conditions)]
    if worded and outcome.findings["items"]:
        yield say("unsettled", words=say.listed(list(map(say.quoted, worded)), "or"))
    if outcome.act == "relax":
        yield from _no_match(outcome, say)
    elif outcome.not_found and outcome.findings["items"]:
        yield say("not_close", words=say.quoted(outcome.not_found))
    elif request.description and request.intent in SEARCHES and not outcome.typed:
        yield say("closest", words=say.quoted(request.description))


def _no_match(outcome: Outcome, say: Phrasebook) -> Iterator[str]:
    dropped = {own.label: own for own in outcome.wished if own.label in outcome.dropped}
    lost, kept = (
        wishes(own, outcome.catalog.schema, say) for own in ([*dropped.values()], outcome.met)
    )
    both = say("together", wishes=lost, others=kept) if lost and kept else lost or kept
    key = "nothing_else" if outcome.search.passed_over else "nothing"
    yield say(key if both else f"{key}_at_all", wishes=both)
    yield from [say("left_out" if kept else "only_nearest", wishes=kept)] if lost else []


def from_tools(outcome: Outcome, writer: Writer) -> Iterator[str]:
    """What an owner's tool said, word for word: a small model turns "0 left" into a yes."""
    results, say = outcome.results, writer.say
    if missing := dict.fromkeys(spoken(name) for own in results for name in own["missing"]):
        yield say("needs", arguments=say.listed(list(missing)))
    for own, call in zip(results, outcome.reading.calls, strict=False):
        if text := own["text"]:
            writer.rest_on([evidence("tool", call.tool, text, own["item"])])
            name = "".join(f"{name_of(item)}: " for item in outcome.records([own["item"] or ""]))
            yield f"{name}{text.removesuffix('.')}."
    if any(own["failed"] for own in results):
        yield say("tool_failed")
