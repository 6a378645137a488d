"""Turns owners' files into typed items and events. Only builds import this, and pandas with it."""

from .events import Events, read_events
from .files import Source
from .items import Items, read_items
from .pages import read_pages

__all__ = ["Events", "Items", "Source", "read_events", "read_items", "read_pages"]
