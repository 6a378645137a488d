"""Search by words and by meaning, with a reranker for the best."""

import logging
import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..catalog import Catalog, Floats, Record, Rows, spoken_title
from ..catalog.prose import passages_in
from ..catalog.terms import terms_of
from ..errors import ModelError
from ..llm.encoder import ENGLISH_MODEL, MULTILINGUAL_MODEL
from ..llm.pairs import PairModel, entailment, reranker
from .keywords import WORD_VECTORS, WORDS_WITH_VECTORS, Keywords, searched_columns
from .scoring import best, load_array

# Weights are on the scale of a cosine.
WORDS_WEIGHT = 1.0
RERANKER_WEIGHT = 0.06
# Where titles are names and there is no prose, "funny" means no film called Funny Games.
WORDS_AMONG_NAMES = 0.2
SENTENCE_WEIGHT = 2.0
LITERAL = 0.5
CLOSE_VALUES = 3
RELATED = 0.3
MOST_RERANKED = 40
FEWEST_RERANKED = 10
RERANKED_CHARACTERS = 4000
LONGEST_PAIR = 80
# A share of the words and a cosine that together make a match close.
CLOSE = ((0.55, 0.0), (0.2, 0.5), (0.0, 0.7))
KINDS_COMPARED = 96
IS_A_KIND = 0.3
# Asked for kinds of "cropped" or "hood", the entailment model accepts trousers and jackets.
_SUBSTANCES = ("a food ingredient", "a meat", "a raw material", "an animal fibre", "a chemical")
_OTHERS = (
    "a style",
    "a shape",
    "a feature",
    "a feel",
    "a pattern",
    "a device",
    "a garment",
    "a way of cooking",
)
_BLOCK = 8192
_LOG = logging.getLogger("rechain")


class Matches(NamedTuple):
    scores: Floats
    is_close: bool
    """Whether any row has most of the words, or much the same meaning."""


