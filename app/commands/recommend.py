"""`rechain recommend`."""

import sys
import time
from pathlib import Path

from pydantic import ValidationError

from ...catalog.settings import first_problem
from ...errors import InputError
from ...recommenders import Engine
from ...tools import Query, recommend
from ..display import show_cards, show_error, write_json


def answer_lines(catalog: Path, as_json: bool) -> bool:
    """Whether every line was answered. A bad line gets an error, and the next ones their items."""
    engine, answered = Engine.open(catalog), True
    for line in filter(None, (line.lstrip("\ufeff").strip() for line in sys.stdin)):
        started = time.perf_counter()
        try:
            items = recommend(engine, _query(line))
        except InputError as error:
            answered = False
            show_error(error)
            if as_json:
                write_json({"error": str(error)})
            continue
        if as_json:
            write_json({"items": items, "seconds": round(time.perf_counter() - started, 5)})
        else:
            show_cards(items, engine.catalog.schema)
    return answered


def _query(line: str) -> Query:
    try:
        return Query.model_validate_json(line)
    except ValidationError as error:
        example = '{"liked": ["1"], "where": "price < 10", "k": 10}'
        raise InputError(f"{first_problem(error)}. A request looks like {example}") from error
