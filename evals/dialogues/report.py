"""One HTML file with a run's figures, its plot and its transcripts. It has no script."""

from importlib import resources

from jinja2 import Environment, StrictUndefined

from ...graphs.state import Json
from .runs import Run
from .scoring import LABELS, MEASURES, figure_rows, remarks

SHOWN_ITEMS = 20


def write_report(run: Run, scores: Json) -> None:
    source = (
        resources.files("rechain.evals.dialogues")
        .joinpath("report.html")
        .read_text(encoding="utf-8")
    )
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    measure = MEASURES[run.head.protocol]
    page = template.from_string(source).render(
        scores=scores,
        rows=figure_rows(scores),
        remarks=remarks(scores),
        labels=LABELS,
        shown_items=SHOWN_ITEMS,
        dialogues=[(t, {} if t.ending == "server" else measure(t)) for t in run.transcripts()],
    )
    run.write("report.html", page)