class TextSearch:
    def __init__(self, catalog: Catalog, vectors: np.ndarray) -> None:
        self._catalog, self._vectors, self._lock = catalog, vectors, threading.Lock()
        self._keywords: Keywords | None = None
        self._usable: dict[PairModel, bool] = {}
        self._word_vectors: np.ndarray | None = None
        if (catalog.data / f"{WORD_VECTORS}.npy").exists():
            # A later build removes the files, so they cannot wait for the first search.
            self._keywords = Keywords.load(catalog.data)
            self._word_vectors = load_array(catalog.data, WORD_VECTORS)
        self.kinds_of = lru_cache(maxsize=1024)(self._kinds_of)
        """The catalog's words for kinds of a thing, such as "chicken" and "bacon" for "meat"."""

    @property
    def keywords(self) -> Keywords:
        """A catalog that was built without the index has it made in memory."""
        with self._lock:
            if self._keywords is None:
                catalog, rows = self._catalog, np.arange(len(self._vectors))
                names = ("_status", "title", *searched_columns(catalog.schema))
                cells = {name: catalog.cells(name, rows) for name in names}
                self._keywords = Keywords.of(catalog.schema, cells)
            return self._keywords

    def matches(self, description: str, rows: Rows, wording: str = "") -> Matches:
        """`wording` is the shopper's whole sentence, which tells more than its summary."""
        catalog, schema = self._catalog, self._catalog.schema
        query = self.keywords.mended(
            catalog.synonyms.applied(description), catalog.encoder.has_word
        )
        sentence = catalog.synonyms.applied(wording) or query
        meanings, shares = self._meanings(query, sentence, rows), self.keywords.shares(query)
        is_worded = schema.descriptive_titles or schema.has_prose
        # A need is put in words that no listing has together, and a product in words that one has.
        literal = min(float(shares.max()), 1.0) ** (4 if wording else 2)
        scores = meanings.copy()
        scores += (WORDS_WEIGHT if is_worded else WORDS_AMONG_NAMES) * literal * shares[rows]
        is_english = catalog.manifest.text_model == ENGLISH_MODEL
        if is_worded and is_english and len(rows) > 1 and self._has(reranker()):
            places = best(scores, MOST_RERANKED)
            logits = self._reranked(query if literal > LITERAL else sentence, rows[places])
            gain = RERANKER_WEIGHT * max(literal, 0.25)
            scores[places[: len(logits)]] += gain * (logits - logits.min())
        share, cosine = shares[rows].max(initial=0), meanings.max(initial=0)
        return Matches(scores, any(share >= own[0] and cosine >= own[1] for own in CLOSE))

    def _meanings(self, query: str, sentence: str, rows: Rows) -> Floats:
        """The cosine with each row's text, and a bonus for a close value.

        A short text is mostly its title, and a title such as "Scared Stiff" says less about an
        item than the value Horror does.
        """
        import torch

        catalog = self._catalog
        vectors = catalog.encoder.encode(list(dict.fromkeys([query, sentence])))
        wanted = vectors[0] + SENTENCE_WEIGHT * vectors[-1]
        wanted /= np.linalg.norm(wanted)
        # The vectors are stored in half precision, which only torch multiplies quickly.
        table, half = torch.from_numpy(self._vectors), torch.from_numpy(wanted).half()
        if len(rows) * 6 < len(table):
            blocks = torch.from_numpy(rows).split(_BLOCK)
            cosines = torch.cat([table[block] @ half for block in blocks]).float().numpy()
        else:
            cosines = (table @ half).float().numpy()[rows]
        bonus = np.zeros(len(table), np.float32)
        for value, cosine in reversed(catalog.values.closest(wanted, CLOSE_VALUES)):
            if cosine > RELATED:
                holders = catalog.matching(catalog.values.clauses([value])[0].sql(catalog.schema))
                bonus[holders] = cosine - RELATED
        return cosines + bonus[rows]

    def _reranked(self, query: str, rows: Rows) -> Floats:
        """The logits of as many of the first rows as there is time for."""
        terms, texts, room = set(terms_of(query)), [], RERANKED_CHARACTERS
        for record in self._catalog.fetch(rows):
            texts.append(self._summary(record, terms))
            room -= len(query) + len(texts[-1])
            if room < 0 and len(texts) >= FEWEST_RERANKED:
                break
        return reranker().logits([query] * len(texts), texts, LONGEST_PAIR)[:, 0]

    def _has(self, model: PairModel) -> bool:
        """A host that cannot download a model must still be able to search."""
        if model not in self._usable:
            try:
                self._usable[model] = bool(model.load())
            except ModelError as error:
                _LOG.warning("Search goes on without a model. %s", error)
                self._usable[model] = False
        return self._usable[model]

    def _summary(self, record: Record, terms: set[str]) -> str:
        """The title, the kind and maker, and the values and passage that share most terms."""
        schema, parts, passages = self._catalog.schema, [spoken_title(record["title"])], []
        for name in filter(record.__contains__, searched_columns(schema)):
            column, cell = schema.by_name[name], record[name]
            if column.kind == "text":
                passages += [own for paragraph in passages_in(cell) for own in paragraph]
                continue
            values = cell if isinstance(cell, list) else [cell]
            is_telling = column is schema.kind_column or column.role == "maker"
            parts += [v for v in values if is_telling or terms.intersection(terms_of(v))][:4]
        closest = max(passages, key=lambda own: len(terms.intersection(terms_of(own))), default="")
        return ". ".join(filter(None, [*parts, closest[:160]]))

    def _is_a_substance(self, thing: str) -> bool:
        encode = self._catalog.encoder.encode
        cosines = encode([*_SUBSTANCES, *_OTHERS]) @ encode([thing, f"{thing}s"]).T
        return bool((cosines.argmax(axis=0) < len(_SUBSTANCES)).any())

    def _kinds_of(self, thing: str) -> tuple[str, ...]:
        if not self._is_a_substance(thing):
            return ()
        catalog, words = self._catalog, self.keywords.words[:WORDS_WITH_VECTORS]
        if self._word_vectors is None:
            self._word_vectors = catalog.encoder.encode(words)
        cosines = self._word_vectors.astype(np.float32) @ catalog.encoder.encode([thing])[0]
        own = set(terms_of(thing))
        # A part of the phrase is no kind of it: "red meat" leaves other meat in.
        near = [words[p] for p in best(cosines, KINDS_COMPARED) if cosines[p] > RELATED]
        near = [word for word in near if own.isdisjoint(terms_of(word))]
        judge = entailment(catalog.manifest.text_model != MULTILINGUAL_MODEL)
        if not (near and self._has(judge)):
            return ()
        premises = [f"It is made of {word}." for word in near]
        chances = judge.chances(premises, f"It is made of some kind of {thing}.")
        return tuple(word for word, chance in zip(near, chances, strict=True) if chance > IS_A_KIND)
