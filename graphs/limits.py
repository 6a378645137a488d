"""How much one turn may ask for. Each limit is far above what a shopper needs."""

from ..errors import InputError
from ..planners.task import Request, SearchState

LONGEST_MESSAGE = 2000
MOST_CONDITIONS = 30
MOST_TESTS = 200
MOST_NAMED = 500
QUERY_SECONDS = 10.0


def check_request(request: Request) -> None:
    tests = sum(len(condition.clauses) for condition in request.conditions)
    texts = [
        request.description,
        request.wording,
        *request.about,
        *(own.label for own in request.conditions),
    ]
    limits = {
        "conditions": (len(request.conditions), MOST_CONDITIONS),
        "tests in its conditions": (tests, MOST_TESTS),
        "items": (len(request.named), MOST_NAMED),
        "topics or orders": (max(len(request.about), len(request.orders)), MOST_CONDITIONS),
        "characters in a text": (max(map(len, texts)), LONGEST_MESSAGE),
    }
    for what, (count, most) in limits.items():
        if count > most:
            raise InputError(f"A request can have at most {most:,} {what}.")


def check_search(before: SearchState, after: SearchState) -> None:
    """Conditions pile up over turns. A search that is too large can still be made smaller."""
    if len(after.conditions) > max(MOST_CONDITIONS, len(before.conditions)):
        raise InputError(
            f"A search can have at most {MOST_CONDITIONS} conditions. Drop some, or start over."
        )
