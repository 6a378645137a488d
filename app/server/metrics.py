"""What the server counts, for Prometheus. Each process has its own figures."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from ...graphs.state import Json

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        own: Json = {"namespace": "rechain", "registry": registry}
        self.responses = Counter("responses", "HTTP responses.", ["status"], **own)
        self.turns = Counter("turns", "Answered turns.", ["kind", "act"], **own)
        self.failures = Counter("failed_turns", "Turns that failed.", ["status"], **own)
        self.seconds = Histogram(
            "turn_seconds", "A turn's time.", ["kind"], buckets=_SECONDS, **own
        )
        self.running = Gauge("running_turns", "Turns under way.", **own)
        self.actions = Counter("actions", "Clicks and additions to the cart.", ["action"], **own)
        self.items = Gauge("catalog_items", "Items on offer.", **own)
        self.reloads = Counter("catalog_reloads", "Newer builds taken up.", **own)
