"""Worked examples with placeholders, found by the form of a request and filled from the catalog."""

import json
import re
import threading
import uuid
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from pydantic import BaseModel, ConfigDict

from ... import prompts
from ...catalog import Catalog, spoken_title
from ...catalog.settings import read_lines
from ...catalog.values import carries_meaning
from ...catalog.words import stems_of
from .form import Form

NEAREST = 3
SHORTLIST = 60
PLACEHOLDER = re.compile(r"(?<![A-Z])(?:(?:ITEM|TYPE|MAKER)[23]?|NOUN|NUMBER)(?![A-Z])")
_SLOT_WEIGHTS = {"ITEM": 0.15, "TYPE|MAKER": 0.04, r"(?<![A-Z\d])\d+": 0.1}


class Demonstration(BaseModel):
    """`after` is the search that a follow-up builds on. A `fixed` one is in every prompt."""

    model_config = ConfigDict(extra="forbid")

    message: str
    after: str = ""
    form: Form
    fixed: bool = False

    def filled(self, words: dict[str, str]) -> "Demonstration":
        def fill(match: re.Match[str]) -> str:
            return json.dumps(words[match[0]])[1:-1]

        return self.model_validate_json(PLACEHOLDER.sub(fill, self.model_dump_json()))

    def as_turns(self, words: dict[str, str]) -> list[BaseMessage]:
        """Small models follow turns of a chat far more closely than examples in a text."""
        shown = self.filled(words)
        return [shopper_turn(shown.message, shown.after), AIMessage(shown.form.compact())]


def shopper_turn(message: str, search: str) -> HumanMessage:
    return HumanMessage(f"(Current search: {search})\n{message}" if search else message)


def read_demonstrations(path: str | Path | None = None) -> list[Demonstration]:
    """Those of a JSON Lines file, or the shipped ones."""
    if path:
        return read_lines(Path(path), Demonstration)
    return [Demonstration.model_validate(shown) for shown in prompts.records("demonstrations")]


def stand_ins(catalog: Catalog, skip: int = 0) -> dict[str, str]:
    """A word of this catalog for each placeholder that it has one for."""
    schema = catalog.schema
    words = {"NOUN": schema.noun}
    numbers = [
        column.name for column in schema.columns if column.kind == "number" and not column.role
    ]
    if numbers:
        words["NUMBER"] = numbers[0]
    titles = catalog.database.tuples(
        "SELECT title FROM stored.items JOIN stored.names USING (_row) WHERE rank = 0 "
        "GROUP BY title ORDER BY length(title) > 40, max(known) DESC, title LIMIT 300"
    )
    values = [value for value in catalog.values.all[:2000] if not value.text.isdigit()]
    choices = {
        "ITEM": [spoken_title(title) for (title,) in titles],
        "TYPE": [value.text for value in values if carries_meaning(value, schema)],
        "MAKER": [value.text for value in values if not carries_meaning(value, schema)],
    }
    for name, texts in choices.items():
        # Only plain, short words: catalog text in a prompt must not read as an instruction.
        plain = [text for text in dict.fromkeys(texts) if re.fullmatch(r"(\w+ ?){1,3}", text[:40])]
        if not plain and name != "MAKER":
            plain = [f"{name.title()} {letter}" for letter in "ABC"]
        # The very commonest are what shoppers ask for, and would hide a copied example.
        start = min(len(plain) // 2, 20) + skip
        for place, suffix in enumerate(
            ("", "2", "3")[: len(plain) or 0] if name == "MAKER" else ("", "2", "3")
        ):
            words[name + suffix] = plain[(start + place) % len(plain)]
    return words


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
        self._catalog = catalog
        self.words = stand_ins(catalog)
        self.usable = [shown for shown in demonstrations if self._fits(shown)]
        self._varying = [shown for shown in self.usable if not shown.fixed]
        self._shapes = [_Shape.of(shown.message) for shown in self._varying]
        self._collection: Any = None
        self._lock = threading.Lock()

    @property
    def fixed(self) -> list[BaseMessage]:
        return [turn for one in self.usable if one.fixed for turn in one.as_turns(self.words)]

    @cached_property
    def _varying_turns(self) -> list[list[BaseMessage]]:
        return [one.as_turns(self.words) for one in self._varying]

    def nearest(self, message: str, following: bool) -> list[BaseMessage]:
        """The nearest comes last. Follow-ups are offered only where there is a search to follow."""
        if not self._varying:
            return []
        found = self._indexed().query(
            query_embeddings=self._encode([message]),
            n_results=SHORTLIST,
            where=None if following else {"follows": False},
            include=["distances"],
        )
        places = zip(map(int, found["ids"][0]), found["distances"][0], strict=True)
        shape = _Shape.of(message)
        ranked = sorted(places, key=lambda hit: hit[1] + shape.unlikeness(self._shapes[hit[0]]))
        nearest = ranked[NEAREST - 1 :: -1]
        return [turn for place, _ in nearest for turn in self._varying_turns[place]]

    def _fits(self, shown: Demonstration) -> bool:
        schema = self._catalog.schema
        form = shown.form
        text = " ".join([*form.limits, *form.terms, *form.terms.values(), form.sort, shown.after])
        text = re.sub("older|newer", "year", re.sub("cheaper|pricier", "price", text))
        lacking = [("price", schema.with_role("price")), ("year", schema.timeline)]
        for name, column in lacking:
            if (name in text and not column) or (
                name in shown.form.sql and name not in schema.by_name
            ):
                return False
        return set(PLACEHOLDER.findall(shown.model_dump_json())) <= self.words.keys()

    def _encode(self, messages: Sequence[str]) -> Any:
        # To the encoder a placeholder is a word like any other, and would outweigh the rest.
        return self._catalog.encoder.encode([PLACEHOLDER.sub("_", text) for text in messages])

    def _indexed(self) -> Any:
        with self._lock:
            if self._collection is None:
                import chromadb
                from chromadb.config import Settings

                # In memory, since Chroma's files cannot be shared between processes.
                client = chromadb.EphemeralClient(Settings(anonymized_telemetry=False))
                collection = client.create_collection(
                    uuid.uuid4().hex,
                    embedding_function=None,
                    configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
                )
                collection.add(
                    ids=[str(place) for place in range(len(self._varying))],
                    embeddings=self._encode([shown.message for shown in self._varying]),
                    metadatas=[{"follows": bool(shown.after)} for shown in self._varying],
                )
                self._collection = collection
            return self._collection
