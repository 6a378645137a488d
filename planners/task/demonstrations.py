"""Worked examples with placeholders, found by the form of a request and filled from the catalog."""

import json
import re
import threading
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ... import prompts
from ...catalog import Catalog, spoken_title
from ...catalog.settings import first_problem
from ...catalog.values import carries_meaning
from ...errors import InputError
from .form import Form

NEAREST = 3
PLACEHOLDER = re.compile(r"(?<![A-Z])(?:(?:ITEM|TYPE|MAKER)[23]?|NOUN|NUMBER)(?![A-Z])")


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

    def shown(self) -> str:
        return f"{exchange(self.message, self.after)} {self.form.compact()}"


def exchange(message: str, search: str, hints: str = "") -> str:
    lines = [f"Current search: {search}"] if search else []
    lines.append(f"Shopper: {json.dumps(message, ensure_ascii=False)}")
    lines += [f"In the catalog: {hints}"] if hints else []
    return "\n".join([*lines, "Form:"])


def read_demonstrations(path: str | Path | None = None) -> list[Demonstration]:
    """Those of a JSON Lines file, or the shipped ones."""
    try:
        text = Path(path).read_text("utf-8-sig") if path else prompts.read("demonstrations.jsonl")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the demonstrations in {path} as UTF-8: {error}") from error
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            found += [Demonstration.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {first_problem(error)}") from error
    return found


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


class Demonstrations:
    def __init__(self, catalog: Catalog, demonstrations: Iterable[Demonstration]) -> None:
        self._catalog = catalog
        self._words = stand_ins(catalog)
        self.usable = [shown for shown in demonstrations if self._fits(shown)]
        self._varying = [shown for shown in self.usable if not shown.fixed]
        self._collection: Any = None
        self._lock = threading.Lock()

    @property
    def fixed(self) -> list[Demonstration]:
        return [shown.filled(self._words) for shown in self.usable if shown.fixed]

    def nearest(self, message: str, following: bool) -> list[Demonstration]:
        """The nearest comes last. Follow-ups are offered only where there is a search to follow."""
        if not self._varying:
            return []
        found = self._indexed().query(
            query_embeddings=self._encode([message]),
            n_results=NEAREST,
            where=None if following else {"follows": False},
            include=[],
        )
        return [self._varying[int(place)].filled(self._words) for place in found["ids"][0][::-1]]

    def _fits(self, shown: Demonstration) -> bool:
        schema = self._catalog.schema
        text = " ".join([*shown.form.limits, *shown.form.always, shown.form.sort, shown.after])
        lacking = [("price", schema.with_role("price")), ("year", schema.timeline)]
        for name, column in lacking:
            if (name in text and not column) or (
                name in shown.form.sql and name not in schema.by_name
            ):
                return False
        return set(PLACEHOLDER.findall(shown.model_dump_json())) <= self._words.keys()

    def _encode(self, messages: Sequence[str]) -> Any:
        plain = [PLACEHOLDER.sub(lambda match: match[0].rstrip("23"), text) for text in messages]
        return self._catalog.encoder.encode(
            [text.replace("NOUN", self._words["NOUN"]) for text in plain]
        )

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
