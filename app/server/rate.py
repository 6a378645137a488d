"""Counts each client's requests."""

import ipaddress
import math
import time
from contextlib import suppress

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter


class Rate:
    def __init__(self, each_minute: int) -> None:
        self._limit = RateLimitItemPerMinute(each_minute)
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def wait(self, address: str) -> int:
        """The seconds that a client has to wait. If none, this request is counted."""
        with suppress(ValueError):
            given = ipaddress.IPv6Address(address)
            # One connection is given a whole IPv6 network.
            address = str(given.ipv4_mapped or ipaddress.IPv6Network((int(given), 64), False))
        if self._limiter.hit(self._limit, address):
            return 0
        free_at = self._limiter.get_window_stats(self._limit, address).reset_time
        return max(math.ceil(free_at - time.time()), 1)
