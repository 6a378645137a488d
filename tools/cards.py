"""The best candidates as the shopper sees them, each with the reason that it was chosen."""

from ..catalog import Record, spoken_title
from ..recommenders import Engine
from ..recommenders.ranker import LIKENESS
from .bus import Bus

# Reasons look at the latest likes only, which are also those that count most.
MOST_LIKES = 10
SIMILAR = "Similar to"
GOES_WITH = "Goes with"
MEETS = "Meets: "
NAMED = "One that you named"
BY_LIKES = "Ranked by your likes as a whole"
FEATURED = "Featured by the shop"
POPULAR = "Ranked by popularity"


def cards(engine: Engine, bus: Bus, count: int) -> list[Record]:
    """An item's own fields, `reason` in words, and `because`: the id of the like behind it."""
    catalog, ranker, rows = engine.catalog, engine.ranker, bus.rows[:count]
    likes = next(filter(len, (bus.examples, bus.companions)), bus.liked)[-MOST_LIKES:]
    closest: list[int | None] = [None] * len(rows)
    if len(likes) and len(rows):
        weights = LIKENESS if len(bus.examples) else ranker.blend.likes
        closest = ranker.closest_likes(likes, rows, weights)
    if len(bus.companions) and not len(bus.examples):
        closest = [int(likes[-1]) if like is None else like for like in closest]
    sources = sorted({like for like in closest if like is not None})
    fetched = catalog.fetch([*rows, *sources], bus.where)
    source = dict(zip(sources, fetched[len(rows) :], strict=True))
    shown, featured = [], () if bus.seeded else catalog.featured
    for row, record, like in zip(rows, fetched, closest, strict=False):
        met = [*bus.met, *(label for label, own in bus.preferred.items() if row in own)]
        reasons = [MEETS + ", ".join(met)] if met else []
        if bus.description:
            found = "Found by the description" if bus.is_close else "Only the nearest to"
            reasons.insert(0, f"{found} “{bus.description}”")
        if like is not None:
            lead = SIMILAR if len(bus.examples) else GOES_WITH
            reasons.insert(0, f"{lead} {spoken_title(source[like]['title'])}")
        if bus.order:
            reasons.append(bus.order.capitalize())
        if row in featured:
            reasons.append(FEATURED)
            record["is_boosted"] = True
        reason = ". ".join(reasons) or _plain_reason(engine, bus)
        shown.append(
            record | {"reason": reason, "because": None if like is None else source[like]["id"]}
        )
    return shown


def _plain_reason(engine: Engine, bus: Bus) -> str:
    if bus.seeded:
        return NAMED
    if len(bus.liked):
        return BY_LIKES
    catalog = engine.catalog
    popular = catalog.manifest.report.events or catalog.schema.with_role("votes")
    return POPULAR if popular else "From the catalog"
