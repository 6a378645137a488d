"""Worked examples with placeholders, found by the form of a request and filled from the catalog."""

import atexit
import logging
import re
import shutil
import tempfile
import threading
import uuid
import weakref
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from ... import prompts
from ...catalog import Catalog, Column, spoken_title
from ...catalog.settings import read_lines
from ...catalog.values import Value, carries_meaning
from ...catalog.words import spans_of, stems_of, without_overlaps
from ..migration import upgraded_demonstration
from ..task.commands import parse
from ..task.syntax import QUOTED, RefusedError, quoted
from ..task.view import Listed, View, shown_columns

NEAREST = 3
SHORTLIST = 60
_VALUES = r"(?:TYPE|MAKER|VALUE|OPTION)[23]?"
PLACEHOLDER = re.compile(
    rf"(?<![A-Z_])(?:{_VALUES}(?:_COLUMN)?|ITEM[23]?|NOUN|NUMBER|PRICE|YEAR|FLAG)(?![A-Z_])"
)
_SLOT_WEIGHTS = {"ITEM": 0.1, f"{_VALUES}|FLAG": 0.04, r"(?<![A-Z\d])\d+": 0.1}


class StandIn(NamedTuple):
    """What a placeholder becomes in a message, and in a command."""

    said: str
    written: str
    near: Value | None = None
    """The value that a view would point out."""


class Demonstration(BaseModel):
    """`after` is the search that a follow-up builds on, and `asked` the assistant's question.

    A `fixed` one is in every prompt.
    """

    model_config = ConfigDict(extra="forbid")

    version: Literal[2] = 2
    message: str
    after: list[str] = []
    last: str = ""
    asked: str = ""
    commands: list[str]
    fixed: bool = False

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, given: Any) -> Any:
        return upgraded_demonstration(given)

    @field_validator("commands")
    @classmethod
    def _parses(cls, commands: list[str]) -> list[str]:
        anything = StandIn("x", 'x = "x"')
        try:
            parse(_filled("\n".join(commands), dict.fromkeys(_value_placeholders(), anything)))
        except RefusedError as refusal:
            raise ValueError(str(refusal)) from refusal
        return commands

    def filled(self, words: dict[str, StandIn]) -> "Demonstration":
        changes = {
            "message": PLACEHOLDER.sub(lambda found: words[found[0]].said, self.message),
            "after": [_filled(own, words) for own in self.after],
            "last": _filled(self.last, words),
            "asked": _filled(self.asked, words),
            "commands": [_filled(own, words) for own in self.commands],
        }
        return self.model_copy(update=changes)

    def as_turns(self, words: dict[str, StandIn]) -> list[BaseMessage]:
        """Small models follow turns of a chat far more closely than examples in a text."""
        shown = self.filled(words)
        commands = "\n".join(shown.commands)
        titles = [words[f"ITEM{own}"].said for own in ("", "2", "3")]
        # If only the examples that point at it had a screen, a screen would call for pointing.
        points = shown.after or re.search(r"#\d|\ball\b", f"{commands} {shown.last}")
        screen = [Listed(f"#{n}", "", title) for n, title in enumerate(titles, 1) if points]
        view = View(
            shown.message,
            date.min,
            near=tuple(filter(None, (words[n].near for n in PLACEHOLDER.findall(self.message)))),
            screen=tuple(screen),
            search=tuple(shown.after),
            last=shown.last,
            asked=shown.asked,
        )
        return [HumanMessage(view.turn().strip()), AIMessage(commands)]


def _value_placeholders() -> list[str]:
    return [f"{name}{n}" for name in ("TYPE", "MAKER", "VALUE", "OPTION") for n in ("", 2, 3)]


def _filled(commands: str, words: dict[str, StandIn]) -> str:
    """Between quotes a placeholder stands for its words, and elsewhere for a test or a column."""

    def fill(found: re.Match[str]) -> str:
        if not found[0].startswith('"'):
            return words[found[0]].written if found[0] in words else found[0]
        return PLACEHOLDER.sub(
            lambda own: quoted(words[own[0]].said)[1:-1] if own[0] in words else own[0], found[0]
        )

    return re.sub(f"{QUOTED}|{PLACEHOLDER.pattern}", fill, commands)


