"""Expands the search into tool steps, and loosens a plan that finds nothing."""

from collections.abc import Sequence

from pydantic import BaseModel

from ...catalog import Catalog, Clause, Condition, Schema, where_sql
from ...recommenders import Engine
from ...recommenders.scoring import LONGEST_HISTORY
from ...tools import Filter, GoesWith, LookUp, Rank, Search, Seed, Similar, Step, run_steps
from .request import Request
from .search import SearchState, names_a_kind

# Enough for the policy to see how the likely candidates differ.
KEPT = 100
# Sorting by price makes sense only among items that fit a description or an example well.
KEPT_FOR_SORTING = 30


class Plan(BaseModel):
    """The full set of candidates is not stored: running these steps rebuilds it."""

    steps: list[Step] = []

    @property
    def conditions(self) -> list[Condition]:
        return [c for step in self.steps if isinstance(step, Filter) for c in step.conditions]


def make_plan(
    request: Request,
    search: SearchState,
    catalog: Catalog,
    history: Sequence[str] = (),
    rated_low: Sequence[str] = (),
) -> Plan:
    """`search` includes the request already. The last two are the shopper's events."""

    # A thread can outlive a rebuild that took items away.
    def known(ids: list[str]) -> list[str]:
        return [item for item in ids if item in catalog.row_of]

    if choosing := request.intent == "choose":
        # A choice is a small search of its own, among items that need not meet the current one.
        own = request.model_copy(update={"intent": "refine"})
        search = search.model_copy(update={"conditions": []}).after(own, catalog.schema)
    in_force = search.in_force(catalog.schema)
    conditions = [condition for condition in in_force if not condition.preferred]
    match request.intent:
        case "chat" | "done" | "unclear":
            return Plan()
        case "facts" | "compare" | "why" if request.items:
            return Plan(steps=[Seed(ids=request.items)])
        case "facts" | "compare" | "why":
            return Plan(steps=[LookUp(sql=request.sql)] if request.sql else [])
        case "count" | "values":
            counted = conditions if request.within else request.conditions
            return Plan(steps=[Filter(conditions=[c for c in counted if not c.preferred])])
    steps: list[Step] = [Seed(ids=request.items)] if choosing else []
    met = [*search.seen, *search.passed_over, *search.disliked, *search.liked, *history, *rated_low]
    gone = [] if choosing else known(met)
    if conditions or gone:
        steps.append(Filter(conditions=conditions, exclude=gone))
    orders = [order for order in search.orders if order.column in catalog.schema.by_name]
    most = KEPT_FOR_SORTING if orders else 1000
    if companions := known(search.goes_with):
        is_open = not (choosing or names_a_kind(conditions, catalog.schema))
        # A cut here would leave a description or an order too little to choose from.
        steps.append(GoesWith(ids=companions, other_kinds=is_open, most=2**62, share=1))
    if search.description:
        steps.append(Search(description=search.description, wording=search.wording, most=most))
    if examples := known(search.examples):
        steps.append(Similar(ids=examples, most=most))
    tastes = known([*history[-LONGEST_HISTORY:], *search.seen, *search.liked])
    rank = Rank(
        liked=[item for item in tastes if item not in search.disliked],
        in_order=bool(history),
        disliked=known(search.disliked),
        order_by=orders[0].column if orders else None,
        descending=bool(orders) and orders[0].descending,
        then_by=orders[1:],
        preferred=[condition for condition in in_force if condition.preferred],
        varied=not choosing,
        k=KEPT,
    )
    return Plan(steps=[*steps, rank])


def relax(plan: Plan, engine: Engine) -> tuple[Plan, list[Condition]]:
    """The nearest plan that finds something, and the conditions that it sets aside.

    The kind of item holds longest, then a budget, then other stated wishes, then guesses. Among
    equals the later one holds. What the shopper avoids, or always wants, is never set aside.
    """
    place = next((n for n, step in enumerate(plan.steps) if isinstance(step, Filter)), None)
    if place is None:
        return plan, []
    before, after, schema = plan.steps[:place], plan.steps[place + 1 :], engine.catalog.schema

    pairing = [step for step in after if isinstance(step, GoesWith)]
    after = after[len(pairing) :]

    def filtering(conditions: list[Condition]) -> list[Step]:
        is_open = {"other_kinds": not (before or names_a_kind(conditions, schema))}
        narrowed = plan.steps[place].model_copy(update={"conditions": conditions})
        return [*before, narrowed, *(step.model_copy(update=is_open) for step in pairing)]

    def matches(conditions: list[Condition]) -> bool:
        return len(run_steps(engine, filtering(conditions)).rows) > 0

    kept = [condition for condition in plan.conditions if condition.negated or condition.lasting]
    if not matches(kept):
        return plan, []
    others = [condition for condition in reversed(plan.conditions) if condition not in kept]
    dropped: list[Condition] = []
    for condition in sorted(others, key=lambda condition: _rank(condition, schema)):
        (kept if matches([*kept, condition]) else dropped).append(condition)
    kinds = [condition for condition in others if _rank(condition, schema) == 0]
    if kinds and all(own in dropped for own in kinds) and matches(kinds[:1]):
        # The kind is there, but all of it is ruled out. Other kinds would be no help.
        return plan, []
    kept = [condition for condition in plan.conditions if condition in kept]
    after = _nearest_first(after, dropped, kept, engine.catalog)
    lost = [c for own in dropped for c in own.clauses if _has_meaning(c, schema)]
    if lost and len(after) == 1:
        # Where no item has a value, its meaning keeps the items near.
        words = ", ".join(dict.fromkeys(str(clause.value) for clause in lost))
        after.insert(0, Search(description=words, most=KEPT_FOR_SORTING))
    return Plan(steps=[*filtering(kept), *after]), dropped


def _rank(condition: Condition, schema: Schema) -> int:
    kind, price = schema.kind_column, schema.with_role("price")
    if kind and kind.name in condition.columns:
        return 0
    if price and condition.columns == {price.name}:
        return 1
    return 3 if condition.guessed else 2


def _has_meaning(clause: Clause, schema: Schema) -> bool:
    column = schema.by_name.get(clause.column)
    is_plain = column is None or not (column.role or column.per_variant)
    return (
        is_plain
        and clause.op in ("is", "mentions")
        and bool(str(clause.value).strip())
        and (isinstance(clause.value, str))
    )


def _nearest_first(
    steps: list[Step], dropped: list[Condition], kept: list[Condition], catalog: Catalog
) -> list[Step]:
    """Where a bound was set aside, every item lies beyond it, so sort towards it."""
    clause = next((condition.clauses[0] for condition in dropped if condition.is_bound), None)
    if clause is None or not steps or not isinstance(rank := steps[-1], Rank):
        return steps

    def some(op: str) -> bool:
        beyond = Condition(label="", any_of=(clause.model_copy(update={"op": op, "upper": None}),))
        return len(catalog.matching(where_sql([*kept, beyond], catalog.schema))) > 0

    if (above := some(">")) and some("<"):
        return steps
    nearest = rank.model_copy(update={"order_by": clause.column, "descending": not above})
    return [*steps[:-1], nearest]
