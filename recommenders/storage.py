"""Saves a ranker as arrays and JSON, and maps it back into memory."""

from pathlib import Path

from .content import Popularity, SharedAttributes, TextLikeness
from .itemcf import ItemCF, Transitions
from .ranker import Blend, Ranker
from .sasrec import SASRec
from .scoring import Scorer, load_array, load_sparse, save_array, save_sparse

_BLEND = "blend.json"


def save_ranker(folder: Path, ranker: Ranker) -> None:
    for name, part in ranker.parts.items():
        match part:
            case Popularity():
                save_array(folder, name, part.logs)
            case TextLikeness():
                save_array(folder, name, part.topics)
            case ItemCF():
                save_sparse(folder, name, part.neighbours)
            case Transitions():
                save_sparse(folder, name, part.odds)
            case SharedAttributes():
                save_sparse(folder, f"{name}.by-item", part.by_item)
                save_sparse(folder, f"{name}.by-value", part.by_value)
            case SASRec():
                part.save(folder)
    (folder / _BLEND).write_text(ranker.blend.model_dump_json(indent=1), encoding="utf-8")


def load_ranker(folder: Path) -> Ranker:
    blend = Blend.model_validate_json((folder / _BLEND).read_bytes())
    parts: dict[str, Scorer] = {
        "popularity": Popularity(load_array(folder, "popularity")),
        "text": TextLikeness(load_array(folder, "text")),
        "attributes": SharedAttributes(
            load_sparse(folder, "attributes.by-item"), load_sparse(folder, "attributes.by-value")
        ),
    }
    for name, kind in {"itemcf": ItemCF, "nearby": ItemCF, "transitions": Transitions}.items():
        if (folder / f"{name}.shape.npy").exists():
            parts[name] = kind(load_sparse(folder, name))
    if "sasrec" in blend.history:
        parts["sasrec"] = SASRec.load(folder)
    return Ranker(parts, blend)
