"""What a reply may say, as a prompt for the responder and as sentences written by code.

The responder sees labels such as [1] in place of titles, and no prose from the catalog. So it
cannot misquote a title, and an instruction hidden in an item's text never reaches it.
"""

import json
import re
from dataclasses import dataclass, field
from string import Template
from typing import Any, cast

from langchain_core.messages import BaseMessage

from .. import prompts
from ..catalog import Column, Record, Schema
from ..catalog.words import stems_of
from ..planners.policy import Question, read_task
from ..tools.findings import MOST_FACTS
from .notices import notices_of, plain_answer, tool_notices, values_answer
from .outcome import Outcome
from .wording import field_of, fields_of, in_quotes, labels_in, listed, name_of, short_columns

LABEL = re.compile(r"\[\w{1,2}\]")
RECOMMENDED = 2


@dataclass
class Brief:
    notices: list[str] = field(default_factory=list)
    """Said first, in code's own words, so that they are always said."""
    task: str = ""
    """Empty if the LLM has nothing to add."""
    facts: list[str] = field(default_factory=list)
    items: dict[str, Record] = field(default_factory=dict)
    plain: str = ""
    """Said in place of the LLM's text if that lacks all of `needed`, or nothing of it passes."""
    needed: tuple[str, ...] = ("",)
    question: str = ""
    """Said unless the task has the LLM ask, and it does."""
    topics: tuple[str, ...] = ()
    """Where the task has the LLM ask, its question must name one of these."""
    language: str = ""

    def is_asked_by(self, question: str) -> bool:
        words = set(stems_of(question))
        return any(self.language or set(stems_of(topic)) <= words for topic in self.topics)

    def prompt(self, message: str) -> list[BaseMessage]:
        said = [f"Shopper: {json.dumps(message, ensure_ascii=False)}"] if message else []
        # A small model that is left to pick the language picks those of its examples.
        task = f"{self.task} Write in {self.language}." if self.language else self.task
        return prompts.with_examples("responder", "\n".join([*said, *self.facts, f"Task: {task}"]))


def make_brief(outcome: Outcome) -> Brief:
    noun, act, reading = outcome.catalog.schema.noun, outcome.act, outcome.reading
    if not outcome.understood or reading.request.intent == "unclear":
        return Brief(["I'm not sure that I understood. Could you put it another way?"])
    brief = Brief(notices_of(outcome), language=reading.language)
    if act == "clarify" and not outcome.search.no_questions:
        brief.question = f"Is there another {noun} or a kind of {noun} that I can look for?"
    elif act == "clarify":
        brief.plain = f"Name another {noun} or a kind of {noun}, and I will look."
    elif act == "chat" and reading.request.questions is False:
        brief.notices.append("All right, no more questions.")
    elif act == "chat" and outcome.typed and (liked := reading.request.liked):
        names = map(name_of, outcome.records(liked))
        brief.notices.append(f"I'll keep in mind that you like {listed(list(names))}.")
    elif act == "chat":
        brief.task = _instruction(act, noun=noun)
        brief.plain = f"Tell me what kind of {noun} you are after, and I will look."
    elif act == "close":
        brief.task, brief.plain = _instruction(act, noun=noun), "Glad I could help. Enjoy!"
    elif act == "answer" and not outcome.results:
        _answer(outcome, brief)
    elif act != "answer" and outcome.findings["items"]:
        _recommend(outcome, brief, act)
    if outcome.results:
        brief.task, brief.notices = "", brief.notices + tool_notices(outcome)
    return brief


def _instruction(act: str, **values: str) -> str:
    return Template(read_task("recommendation").acts[act]).substitute(values)


def _telling_fields(record: Record, schema: Schema, asked: set[Any]) -> list[str]:
    """Three fields to give a reason from. What the shopper asked for comes first."""

    def priority(column: Column) -> tuple[bool, ...]:
        held = labels_in(record[column.name]) if column.has_values else [column.name]
        brief = column.role in ("price", "year")
        return asked.isdisjoint(held), column.kind == "date", not brief, column.kind != "list"

    fields, said = [], set()
    for column in sorted(short_columns(record, schema), key=priority):
        value = record[column.name]
        if column.has_values:
            # A maker that the title names would be said twice.
            titled = record["title"].lower() if column.role == "maker" else ""
            parts = [p for p in labels_in(value) if p not in said and p.lower() not in titled]
            value = sorted(parts, key=lambda part: part not in asked)[:3]
            said.update(value)
        if value != [] and value is not False:
            fields.append(field_of(column, value))
    return fields[:3]


