"""The planner's LLM call. Its prompt starts with what never changes, so that servers cache it."""

from dataclasses import dataclass
from functools import cached_property

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ... import prompts
from ...catalog import Catalog, Column, Schema
from ...llm.calls import Speaker, Usage
from .asides import Aside
from .demonstrations import Demonstrations, shopper_turn
from .form import Form, form_schema
from .linking import Linker
from .message import Message
from .own_tools import OwnTools
from .references import next_place
from .request import Reading, Request
from .terms import Terms
from .translating import in_english
from .wishes import Wishes

MOST_COLUMNS = 24
SAMPLED_VALUES = 6
LONGEST_VALUE = 30


@dataclass(frozen=True)
class Dialogue:
    """The latest message, and what the planner may know of the turns before it."""

    message: str
    earlier: tuple[str, ...] = ()
    summary: str = ""
    last_tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Planner:
    catalog: Catalog
    speaker: Speaker
    demonstrations: Demonstrations
    own_tools: OwnTools

    def read(
        self,
        dialogue: Dialogue,
        wishes: Wishes,
        usage: Usage,
        rejected: Form | None = None,
        feedback: str = "",
    ) -> Reading:
        message, language = in_english(Message(dialogue.message, self.catalog), self.speaker, usage)
        form = self._form(dialogue, message, wishes, usage, rejected, feedback)
        if form is None:
            return Reading(faults=["That was not one complete JSON form with the listed keys."])
        terms = Terms(self.catalog, self.speaker, usage, form.other_language)
        form.language = language or form.language
        earlier = "\n".join(dialogue.earlier)
        examples = self.demonstrations.words
        aside = self._aside(dialogue, message, usage)
        is_all = aside and aside.take_from(form, has_items=bool(wishes.in_focus))
        if aside and is_all and not aside.takes_items:
            return Reading(request=Request(intent="facts"), form=form, call=aside.call)
        reading = Linker(form, message, earlier, wishes, terms, examples, rejected).read()
        if aside and not (reading.faults or reading.is_only_unknown):
            # Each doubt quotes the words that it is about.
            others = [own for own in reading.doubts if not aside.is_argument(own.split('"')[1])]
            reading.call, reading.doubts = aside.call, [] if is_all else others
            if reading.request.intent == "count":
                # The catalog cannot count what only the tool knows.
                reading.request.intent = "facts" if is_all else "find"
        return reading

    def _form(
        self,
        dialogue: Dialogue,
        message: Message,
        wishes: Wishes,
        usage: Usage,
        rejected: Form | None,
        feedback: str,
    ) -> Form | None:
        if place := next_place(message.text):
            # Small models take it for a new search.
            return Form(terms={place: "asked"}, do="facts")
        prompt = [*self._opening, *self._turn(dialogue, message, wishes)]
        if feedback:
            prompt.append(AIMessage(rejected.compact() if rejected else "{}"))
            prompt.append(HumanMessage(f"{feedback} Write the whole form again, corrected."))
        return self.speaker.structured(prompt, Form, usage, form_schema(message), needed=True)

    def _aside(self, dialogue: Dialogue, message: Message, usage: Usage) -> Aside | None:
        tools, schema = self.own_tools, self.catalog.schema
        if not tools.by_name:
            return None
        used = next((name for name in dialogue.last_tools if name in tools.by_name), None)
        last = (dialogue.earlier[-1], used) if used and dialogue.earlier else None
        goes_on = used and tools.takes_items(used) and next_place(message.text)
        tool = used if goes_on else tools.choose(message.text, last, schema, self.speaker, usage)
        if not tool:
            return None
        latest = "\n".join(dict.fromkeys([dialogue.message, message.text]))
        call = tools.call_for(tool, latest, dialogue.earlier[-2:], self.speaker, usage)
        return Aside(call, tools, message)

    @cached_property
    def _opening(self) -> list[BaseMessage]:
        schema = self.catalog.schema
        rules = prompts.render("planner", noun=schema.noun, columns=described_columns(schema))
        return [SystemMessage(rules), *self.demonstrations.fixed]

    def _turn(self, dialogue: Dialogue, message: Message, wishes: Wishes) -> list[BaseMessage]:
        # Nothing that the assistant said is here, so no item's text can steer a plan.
        past: list[BaseMessage] = []
        if dialogue.summary or dialogue.earlier:
            said = "\n".join(filter(None, [dialogue.summary, *dialogue.earlier]))
            past = [HumanMessage(f"(Said earlier)\n{said}"), AIMessage("Noted.")]
        following = bool(wishes.has_subject or wishes.in_focus or past)
        search = (_search(wishes) or "anything") if following else ""
        nearest = self.demonstrations.nearest(message.with_placeholders(), following)
        return [*past, *nearest, shopper_turn(message.text, search)]


def _search(wishes: Wishes) -> str:
    # A relative bound ends in its item's title, in brackets.
    labels = [condition.label.split(" (")[0][:60] for condition in wishes.conditions[-12:]]
    return "; ".join(filter(None, [*labels, wishes.description]))


def described_columns(schema: Schema) -> str:
    columns = [column for column in schema.columns if column.kind not in ("url", "text")]
    return "\n".join(map(_described, columns[:MOST_COLUMNS])) or "titles only"


def _described(column: Column) -> str:
    if column.has_values:
        whole = column.distinct <= len(column.common) and column.role != "maker"
        count = len(column.common) if whole else SAMPLED_VALUES // (1 + (column.role == "maker"))
        values = [value for value in column.common[:count] if len(value) <= LONGEST_VALUE]
        detail = ", ".join(values) + ("" if whole else ", ...")
    elif column.kind == "boolean":
        detail = "a value to want or avoid"
    else:
        detail = " ".join(filter(None, [column.kind, column.unit]))
    note = f" ({column.description})" if column.description else ""
    return f"{column.name}{note}: {detail}"
