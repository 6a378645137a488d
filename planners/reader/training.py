"""Trains a reader: the shipped one from the corpus, or an owner's from their corrected examples."""

import random
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from ...catalog import Catalog
from ...catalog.settings import read_lines
from ...catalog.words import words_of
from ...errors import InputError
from ...llm.hub import model_folder
from ...llm.tuning import PROGRESS, Pack, Recipe, Tuner
from ..task.own_tools import OwnTools
from .corpus import CORPUS, Invented, Said, Titled, read_corpus
from .examples import Example, Replay
from .inventing import built, tools_of
from .trained import CUE, DESCRIPTION, FREE_WORDS, SHIPPED, Description, read_description
from .varying import Varier

BASE_MODEL = "ibm-granite/granite-4.0-350m"
LANGUAGES = ["German", "Spanish", "French", "Italian", "Portuguese", "Dutch"]
PACKED = 11
CROWDED_SHARE = 0.35
VALIDATION_EVERY = 12
# Beside an owner's examples, so many of the corpus's catalogs keep the rest from being forgotten.
REHEARSED = 16
CONTINUING = Recipe(rate=4e-4)
CORRECTING = Recipe(rate=2e-4, packs_a_step=1)
STARTED = "training.json"

Progress = Callable[[str], None]


class Training(BaseModel):
    """`start` is a reader to continue. With `examples` of a `catalog`, it is the shipped one.

    Catalogs whose names have a word of `focus` are learnt in full, beside a `share` of the others.
    """

    corpus: Path = CORPUS
    base_model: str = BASE_MODEL
    passes: int = 3
    share: float = 1.0
    focus: str = ""
    seed: int = 0
    catalog: Path | None = None
    examples: Path | None = None
    start: Path | None = None


class Corrected(BaseModel):
    """A line of an owner's examples."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    message: str = Field(min_length=1)
    commands: list[str] = Field(min_length=1)
    after: list[str] = Field(default=[], description="The commands of the search in force")
    screen: list[str] = Field(default=[], description="Ids or titles")


Examples = Callable[[bool], list[Example]]
"""Of one catalog: as it was written, or crowded with many other values."""


def train_reader(training: Training, out: Path, report: Progress) -> Description:
    """The same call goes on with a training that was stopped."""
    seed, start = training.seed, training.start or (SHIPPED if training.examples else None)
    base = read_description(start).base_model if start else training.base_model
    own = _owners(training, report)
    _claim(out, training)
    corpus = read_corpus(training.corpus)
    learnt = [invented for invented in corpus if not is_for_validation(invented)]
    words = set(words_of(training.focus))
    focused = [invented for invented in learnt if words.intersection(words_of(invented.name))]
    rest = [o for o in random.Random(seed).sample(learnt, len(learnt)) if o not in focused]
    count = REHEARSED if own else max(round(training.share * len(rest)), 1)
    # What is only rehearsed beside a focus is another part of the corpus in each pass.
    starts = [number * count if focused else 0 for number in range(training.passes)]
    passes = [[*focused, *(rest * training.passes)[n : n + min(count, len(rest))]] for n in starts]
    chosen = {invented.name: invented for one_pass in passes for invented in one_pass}

    @cache
    def examples(name: str, crowded: bool) -> list[Example]:
        report(f"Building examples: catalog {list(chosen).index(name) + 1} of {len(chosen)}")
        return usable(played(chosen[name], corpus, seed, crowded))

    catalogs = [[partial(examples, invented.name) for invented in one_pass] for one_pass in passes]
    packs = varied_packs([[lambda _: own]] * len(passes) if own else catalogs, corpus, seed)
    if own:
        packs += varied_packs(catalogs[:1], corpus, seed)[: len(packs)]
        random.Random(seed).shuffle(packs)
    recipe = replace(CORRECTING if own else CONTINUING if start else Recipe(), seed=seed)
    tuner = Tuner(model_folder(base), recipe, start)
    tuner.train(packs, out, report)
    report("Validating")
    others = (usable(played(other, corpus, seed)) for other in filter(is_for_validation, corpus))
    held_out = [pack for other in others for pack in plain_packs(other)]
    described = Description(
        base_model=base,
        languages=read_description(start).languages if start else LANGUAGES,
        messages=len(own) or sum(len(talk) for o in chosen.values() for talk in o.conversations),
        validation=round(tuner.exact_share(held_out, FREE_WORDS), 3) if held_out else None,
    )
    tuner.save(out, base)
    (out / DESCRIPTION).write_text(described.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (out / STARTED).unlink()
    return described


def _claim(out: Path, training: Training) -> None:
    """Nothing of another training, or of anything else, is overwritten."""
    asked, started = training.model_dump_json(), out / STARTED
    try:
        out.mkdir(parents=True, exist_ok=True)
        if not started.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty. Name a new folder with --out.")
        if (out / PROGRESS).exists() and started.read_text(encoding="utf-8") != asked:
            raise InputError(f"{out} holds a training with other options. Name a new folder.")
        started.write_text(asked, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error


def _owners(training: Training, report: Progress) -> list[Example]:
    if not (training.examples and training.catalog):
        if training.examples or training.catalog:
            raise InputError("Give --examples and the --catalog that they are about, or neither.")
        return []
    report("Checking the examples")
    replay = Replay(Catalog.open(training.catalog), OwnTools({}), random.Random(training.seed))
    examples = []
    for line in read_lines(training.examples, Corrected):
        # Whatever names the earlier commands hold count as typed.
        before = [Said(" ".join(line.after), line.after)] if line.after else []
        said = Said(line.message, line.commands, [Titled(own, "") for own in line.screen])
        *_, last = replay.examples([*before, said])
        if isinstance(last, str):
            raise InputError(f"{training.examples} has an example that cannot be learnt. {last}")
        examples.append(last)
    if not examples:
        raise InputError(f"{training.examples} has no examples.")
    return examples


def is_for_validation(invented: Invented) -> bool:
    return zlib.crc32(invented.name.encode()) % VALIDATION_EVERY == 0


def played(
    invented: Invented, corpus: Sequence[Invented], seed: int, crowded: bool = False
) -> list[Example | str]:
    """For each message an example, or why there is none."""
    draw = random.Random(f"{seed} {invented.name} {crowded}")
    others = [own for own in corpus if own is not invented and not is_for_validation(own)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        catalog = built(invented, others, crowded, Path(folder), draw)
        replay = Replay(catalog, tools_of(invented), draw)
        return [own for talk in invented.conversations for own in replay.examples(talk)]


def usable(examples: Sequence[Example | str]) -> list[Example]:
    return [own for own in examples if isinstance(own, Example)]


def varied_packs(
    passes: Sequence[Sequence[Examples]], corpus: Sequence[Invented], seed: int
) -> list[Pack]:
    """Each pass has every message of its catalogs once, varied anew."""
    draw, learnt = random.Random(seed), [own for own in corpus if not is_for_validation(own)]
    names = {
        v for o in learnt for c in o.columns if c.kind in ("maker", "people") for v in c.values
    }
    varier = Varier(
        draw, [item.title for own in learnt for item in own.items], sorted(names or {"Acme"})
    )
    packs = []
    for catalogs in passes:
        one_pass = []
        for own in catalogs:
            examples = own(draw.random() < CROWDED_SHARE)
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