def read_demonstrations(path: str | Path | None = None) -> list[Demonstration]:
    """Those of a JSON Lines file, or the shipped ones."""
    if path:
        return read_lines(Path(path), Demonstration)
    return [Demonstration.model_validate(shown) for shown in prompts.records("demonstrations")]


def stand_ins(catalog: Catalog, skip: int = 0) -> dict[str, StandIn]:
    """Something of this catalog for each placeholder that it has one for."""
    schema = catalog.schema
    words = {"NOUN": StandIn(schema.noun, schema.noun)}
    columns = {
        "NUMBER": next((c for c in schema.columns if c.kind == "number" and not c.role), None),
        "FLAG": next((c for c in schema.columns if c.kind == "boolean"), None),
        "PRICE": schema.with_role("price"),
        "YEAR": schema.timeline,
    }
    words |= {n: StandIn(c.name.replace("_", " "), c.name) for n, c in columns.items() if c}
    titles = catalog.database.tuples(
        "SELECT title FROM stored.items JOIN stored.names USING (_row) WHERE rank = 0 "
        "GROUP BY title ORDER BY length(title) > 40, max(known) DESC, title LIMIT 300"
    )
    names = _three([spoken_title(title) for (title,) in titles], skip) or _three(["A", "B", "C"], 0)
    words |= {f"ITEM{suffix}": StandIn(name, quoted(name)) for suffix, name in names.items()}
    for name, column in _value_columns(catalog).items():
        texts = catalog.values.commonest(column.name, 100) if column else []
        for suffix, text in _three(texts, skip).items():
            value = Value(column.name if column else "", text, 0)
            words[name + suffix] = StandIn(text.lower(), f"{value.column} = {quoted(text)}", value)
        if column and name in words:
            words[f"{name}_COLUMN"] = StandIn(column.name.replace("_", " "), column.name)
    return words


def _value_columns(catalog: Catalog) -> dict[str, Column | None]:
    schema = catalog.schema
    few = [own.column for own in shown_columns(catalog) if own.whole and own.values]
    others = (c for c in few if c is not schema.kind_column and not c.per_variant)
    return {
        "TYPE": schema.kind_column,
        "MAKER": schema.with_role("maker"),
        "VALUE": next(others, None),
        "OPTION": next((c for c in schema.columns if c.per_variant and c.has_values), None),
    }


