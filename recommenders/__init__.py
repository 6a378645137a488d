"""ItemCF, SASRec and text vectors behind one contract, and the build that trains them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .engine import Engine
from .ranker import Ranker
from .scoring import Scorer, Taste

if TYPE_CHECKING:
    from .build import build_catalog, refresh_catalog

__all__ = ["Engine", "Ranker", "Scorer", "Taste", "build_catalog", "refresh_catalog"]


def __getattr__(name: str) -> Any:
    # Serving never reads owners' files, and starts a second sooner without their libraries.
    if name in ("build_catalog", "refresh_catalog"):
        return getattr(import_module(".build", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
