"""The catalog that is being served, which gives way to a newer build of its folder."""

import logging
import time
from functools import lru_cache
from typing import NamedTuple

from ...catalog import Catalog, read_manifest
from ...errors import RechainError
from ...graphs.components import restricted
from ...graphs.state import Json
from ..opening import Opened
from .welcome import starters_of, welcome

RETRY_SECONDS = 8
_LOG = logging.getLogger("rechain")


class Edition(NamedTuple):
    """A turn keeps the one that it began with."""

    agent: Opened
    welcome: Json

    @property
    def catalog(self) -> Catalog:
        return self.agent.components.engine.catalog


class Live:
    def __init__(self, agent: Opened, is_warm: bool = True) -> None:
        self._is_warm, self._next_try = is_warm, 0.0
        self.edition, self.storage = _edition(agent), agent.storage
        self._tried, self._within = self.edition.catalog.data.name, lru_cache(256)(_restricted)

    def within(self, where: str | None) -> tuple[Catalog, list[Json]]:
        """The catalog and the starters under a fixed condition. One that cannot run is refused."""
        edition = self.edition
        if where:
            return self._within(edition.catalog, where)
        return edition.catalog, edition.welcome["starters"]

    def catch_up(self) -> bool:
        """Whether a newer build was taken up. One that cannot be opened leaves the old one on."""
        try:
            latest = read_manifest(self.edition.catalog.data.parent).data
        except RechainError:
            # The folder may be in the middle of being copied.
            return False
        is_new = latest != self._tried
        is_waiting = not is_new and time.monotonic() < self._next_try
        if is_waiting or latest == self.edition.catalog.data.name:
            return False
        self._tried, self._next_try = latest, time.monotonic() + RETRY_SECONDS
        try:
            agent = self.edition.agent.reopened()
            if self._is_warm:
                agent.warm_up()
            self.edition = _edition(agent)
        except RechainError as error:
            if is_new:
                _LOG.error("The earlier catalog is still served. %s", error)
            return False
        self._within.cache_clear()
        restricted.cache_clear()
        return True


def _edition(agent: Opened) -> Edition:
    return Edition(agent, welcome(agent.components.engine.catalog))


def _restricted(catalog: Catalog, where: str) -> tuple[Catalog, list[Json]]:
    narrowed = catalog.restricted(where)
    return narrowed, starters_of(narrowed)
