"""A catalog trained again without each user's last like, and cases drawn from those likes."""

import hashlib
import random
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ..catalog import Catalog
from ..catalog.folder import own_path
from ..catalog.reading import Events
from ..catalog.writing import stored_events
from ..errors import CatalogError, InputError
from ..recommenders import Engine
from ..recommenders.build import Progress, retrain_catalog, silently
from ..recommenders.histories import Cases, Histories
from .records import Case

Group = Literal["train", "validation", "test"]
_GROUPS: list[Group] = [*["train"] * 5, *["validation"] * 2, *["test"] * 3]  # pyright: ignore


def hold_out(events: Events, item_count: int, count: int) -> tuple[Events, Cases, list[str]]:
    """Take the last `count` likes of each user with three, and their repeats.

    Gives the other events, each last like with the history before it, and the users' names.
    """
    names, users = np.unique(events.users.astype(str), return_inverse=True)
    histories = Histories.of_events(users[events.liked], events.rows[events.liked], item_count)
    _, cases = histories.hold_out(len(users), np.random.default_rng(0))
    if not len(cases):
        raise InputError("No user has three likes, so there is nothing to test. Give more events.")
    enough = histories.lengths >= 3
    tested = np.unique(users[events.liked])[enough]
    taken = histories.rows[histories.starts[1:][enough, None] - np.arange(1, count + 1)]
    kept = ~np.isin(users * item_count + events.rows, tested[:, None] * item_count + taken)
    rest = Events(events.users[kept], events.rows[kept], events.liked[kept])
    return rest, cases, names[tested].tolist()


def group_of(user: str) -> Group:
    """By the name alone, so that no seed or rebuild moves a user from training to test."""
    return _GROUPS[int(hashlib.sha256(user.encode()).hexdigest(), 16) % len(_GROUPS)]


@dataclass(frozen=True)
class HeldOut:
    folder: Path
    engine: Engine
    last_likes: Cases
    users: list[str]

    @classmethod
    def of(cls, catalog: str | Path, progress: Progress = silently) -> "HeldOut":
        """Trains at the first use after each build of the catalog."""
        source = Catalog.open(catalog)
        rest, cases, users = hold_out(stored_events(source), len(source.ids), 1)
        folder = own_path("held-out", Path(catalog)) / source.manifest.data
        with suppress(CatalogError):
            return cls(folder, Engine.open(folder), cases, users)
        for earlier in folder.parent.glob("data-*"):
            if earlier != folder:
                shutil.rmtree(earlier, ignore_errors=True)
        progress("Training once more, without the targets")
        retrain_catalog(source, rest, folder, progress)
        return cls(folder, Engine.open(folder), cases, users)

    def draw(self, count: int, seed: int, group: Group = "test", candidates: int = 0) -> list[Case]:
        """With replacement. A larger count starts with the same cases."""
        catalog, draw = self.engine.catalog, random.Random(seed)
        on_offer = np.isin(self.last_likes.targets, catalog.offered)
        places = [n for n, user in enumerate(self.users) if on_offer[n] and group_of(user) == group]
        if not places:
            raise InputError(f"No {group} user's last like is on offer. Give more events.")
        cases = []
        for number in range(count):
            place, own_seed = draw.choice(places), draw.getrandbits(32)
            history, target = self.last_likes.histories[place], self.last_likes.targets[place]
            listed = np.empty(0, np.int64)
            if candidates:
                mixer = np.random.default_rng(own_seed)
                others = mixer.permutation(np.setdiff1d(catalog.offered, [*history, target]))
                listed = mixer.permutation([target, *others[: candidates - 1]])
            cases.append(
                Case(
                    id=f"{number:05}",
                    user=self.users[place],
                    targets=catalog.ids[[target]].tolist(),
                    history=catalog.ids[history].tolist(),
                    seed=own_seed,
                    candidates=catalog.ids[listed].tolist(),
                )
            )
        return cases
