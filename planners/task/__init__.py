"""From a shopper's message to checked tool steps.

A reader looks at a `View` and writes commands. Each applies itself to a `Reading`, in the catalog's
terms. Its `Request` changes the `SearchState`, and that expands into a `Plan`.
"""

from .plan import Plan, make_plan
from .planner import Planner
from .request import Reading, Request
from .search import Profile, SearchState
from .view import View

__all__ = ["Plan", "Planner", "Profile", "Reading", "Request", "SearchState", "View", "make_plan"]
