"""Leave-one-out HR and NDCG of each part of the ranker, and of the ranker as served."""

import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from ..catalog import Report, Rows, Settings
from ..catalog.reading import Source, read_events, read_items
from ..recommenders import Engine
from ..recommenders.blending import few_likes
from ..recommenders.build import Progress, silently, train_catalog
from ..recommenders.histories import Cases, gains, place_of
from ..tools import Bus, Filter, GoesWith, Query, Rank, Similar, Step, run_steps
from .held_out import hold_out

Metrics = dict[str, float]


def metrics(places: np.ndarray, cut: int) -> Metrics:
    """HR and NDCG at `cut` from each target's place, and the half-width of HR's 95% interval."""
    hit = float(np.mean(places <= cut))
    # Agresti and Coull's interval, which stays wide for a few users who all hit.
    eased = (hit * len(places) + 2) / (len(places) + 4)
    return {
        "hr": hit,
        "ndcg": float(gains(places, cut).mean()),
        "hr_margin": 1.96 * (eased * (1 - eased) / (len(places) + 4)) ** 0.5,
    }


def evaluate_ranking(
    items: Source,
    events: Source,
    *,
    cut: int = 10,
    users: int | None = None,
    published_split: bool = False,
    out: Path | None = None,
    settings: str | Path | None = None,
    progress: Progress = silently,
    **options: Any,
) -> dict[str, Any]:
    """Build as `build_catalog` does, but without the targets, and then rank every item for each.

    The build holds out its own validation likes from what is left, so no part and no setting has
    seen a target. `out` keeps that catalog. With `published_split`, the second last like is not
    learnt from either, as in papers that keep it for validation.
    """
    started, report = time.monotonic(), Report()
    chosen = (Settings.read(Path(settings)) if settings else Settings()).with_options(**options)
    progress("Reading the files")
    read = read_items(items, chosen, report)
    rest, cases, _ = hold_out(
        read_events(events, read, report), len(read.values["id"]), 1 + published_split
    )
    random = np.random.default_rng(chosen.seed)
    sample = np.sort(random.permutation(len(cases))[:users])
    cases = Cases([cases.histories[case] for case in sample], cases.targets[sample])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = out or Path(scratch)
        train_catalog(folder, read, rest, report, progress)
        built = time.monotonic() - started
        results = score_ranker(Engine.open(folder), cases, cut, random, progress)
    also = ", and the one before it is not learnt from" * published_split
    protocol = f"Each user's last like is held out{also}. It is ranked among all items."
    told = {"users": len(cases), "cut": cut, "protocol": protocol, "build_seconds": round(built, 1)}
    return told | results


def _complement_places(engine: Engine, history: Rows, target: int, cut: int) -> dict[str, float]:
    """Every way of ranking chooses among the same unseen items of other kinds."""
    last, rows = history[-1:], np.setdiff1d(engine.catalog.offered, history, assume_unique=True)
    if not engine.assortment.of_other_kinds(last, np.array([target]))[0]:
        return {}
    others = Bus(rows[engine.assortment.of_other_kinds(last, rows)])
    named, found = engine.catalog.ids[last].tolist(), {}
    plans: dict[str, list[Step]] = {
        "popularity": [],
        "similar": [Similar(ids=named)],
        "goes_with": [GoesWith(ids=named, other_kinds=False)],
    }
    for name, steps in plans.items():
        bus = others
        for step in (*steps, Rank(k=cut)):
            bus = step.apply(engine, bus)
        found[name] = bus.rows.tolist().index(target) + 1 if target in bus.rows else np.inf
    return found


def score_ranker(
    engine: Engine, cases: Cases, cut: int, random: np.random.Generator, progress: Progress
) -> dict[str, dict[str, Metrics]]:
    """`history` gives all of a user's earlier likes, and `few_likes` one to three in no order.

    `served` runs the tools as `rechain recommend` does for a history, and as a chat does for
    likes from earlier on. `similar` is a chat in which the shopper has just named them.
    `other_kind` gives the last like alone, where the target is of another kind than that.
    """
    ranker, rows = engine.ranker, np.arange(len(engine.text_vectors))
    withheld = np.setdiff1d(rows, engine.catalog.offered)
    places: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, (history, target) in enumerate(cases):
        if number % 200 == 0:
            progress(f"Testing: user {number:,} of {len(cases):,}")
        few = few_likes(history, random)
        for case, liked, in_order in (("history", history, True), ("few_likes", few, False)):
            taste, gone = ranker.taste(liked, in_order), np.concatenate([history, withheld])
            for name, part in ranker.parts.items():
                place = place_of(target, part.scores(taste, rows), gone)
                places[case][name].append(np.inf if target in withheld else place)
        everything, named = (engine.catalog.ids[liked].tolist() for liked in (history, few))
        unseen, rank = Filter(exclude=everything), Rank(liked=named, k=cut)
        plans: dict[tuple[str, str], list[Step]] = {
            ("history", "served"): Query(liked=everything, k=cut).steps(),
            ("few_likes", "served"): [unseen, rank],
            ("few_likes", "similar"): [unseen, Similar(ids=named), rank],
        }
        for (case, name), steps in plans.items():
            listed = run_steps(engine, steps).rows.tolist()
            places[case][name].append(listed.index(target) + 1 if target in listed else np.inf)
        for name, place in _complement_places(engine, history, target, cut).items():
            places["other_kind"][name].append(place)
    return {
        case: {name: metrics(np.array(own), cut) for name, own in by_name.items()}
        for case, by_name in places.items()
    }