def _three(texts: list[str], skip: int) -> dict[str, str]:
    # Only plain, short words: catalog text in a prompt must not read as an instruction.
    plain = [text for text in dict.fromkeys(texts) if re.fullmatch(r"(\w+ ?){1,3}", text[:40])]
    # The very commonest are what shoppers ask for, and would hide a copied example.
    start, suffixes = min(len(plain) // 2, 20) + skip, ("", "2", "3") if plain else ()
    return {suffix: plain[(start + n) % len(plain)] for n, suffix in enumerate(suffixes)}


def with_placeholders(view: View, catalog: Catalog) -> str:
    """The message's form without its subject, as demonstrations are written."""
    text, schema = view.message, catalog.schema

    def name(value: Value) -> str:
        if schema.by_name[value.column].kind == "boolean":
            return "FLAG"
        return "TYPE" if carries_meaning(value, schema) else "MAKER"

    found = {span: name(values[0]) for span, values in catalog.values.mentions(text)}
    titles = [stems_of(own.title) for own in view.named]
    for span in spans_of(text, 6):
        stems = stems_of(" ".join(span.words))
        if any(stems == title[-len(stems) :] == title[title[0] == "the" :] for title in titles):
            found.setdefault(span, "ITEM")
    for span in reversed(without_overlaps(sorted(found, key=lambda span: -len(span.words)))):
        text = text[: span.start] + found[span] + text[span.end :]
    return re.sub(rf"(?i)\b{re.escape(schema.noun)}(?=s?\b)", "NOUN", text)


class _Shape(NamedTuple):
    """Sentence vectors follow the topic. A request's form is also in its slots and small words."""

    slots: list[int]
    words: set[str]

    @classmethod
    def of(cls, text: str) -> "_Shape":
        slots = [min(len(re.findall(pattern, text)), 2) for pattern in _SLOT_WEIGHTS]
        return cls(slots, set(stems_of(PLACEHOLDER.sub(" ", text))))

    def unlikeness(self, other: "_Shape") -> float:
        shared = len(self.words & other.words) / max(len(self.words) * len(other.words), 1) ** 0.5
        slots = zip(_SLOT_WEIGHTS.values(), self.slots, other.slots, strict=True)
        gaps = (weight * (abs(a - b) + (bool(a) != bool(b))) for weight, a, b in slots)
        return sum(gaps) - 0.5 * shared


class Demonstrations:
    def __init__(self, catalog: Catalog, demonstrations: Iterable[Demonstration]) -> None:
        self._catalog, self._given = catalog, list(demonstrations)
        self._collection: Any = None
        self._lock = threading.Lock()

    @cached_property
    def words(self) -> dict[str, StandIn]:
        return stand_ins(self._catalog)

    @cached_property
    def usable(self) -> list[Demonstration]:
        """Those that the catalog has every placeholder for."""
        needs = (set(PLACEHOLDER.findall(own.model_dump_json())) for own in self._given)
        return [own for own, n in zip(self._given, needs, strict=True) if n <= self.words.keys()]

    @cached_property
    def fixed(self) -> list[BaseMessage]:
        return [turn for one in self.usable if one.fixed for turn in one.as_turns(self.words)]

    @cached_property
    def _varying(self) -> list[tuple[Demonstration, _Shape]]:
        return [(one, _Shape.of(one.message)) for one in self.usable if not one.fixed]

    def nearest(self, view: View) -> list[BaseMessage]:
        """The nearest comes last. Follow-ups are offered only where there is a search to follow."""
        if not self._varying or self._indexed() is None:
            return []
        message = with_placeholders(view, self._catalog)
        found = self._indexed().query(
            query_embeddings=self._encode([message]),
            n_results=SHORTLIST,
            where=None if view.search or view.screen else {"follows": False},
            include=["distances"],
        )
        shape, hits = _Shape.of(message), zip(found["ids"][0], found["distances"][0], strict=True)
        ranked = sorted((d + shape.unlikeness(self._varying[int(n)][1]), int(n)) for n, d in hits)
        nearest = (self._varying[place][0] for _, place in ranked[NEAREST - 1 :: -1])
        return [turn for one in nearest for turn in one.as_turns(self.words)]

    def _encode(self, messages: Sequence[str]) -> Any:
        # To the encoder a placeholder is a word like any other, and would outweigh the rest.
        return self._catalog.encoder.encode([PLACEHOLDER.sub("_", text) for text in messages])

    def _indexed(self) -> Any:
        with self._lock:
            if self._collection is None and _chroma():
                collection = _chroma().create_collection(
                    uuid.uuid4().hex,
                    embedding_function=None,
                    configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
                )
                shown = [one for one, _ in self._varying]
                collection.add(
                    ids=[str(place) for place in range(len(shown))],
                    embeddings=self._encode([one.message for one in shown]),
                    metadatas=[{"follows": bool(one.after or one.last)} for one in shown],
                )
                self._collection = collection
                # A server makes new ones for each catalog that it takes up.
                weakref.finalize(self, _chroma().delete_collection, collection.name).atexit = False
            return self._collection


@cache
def _chroma() -> Any:
    """In a folder of its own. A process has one in-memory client, which its host may want."""
    try:
        import chromadb
        from chromadb.config import Settings

        folder = tempfile.mkdtemp(prefix="rechain-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
    except (RuntimeError, OSError) as error:
        cause = "it needs SQLite 3.35 or later" if "sqlite" in str(error) else error
        logging.getLogger("rechain").warning(
            "Chroma cannot start (%s), so the LLM gets only the fixed demonstrations.", cause
        )
        return None
