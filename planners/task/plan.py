"""Expands the wishes in force into tool steps, and loosens a plan that finds nothing."""

from collections.abc import Sequence
from itertools import islice

from pydantic import BaseModel

from ...catalog import Catalog, Condition, where_sql
from ...recommenders import Engine
from ...recommenders.scoring import LONGEST_HISTORY
from ...tools import Filter, LookUp, Rank, Search, Seed, Similar, Step, run_steps
from .request import Call, Request
from .terms import is_maker
from .wishes import Wishes

# Enough for the policy to see how the likely candidates differ.
KEPT = 100
# Sorting by price makes sense only among items that fit a description or an example well.
KEPT_FOR_SORTING = 30


class Plan(BaseModel):
    """The full set of candidates is not stored: running these steps rebuilds it."""

    steps: list[Step] = []
    call: Call | None = None

    @property
    def conditions(self) -> list[Condition]:
        return [c for step in self.steps if isinstance(step, Filter) for c in step.conditions]


def make_plan(
    request: Request,
    wishes: Wishes,
    catalog: Catalog,
    history: Sequence[str] = (),
    rated_low: Sequence[str] = (),
) -> Plan:
    """`wishes` include the request already. The last two are the shopper's events."""

    # A thread can outlive a rebuild that took items or columns away.
    def known(ids: list[str]) -> list[str]:
        return [item for item in ids if item in catalog.row_of]

    if request.intent == "choose":
        # A choice is a small search of its own, whatever the current one is about.
        wishes = wishes.without_subject().after(
            request.model_copy(update={"intent": "find"}), catalog.schema
        )
    columns = {"id", "title", *catalog.schema.by_name}
    conditions = [c for c in wishes.in_force(catalog.schema) if c.columns <= columns]
    match request.intent:
        case "chat" | "done":
            return Plan()
        case "facts" if request.items:
            return Plan(steps=[Seed(ids=request.items)])
        case "facts":
            return Plan(steps=[LookUp(sql=request.sql)] if request.sql else [])
        case "count":
            return Plan(
                steps=[Filter(conditions=conditions if request.within else request.conditions)]
            )
    choosing = request.intent == "choose"
    steps: list[Step] = [Seed(ids=request.items)] if choosing else []
    met = [*wishes.seen, *wishes.passed_over, *wishes.disliked, *wishes.liked, *history, *rated_low]
    gone = [] if choosing else known(met)
    if conditions or gone:
        steps.append(Filter(conditions=conditions, exclude=gone))
    most = KEPT_FOR_SORTING if wishes.order_by else 1000
    examples = known(wishes.examples)
    if wishes.description:
        steps.append(Search(description=wishes.description, most=most))
    if examples:
        steps.append(Similar(ids=examples, most=most))
    rank = Rank(
        liked=[
            item
            for item in known([*history[-LONGEST_HISTORY:], *wishes.seen, *wishes.liked])
            if item not in wishes.disliked
        ],
        in_order=bool(history),
        disliked=known(wishes.disliked),
        order_by=wishes.order_by if wishes.order_by in catalog.schema.by_name else None,
        descending=wishes.descending,
        k=KEPT,
    )
    return Plan(steps=[*steps, rank])


def relax(plan: Plan, engine: Engine) -> tuple[Plan, list[Condition]]:
    """The nearest plan that finds something, and the conditions that it drops.

    One condition is dropped if that is enough. Values outlast bounds, and later conditions
    outlast earlier ones. What the shopper avoids, or always wants, is never dropped.
    """
    place = next((n for n, step in enumerate(plan.steps) if isinstance(step, Filter)), None)
    if place is None:
        return plan, []
    before, after = plan.steps[:place], plan.steps[place + 1 :]

    def filtering(conditions: list[Condition]) -> list[Step]:
        return [*before, plan.steps[place].model_copy(update={"conditions": conditions})]

    def matches(conditions: list[Condition]) -> bool:
        return len(run_steps(engine, filtering(conditions)).rows) > 0

    kept = [condition for condition in plan.conditions if condition.negated or condition.lasting]
    if not matches(kept):
        return plan, []
    droppable = [condition for condition in reversed(plan.conditions) if condition not in kept]
    # Another maker's lamp is nearer to the request than that maker's chair.
    droppable.sort(key=lambda condition: (condition.is_bound, is_maker(condition, engine.catalog)))
    alone = (c for c in reversed(droppable) if matches([o for o in plan.conditions if o != c]))
    dropped = list(islice(alone, 1))
    for condition in (condition for condition in droppable if condition not in dropped):
        (kept if matches([*kept, condition]) else dropped).append(condition)
    kept = [condition for condition in plan.conditions if condition in kept]
    after = _nearest_first(after, dropped, kept, engine.catalog)
    kinds = [c.label for c in dropped if not (c.is_bound or is_maker(c, engine.catalog))]
    if kinds and len(after) == 1 and all(c.negated or c.is_bound for c in kept):
        # With the whole subject gone, only its meaning keeps the items near.
        after.insert(0, Search(description=", ".join(kinds), most=KEPT_FOR_SORTING))
    return Plan(steps=[*filtering(kept), *after]), dropped


def _nearest_first(
    steps: list[Step], dropped: list[Condition], kept: list[Condition], catalog: Catalog
) -> list[Step]:
    """Where a bound was dropped, every item lies beyond it, so sort towards it."""
    clause = next((condition.any_of[0] for condition in dropped if condition.is_bound), None)
    if clause is None or not steps or not isinstance(rank := steps[-1], Rank):
        return steps
    above = clause.model_copy(update={"op": ">", "upper": None})
    some_above = catalog.matching(
        where_sql([*kept, Condition(label="", any_of=(above,))], catalog.schema)
    )
    below = clause.model_copy(update={"op": "<", "upper": None})
    some_below = catalog.matching(
        where_sql([*kept, Condition(label="", any_of=(below,))], catalog.schema)
    )
    if len(some_above) and len(some_below):
        return steps
    nearest = rank.model_copy(update={"order_by": clause.column, "descending": not len(some_above)})
    return [*steps[:-1], nearest]
