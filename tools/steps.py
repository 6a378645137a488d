"""The seven tools. Each is a typed step that takes a bus and gives the next one."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ..catalog import Condition, Floats, Rows, where_sql
from ..catalog.conditions import mentions_sql
from ..errors import InputError, QueryError
from ..llm.deadline import check_deadline
from ..recommenders import Engine
from ..recommenders.scoring import best
from .bus import Bus, Tracked

# Scores add up on the ranker's log scale. Here 0.1 of cosine outweighs twenty times the sales.
DESCRIPTION_WEIGHT = 20.0
# What the shopper asks for now counts for more than what they are likely to want in general.
TASTE_BESIDE_A_REQUEST = 0.4
FEWEST_KEPT = 100
BOOST = 1.5
MOST_FEATURED = 2
# The kinds of each new word take a model about a second.
MOST_WIDENED = 8


class _Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        raise NotImplementedError


class _Named(_Step):
    ids: list[str] = Field(default=[], description="Item ids")
    titles: list[str] = Field(default=[], description="Item names, as a shopper would say them")

    def rows(self, engine: Engine) -> Rows:
        rows = _rows(engine, self.ids).tolist()
        for title in self.titles:
            row = engine.catalog.names.link(title)
            if row is None:
                raise InputError(f"{title!r} is not in the catalog.")
            rows.append(row)
        return np.array(rows, np.int64)


class _Cut(_Step):
    most: int = Field(default=1000, ge=1, description="Keep at most this many, the best first")
    share: float = Field(
        default=0.05, gt=0, le=1, description="And at most this share of the catalog"
    )

    def cut(self, engine: Engine, bus: Bus) -> Bus:
        assert bus.scores is not None
        count = max(FEWEST_KEPT, round(self.share * len(engine.catalog.offered)))
        return bus.keep(best(bus.scores, min(self.most, count)))


class Seed(_Named):
    """Keep only the named items, to choose among them."""

    tool: Literal["seed"] = "seed"

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        kept = bus.keep(_among(engine, bus.rows, self.rows(engine)))
        return replace(kept, matched=len(kept.rows), seeded=True)


class LookUp(_Step):
    """Answer a question with one read-only SQL query on the table `items`."""

    tool: Literal["look_up"] = "look_up"
    sql: str = Field(description="A SELECT query in DuckDB's dialect")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        return replace(bus, facts=engine.catalog.query(self.sql))


class Filter(_Step):
    """Keep the candidates that meet hard conditions, as well as all earlier ones."""

    tool: Literal["filter"] = "filter"
    where: str = Field(default="", description="A SQL condition, such as: price < 10")
    conditions: list[Condition] = []
    exclude: list[str] = Field(default=[], description="Ids to leave out")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        catalog = engine.catalog
        parts = [where_sql(self.conditions, catalog.schema)] if self.conditions else []
        parts += _kinds_ruled_out(engine, self.conditions)
        met = [condition.label for condition in self.conditions]
        if self.where.strip():
            parts.append(f"({catalog.condition(self.where)})")
            met.append(self.where.strip())
        if parts:
            # Earlier conditions run again, so that all of them hold on the same variant.
            where = " AND ".join(parts if bus.where == "true" else [bus.where, *parts])
            rows = catalog.matching(where)
            whole = bus.rows is catalog.offered and bus.scores is None
            bus = replace(bus, rows=rows) if whole else bus.keep(_among(engine, bus.rows, rows))
            bus = replace(bus, where=where, met=(*bus.met, *met))
        bus = _without(engine, bus, catalog.rows_of(self.exclude))
        return replace(bus, matched=len(bus.rows))


class Similar(_Named, _Cut):
    """Keep the candidates most like the named items, by shared fans, attributes and text."""

    tool: Literal["similar"] = "similar"

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        examples = self.rows(engine)
        if not len(examples):
            raise InputError("Name at least one item to be similar to.")
        bus = replace(bus if bus.seeded else _without(engine, bus, examples), examples=examples)
        return self.cut(engine, bus.adding(engine.ranker.likeness(examples, bus.rows)))


class GoesWith(_Named, _Cut):
    """Keep the candidates that are bought with or after the named items."""

    tool: Literal["goes_with"] = "goes_with"
    other_kinds: bool = Field(default=True, description="Leave out items of the same kind")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        items = self.rows(engine)
        if not len(items):
            raise InputError("Name at least one item to go with.")
        bus = _without(engine, bus, items)
        if self.other_kinds:
            bus = bus.keep(engine.assortment.of_other_kinds(items, bus.rows))
        bus = replace(bus, companions=items, matched=min(bus.matched, len(bus.rows)))
        return self.cut(engine, bus.adding(engine.assortment.complements(items, bus.rows)))


class Search(_Cut):
    """Keep the candidates whose text best matches a description, by its words and its meaning."""

    tool: Literal["search"] = "search"
    description: str = Field(min_length=1)
    wording: str = Field(default="", description="The shopper's own sentence, if there is one")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        scores, is_close = engine.search.matches(self.description, bus.rows, self.wording)
        bus = replace(bus, description=self.description, is_close=is_close)
        return self.cut(engine, bus.adding(np.float32(DESCRIPTION_WEIGHT) * scores))


class Order(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str = Field(description="A number or date column")
    descending: bool = False


class Rank(_Step):
    """Order the candidates for a shopper, leaving out what they already liked or disliked."""

    tool: Literal["rank"] = "rank"
    liked: list[str] = Field(default=[], description="Ids that the shopper liked")
    in_order: bool = Field(default=False, description="Whether `liked` is a history, oldest first")
    disliked: list[str] = Field(default=[], description="Ids that the shopper did not like")
    order_by: str | None = Field(default=None, description="A number or date column to sort by")
    descending: bool = False
    then_by: list[Order] = Field(default=[], description="What settles ties of `order_by`")
    preferred: list[Condition] = Field(default=[], description="What meets these comes first")
    varied: bool = Field(default=False, description="Whether near-twins make way for others")
    k: int = Field(default=10, ge=0, description="How many to keep")

    def apply(self, engine: Engine, bus: Bus) -> Bus:
        liked, disliked = _rows(engine, self.liked), _rows(engine, self.disliked)
        if not bus.seeded:
            bus = _without(engine, bus, np.concatenate([liked, disliked]))
        is_open, scores = bus.scores is None, self._taste(engine, bus, liked)
        if len(disliked):
            scores = scores - engine.ranker.aversion(disliked, bus.rows)
        scores = scores if bus.scores is None else bus.scores + scores
        if self.varied:
            scores = scores - engine.assortment.twin_penalties(bus.rows, scores)
        if len(engine.catalog.featured) and not bus.seeded:
            scores = scores + _boosts(engine, bus.rows, scores, is_open)
        bus = replace(bus, scores=scores, liked=liked)
        first = [Order(column=self.order_by, descending=self.descending)] if self.order_by else []
        orders = [*first, *self.then_by]
        if not (orders or self.preferred):
            return bus.keep(best(scores, self.k))
        catalog, keys = engine.catalog, [-scores]
        for order in reversed(orders):
            column = catalog.schema.by_name.get(order.column)
            if column is None or not column.is_ordered:
                raise InputError(f"{order.column!r} is no number or date column to sort by.")
            values = catalog.numbers(column.name, bus.where)[bus.rows]
            keys.append(-values if order.descending else values)
        meeting = {
            condition.label: catalog.matching(f"{bus.where} AND {condition.sql(catalog.schema)}")
            for condition in self.preferred
        }
        if meeting:
            keys.append(-np.sum([_among(engine, bus.rows, own) for own in meeting.values()], 0))
        said = [f"{'highest' if o.descending else 'lowest'} {o.column} first" for o in orders]
        kept = bus.keep(np.lexsort(keys)[: self.k])
        return replace(kept, order=", then ".join(said), preferred=meeting)

    def _taste(self, engine: Engine, bus: Bus, liked: Rows) -> Floats:
        if len(bus.companions) and not len(liked):
            # What goes with an item has its fame counted already.
            return np.zeros(len(bus.rows), np.float32)
        scores = engine.ranker.scores(liked, bus.rows, self.in_order)
        if bus.scores is not None:
            return np.float32(TASTE_BESIDE_A_REQUEST) * scores
        if len(liked) or "sasrec" in engine.ranker.parts:
            return scores
        # A few events leave most items tied.
        variety = (0.001 if scores.any() else 1) * engine.assortment.showcase(bus.rows)
        return (scores + variety).astype(np.float32)


Step = Annotated[
    Seed | LookUp | Filter | Similar | GoesWith | Search | Rank, Field(discriminator="tool")
]
Steps = TypeAdapter(list[Step])


def run_step(engine: Engine, bus: Bus, step: Step) -> Bus:
    """Apply a step and track it. A step that fails leaves no candidates, and says why."""
    started, error = time.perf_counter(), None
    try:
        after = step.apply(engine, bus)
    except (InputError, QueryError) as failure:
        after, error = replace(bus.keep(np.empty(0, np.int64)), matched=0), str(failure)
    record: Tracked = {
        "tool": step.tool,
        "input": step.model_dump(mode="json", exclude={"tool"}, exclude_defaults=True),
        "before": len(bus.rows),
        "after": len(after.rows),
        "error": error,
        "seconds": round(time.perf_counter() - started, 5),
    }
    return replace(after, tracker=(*bus.tracker, record))


def run_steps(engine: Engine, steps: Iterable[Step]) -> Bus:
    """Run a plan from a full bus. A failed step stops it."""
    bus = Bus.full(engine.catalog)
    for step in steps:
        bus = bus if bus.error else run_step(engine, bus, step)
    return bus


def _boosts(engine: Engine, rows: Rows, scores: Floats, is_open: bool) -> Floats:
    """The best featured candidates lead an open list. Beside a request they only gain a little."""
    featured = np.flatnonzero(_among(engine, rows, engine.catalog.featured))
    lifted, boosts = featured[best(scores[featured], MOST_FEATURED)], np.zeros_like(scores)
    if len(lifted):
        boosts[lifted] = (scores.max() - scores[lifted].min() + 0.01) if is_open else BOOST
    return boosts


def _kinds_ruled_out(engine: Engine, conditions: list[Condition]) -> Iterator[str]:
    """Ruling out meat rules out chicken."""
    for place, clause in enumerate(engine.catalog.values.unsettled(conditions)):
        check_deadline()
        thing = str(clause.value).casefold()
        words = [thing, *(engine.search.kinds_of(thing) if place < MOST_WIDENED else ())]
        yield f"NOT {mentions_sql(clause.column, words, engine.catalog.schema)}"


def _rows(engine: Engine, ids: list[str]) -> Rows:
    rows = engine.catalog.rows_of(ids)
    if len(rows) < len(ids):
        unknown = next(item for item in ids if item not in engine.catalog.row_of)
        raise InputError(f"No item has the id {unknown!r}.")
    return rows


def _among(engine: Engine, rows: Rows, wanted: Rows) -> np.ndarray:
    mask = np.zeros(len(engine.text_vectors), bool)
    mask[wanted] = True
    return mask[rows]


def _without(engine: Engine, bus: Bus, rows: Rows) -> Bus:
    return bus.keep(~_among(engine, bus.rows, rows)) if len(rows) else bus
