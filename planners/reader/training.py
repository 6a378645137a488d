"""Trains a reader: the shipped one from the corpus, or an owner's from their corrected examples."""

import random
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...llm.tuning import Pack
from .corpus import Invented
from .examples import Example, Replay
from .inventing import built, tools_of
from .trained import CUE
from .varying import Varier

PACKED = 6
CROWDED_SHARE = 0.35
VALIDATION_EVERY = 12

Progress = Callable[[str], None]


class Played(NamedTuple):
    """A catalog's examples, with the catalog as it was written and among many other values."""

    plain: list[Example]
    crowded: list[Example]
    unusable: list[str]


def is_for_validation(invented: Invented) -> bool:
    return zlib.crc32(invented.name.encode()) % VALIDATION_EVERY == 0


def played(invented: Invented, corpus: Sequence[Invented], seed: int) -> Played:
    draw, found = random.Random(f"{seed} {invented.name}"), Played([], [], [])
    others = [own for own in corpus if own is not invented and not is_for_validation(own)]
    for crowded in (False, True):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            replay = Replay(built(invented, others, crowded, Path(folder), draw), tools_of(invented), draw)
            for own in (own for talk in invented.conversations for own in replay.examples(talk)):
                if isinstance(own, Example):
                    (found.crowded if crowded else found.plain).append(own)
                elif not crowded:
                    found.unusable.append(own)
    return found


def varied_packs(
    catalogs: Sequence[Played], corpus: Sequence[Invented], passes: int, seed: int
) -> list[Pack]:
    """Each pass has every message once, varied anew."""
    draw, learnt = random.Random(seed), [own for own in corpus if not is_for_validation(own)]
    names = {v for o in learnt for c in o.columns if c.kind in ("maker", "people") for v in c.values}
    varier = Varier(draw, [item.title for own in learnt for item in own.items], sorted(names))
    packs = []
    for _ in range(passes):
        one_pass = []
        for own in catalogs:
            examples = own.crowded if draw.random() < CROWDED_SHARE else own.plain
            one_pass += map(varier.pack, _groups(draw.sample(examples, len(examples))))
        packs += draw.sample(one_pass, len(one_pass))
    return packs


def plain_packs(examples: Sequence[Example]) -> Iterator[Pack]:
    """The examples are of one catalog."""
    for group in _groups(examples):
        turns = [(view.turn() + CUE, "\n".join(commands)) for view, commands in group]
        yield Pack(group[0].view.header(), turns)


def _groups(examples: Sequence[Example]) -> Iterator[list[Example]]:
    count = -(-len(examples) // PACKED)
    return (list(examples[start::count]) for start in range(count))
