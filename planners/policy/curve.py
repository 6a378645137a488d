"""A training's learning curve, as SVG: one panel for each stage."""

from importlib import resources
from itertools import groupby

from jinja2 import Environment, StrictUndefined
from pydantic import BaseModel


class Point(BaseModel):
    """A validation. `kept` marks the best of its stage."""

    stage: str
    seen: int
    score: float
    figures: dict[str, float]
    kept: bool


def plot(points: list[Point]) -> str:
    panels = []
    for stage, own in groupby(points, key=lambda point: point.stage):
        own = list(own)
        values = [value for point in own for value in point.figures.values()]
        low, high = min(values) - 0.01, max(values) + 0.01
        panels.append({"stage": stage, "points": own, "low": low, "high": high})
    source = (
        resources.files("rechain.planners.policy").joinpath("curve.svg").read_text(encoding="utf-8")
    )
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return template.from_string(source).render(panels=panels)
