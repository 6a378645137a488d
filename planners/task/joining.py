"""Joins conditions with and, or and not, and takes a part out again."""

from collections.abc import Collection

from ...catalog import AllOf, Clause, Condition


def opposite(own: Condition) -> Condition:
    label = own.label.removeprefix("not ") if own.negated else f"not {own.label}"
    label = label.replace("not mentions", "not mentioning")
    return own.model_copy(update={"label": label, "negated": not own.negated})


def all_of(parts: list[Condition]) -> Condition | None:
    if len(parts) < 2:
        return parts[0] if parts else None
    label, guessed = " and ".join(part.label for part in parts), any(p.guessed for p in parts)
    return Condition(label=f"({label})", any_of=(AllOf(all_of=tuple(parts)),), guessed=guessed)


def any_of(sides: list[Condition]) -> Condition:
    if len(sides) == 1:
        return sides[0]
    each = ((AllOf(all_of=(side,)),) if side.negated else side.any_of for side in sides)
    return Condition(
        label=" or ".join(dict.fromkeys(side.label for side in sides)),
        any_of=tuple(dict.fromkeys(part for parts in each for part in parts)),
        guessed=any(side.guessed for side in sides),
    )


def without(old: Condition, columns: Collection[str], tests: Collection[Clause]) -> list[Condition]:
    """What is left once those columns no longer matter, and the sides with those tests are gone."""
    sides = []
    for part in () if old.negated else old.any_of:
        parts = list(part.all_of) if isinstance(part, AllOf) else [_alone(part)]
        if any(clause in tests for own in parts for clause in own.clauses):
            continue
        if not (side := all_of([own for own in parts if own.columns.isdisjoint(columns)])):
            return []
        sides.append(side)
    # A maker is also looked for in titles, which is no side of its own.
    if all(side.columns == {"title"} for side in sides):
        return []
    rest = any_of(sides)
    label = "ideally " * old.preferred + rest.label
    return [old.model_copy(update={"any_of": rest.any_of, "negated": rest.negated, "label": label})]


def _alone(clause: Clause) -> Condition:
    said = clause.model_dump(exclude_none=True).values()
    label = str(clause.value) if clause.op == "is" else " ".join(map(str, said))
    return Condition(label=label, any_of=(clause,))