def _recommend(outcome: Outcome, brief: Brief, act: str) -> None:
    catalog, schema = outcome.catalog, outcome.catalog.schema
    choosing = outcome.reading.request.intent == "choose"
    items = outcome.findings["items"][: 1 if choosing else RECOMMENDED]
    clauses = [clause for c in outcome.met if not c.negated for clause in c.clauses]
    first = {clause.column for clause in clauses} | {clause.value for clause in clauses}
    first |= {order.column for order in outcome.search.orders}
    likes = list(dict.fromkeys(item["because"] for item in items if item["because"]))
    letters = {like: f"[{letter}]" for like, letter in zip(likes, "AB", strict=False)}
    brief.items |= dict(zip(letters.values(), catalog.fetch(catalog.rows_of(likes)), strict=True))
    labels = [f"[{number}]" for number in range(1, len(items) + 1)]
    for label, item in zip(labels, items, strict=True):
        like = [f"similar to {letters[item['because']]}"] if item["because"] else []
        brief.facts.append(f"{label} {'; '.join(_telling_fields(item, schema, first) + like)}")
        brief.items[label] = item
    brief.task = f"Recommend the {schema.noun}s {listed(labels)}, with a reason from their facts."
    brief.plain = f"I suggest {listed([name_of(item) for item in items]).removesuffix('.')}."
    if choosing:
        brief.task = _instruction("explain")
    brief.needed = tuple(map(name_of, items))
    if question := outcome.question:
        _ask(brief, act, question, schema)
    elif act == "relax":
        brief.task += f" {_instruction(act)}"


def _ask(brief: Brief, act: str, question: Question, schema: Schema) -> None:
    noun, timeline = schema.noun, schema.timeline
    about = question["about"].replace("_", " ")
    about = "decade" if timeline and timeline.name == question["about"] else about
    options = listed(question["options"], "or") if act != "ask_reaction" else ""
    brief.question = {
        "ask_attribute": f"Any preference for {about}, such as {options}?",
        "ask_narrower": f"To narrow it down, do you lean towards {options}?",
        "ask_example": f"Do you have a favourite {noun} that I could go by?",
        "ask_reaction": "If none of these is right, which comes closest?",
    }[act]
    # Asked in English for an example, a small model asks about the items just shown.
    if act != "ask_example" or brief.language:
        brief.task += f" {_instruction(act, about=about, options=options, noun=noun)}"
        brief.topics = tuple(question["options"]) if options else ("closest",)


def _answer(outcome: Outcome, brief: Brief) -> None:
    schema, found, request = outcome.catalog.schema, outcome.findings, outcome.reading.request
    brief.task = _instruction("answer")
    if request.intent == "count":
        labels = [condition.label for condition in outcome.met]
        which = f" that match {in_quotes(labels)}" if labels else ""
        brief.facts = [f"Number of {schema.noun}s in the catalog{which}: {found['matched']}"]
        brief.plain = f"{brief.facts[0]}."
        brief.needed = (str(found["matched"]), f"{found['matched']:,}")
    elif request.intent == "why":
        brief.task, brief.plain = "", plain_answer(outcome, request)
    elif request.intent == "values":
        brief.task, brief.plain = "", values_answer(outcome)
    elif found["items"] and not found["facts"]:
        _about_items(outcome, brief)
    elif found["facts"]:
        rows = [_row(row, brief, found["items"]) for row in found["facts"][:MOST_FACTS]]
        brief.facts = [f"Result: {row}" for row in rows]
        brief.plain = with_names(f"I found: {'. '.join(rows)}.", brief)
    else:
        brief.task = ""
        brief.notices = brief.notices or ["I found nothing on that in the catalog."]


def _row(row: Record, brief: Brief, items: list[Record]) -> str:
    cells = []
    for name, value in row.items():
        if name == "title" and any(item["title"] == value for item in items):
            label = f"[{len(brief.items) + 1}]"
            brief.items[label] = row
            cells.insert(0, label)
        elif name != "title" and (
            len(text := ", ".join(map(str, value)) if isinstance(value, list) else str(value)) <= 60
        ):
            cells.append(f"{name.replace('_', ' ')}: {text}")
    return "; ".join(cells)


def _about_items(outcome: Outcome, brief: Brief) -> None:
    schema, items = outcome.catalog.schema, outcome.findings["items"][:MOST_FACTS]
    lines = []
    for number, item in enumerate(items, 1):
        fields = fields_of(item, schema, outcome.reading.request.about)
        brief.items[f"[{number}]"] = item
        brief.facts.append(f"[{number}] {fields}")
        lines.append(f"{name_of(item)}: {fields}.")
    # Small models compare numbers badly.
    for column in (column for column in schema.columns if column.is_ordered and len(items) > 1):
        values = {label: item.get(column.name) for label, item in brief.items.items()}
        if None not in values.values() and len(set(values.values())) == len(values):
            word = "Earliest" if column is schema.timeline else f"Lowest {column.name}"
            brief.facts.append(
                f"{word}: {min(values, key=lambda label: cast(float, values[label]))}"
            )
    # Else a small model takes the noun from an example.
    brief.task += f" They are facts of {schema.noun}s."
    if any(column.kind == "text" and not column.role for column in schema.columns):
        brief.task += " If they do not say, point to the description."
    brief.plain = " ".join(lines)


def with_names(text: str, brief: Brief) -> str:
    return LABEL.sub(
        lambda label: name_of(brief.items[label[0]]) if label[0] in brief.items else label[0], text
    )
