"""Trains a reader: the shipped one from the corpus, or an owner's from their corrected examples."""

import random
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ...catalog import Catalog
from ...catalog.settings import read_lines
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
PACKED = 6
CROWDED_SHARE = 0.35
VALIDATION_EVERY = 12
# Beside an owner's examples, so many of the corpus's catalogs keep the rest from being forgotten.
REHEARSED = 16
CONTINUING = Recipe(rate=2e-4, packs_a_step=2)
STARTED = "training.json"

Progress = Callable[[str], None]


class Training(BaseModel):
    """With `examples` of a `catalog`, training continues from the reader in `start`."""

    corpus: Path = CORPUS
    base_model: str = BASE_MODEL
    passes: int = 3
    share: float = 1.0
    seed: int = 0
    catalog: Path | None = None
    examples: Path | None = None
    start: Path = SHIPPED


class Corrected(BaseModel):
    """A line of an owner's examples."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    message: str = Field(min_length=1)
    commands: list[str] = Field(min_length=1)
    after: list[str] = Field(default=[], description="The commands of the search in force")
    screen: list[str] = Field(default=[], description="Ids or titles")


class Played(NamedTuple):
    """A catalog's examples, with the catalog as it was written and among many other values."""

    plain: list[Example]
    crowded: list[Example]
    unusable: list[str]


def train_reader(training: Training, out: Path, report: Progress) -> Description:
    """The same call goes on with a training that was stopped."""
    seed, start = training.seed, training.start if training.examples else None
    base = read_description(start).base_model if start else training.base_model
    own = _owners(training, report)
    _claim(out, training)
    corpus = read_corpus(training.corpus)
    learnt = [invented for invented in corpus if not is_for_validation(invented)]
    count = min(REHEARSED, len(learnt)) if own else max(round(training.share * len(learnt)), 1)
    chosen, catalogs = random.Random(seed).sample(learnt, len(learnt))[:count], []
    for invented in (wanted := [*chosen, *filter(is_for_validation, corpus)]):
        report(f"Building examples: catalog {len(catalogs) + 1} of {len(wanted)}")
        catalogs.append(played(invented, corpus, seed))
    packs = varied_packs([own] if own else catalogs[:count], corpus, training.passes, seed)
    if own:
        rehearsed = varied_packs(catalogs[:count], corpus, 1, seed)[: len(packs)]
        packs = [*packs, *rehearsed]
        random.Random(seed).shuffle(packs)
    recipe = replace(CONTINUING if own else Recipe(), seed=seed)
    tuner = Tuner(model_folder(base), recipe, start)
    tuner.train(packs, out, report)
    report("Validating")
    held_out = [pack for other in catalogs[count:] for pack in plain_packs(other.plain)]
    described = Description(
        base_model=base,
        languages=read_description(start).languages if start else LANGUAGES,
        messages=len(own.plain) if own else sum(len(other.plain) for other in catalogs[:count]),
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


def _owners(training: Training, report: Progress) -> Played | None:
    if not (training.examples and training.catalog):
        if training.examples or training.catalog:
            raise InputError("Give --examples and the --catalog that they are about, or neither.")
        return None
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
    return Played(examples, examples, [])


def is_for_validation(invented: Invented) -> bool:
    return zlib.crc32(invented.name.encode()) % VALIDATION_EVERY == 0


def played(invented: Invented, corpus: Sequence[Invented], seed: int) -> Played:
    draw, found = random.Random(f"{seed} {invented.name}"), Played([], [], [])
    others = [own for own in corpus if own is not invented and not is_for_validation(own)]
    for crowded in (False, True):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            replay = Replay(
                built(invented, others, crowded, Path(folder), draw), tools_of(invented), draw
            )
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
    names = {
        v for o in learnt for c in o.columns if c.kind in ("maker", "people") for v in c.values
    }
    varier = Varier(
        draw, [item.title for own in learnt for item in own.items], sorted(names or {"Acme"})
    )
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
