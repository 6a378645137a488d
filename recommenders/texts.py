"""The text that stands for each item, and its vector."""

import hashlib
from collections.abc import Callable

import numpy as np

from ..catalog import spoken_title
from ..catalog.reading import Items
from ..catalog.words import words_of
from ..llm.encoder import ENGLISH_MODEL, MULTILINGUAL_MODEL

Encode = Callable[[list[str]], np.ndarray]

MOST_LABELS = 10
LONGEST_PROSE = 400
_BATCH = 2048
_ENGLISH = frozenset("the and of with for to in is your".split())
_OTHER_LANGUAGES = frozenset(
    "der und mit für das ist les des et pour avec el y con para los di per het een".split()
)


def item_texts(items: Items, labels: list[list[tuple[str, str]]]) -> list[str]:
    """Title, leading values and the start of any prose. Prices and stock are left out."""
    columns = items.schema.by_name
    prose = [items.values[name] for name, column in columns.items() if column.kind == "text"]
    texts = []
    for row, (title, own) in enumerate(zip(items.values["title"], labels, strict=True)):
        # Long lists would crowd the other columns out, so the columns take turns.
        places = {name: 0 for name, _ in own}
        ranked = []
        for name, text in own:
            if not columns[name].per_variant and not text.isdigit():
                places[name] += 1
                ranked.append((places[name], text))
        kept = list(dict.fromkeys(text for _, text in sorted(ranked, key=lambda pair: pair[0])))
        described = " ".join(cells[row] for cells in prose if cells[row])[:LONGEST_PROSE]
        texts.append(f"{spoken_title(title)}. {', '.join(kept[:MOST_LABELS])}. {described}".strip())
    return texts


def text_model_for(texts: list[str]) -> str:
    words = words_of(" ".join(texts[:: len(texts) // 2000 + 1]))
    other_script = sum(not word.isascii() for word in words) > 0.15 * len(words)
    english = sum(word in _ENGLISH for word in words)
    other_words = sum(word in _OTHER_LANGUAGES for word in words) > english + 0.02 * len(words)
    return MULTILINGUAL_MODEL if other_script or other_words else ENGLISH_MODEL


def fingerprints(texts: list[str]) -> np.ndarray:
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, np.uint64)


def encode_texts(
    encode: Encode,
    texts: list[str],
    progress: Callable[[str], None],
    earlier: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """Half-precision vectors. `earlier` fingerprints and vectors spare the unchanged texts."""
    known = {} if earlier is None else {mark: row for row, mark in enumerate(earlier[0].tolist())}
    sources = np.array([known.get(mark, -1) for mark in fingerprints(texts).tolist()], np.int64)
    width = earlier[1].shape[1] if earlier else encode([]).shape[1]
    vectors = np.empty((len(texts), width), np.float16)
    if earlier:
        vectors[sources >= 0] = earlier[1][sources[sources >= 0]]
    # Texts of one length need no padding.
    new = sorted(np.flatnonzero(sources < 0), key=lambda row: len(texts[row]))
    for start in range(0, len(new), _BATCH):
        progress(f"Encoding text: {start:,} of {len(new):,}")
        batch = new[start : start + _BATCH]
        vectors[batch] = encode([texts[row] for row in batch])
    return vectors
