"""`rechain train demonstrations`."""

import json
from collections import Counter
from pathlib import Path

from ...errors import InputError
from ...graphs.components import make_components
from ...llm.models import chat_model
from ...planners.reader.writing import DemonstrationWriter
from ..display import out, progress, text


def write_demonstrations(
    catalog: Path, file: Path, count: int, model: str | None, seed: int
) -> None:
    """Each kept one is saved at once, so a run can be stopped and continued with another seed."""
    try:
        lines = file.open("a", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {file}: {error.strerror}.") from error
    outcomes = Counter[str]()
    with lines, progress() as report:
        parts = make_components(
            catalog, planner_model=chat_model(model), model="none", demonstrations=file
        )
        if file.read_bytes()[-1:] not in (b"", b"\n"):
            print(file=lines)
        for made in DemonstrationWriter(parts.engine, parts.planner, seed).attempts(count):
            if not isinstance(made, str):
                written = {"version": made.version} | made.model_dump(exclude_defaults=True)
                print(json.dumps(written, ensure_ascii=False), file=lines, flush=True)
            outcomes[made if isinstance(made, str) else "kept"] += 1
            report(f"Writing demonstrations: {outcomes.total()} of {count}")
    out.print(
        text(f"Kept {outcomes.pop('kept', 0)} of {count}. Use them with --demonstrations {file}")
    )
    for reason, times in outcomes.items():
        out.print(text(f"Dropped {times}: {reason}", "dim"))
