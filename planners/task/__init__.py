"""From a shopper's message to checked tool steps.

The LLM fills a `Form`. Code links it to the catalog as a `Request`, folds that into the
conversation's `Wishes`, and expands those into a `Plan`.
"""

from .demonstrations import Demonstration, Demonstrations, read_demonstrations
from .form import Form
from .plan import Plan, make_plan
from .planner import Planner
from .request import Reading, Request
from .wishes import Wishes

__all__ = [
    "Demonstration",
    "Demonstrations",
    "Form",
    "Plan",
    "Planner",
    "Reading",
    "Request",
    "Wishes",
    "make_plan",
    "read_demonstrations",
]
