"""Prometheus metrics, for whoever has the token."""

import hmac
from collections.abc import Iterable, Iterator

from flask import Blueprint, Response, abort, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from app.core.context import settings
from app.core.deferred_writes import writes
from app.core.engine_state import engine_state
from app.live.senders import senders
from app.operations import readings
from app.operations.watch import watch

blueprint = Blueprint("metrics", __name__)


class _Campus(Collector):
    def collect(self) -> Iterator[Metric]:
        engine, lectures, disk = engine_state(), readings.running_lectures(), readings.disk()
        for name, meaning, value in (
            ("engine_up", "1 while captions can be made", not engine.outage),
            ("storage_up", "0 while captions are held in memory", not writes().problem),
            ("problems", "Problems on the operations page", len(watch().checks.problems())),
            ("lectures", "Running lectures", len(lectures)),
            ("readers", "Readers of running lectures", sum(each.readers for each in lectures)),
            ("hall_computers", "Connected halls' computers", len(senders().halls)),
            ("disk_free_bytes", "Free space for the data folder", disk.free),
            ("disk_size_bytes", "Size of the data folder's disk", disk.total),
        ):
            yield GaugeMetricFamily(f"audimax_{name}", meaning, value)
        workers = engine.workers
        yield _by(
            "worker", "worker_capacity", "Lectures that it carries", ((w.name, w.capacity) for w in workers)
        )
        yield _by("worker", "worker_lectures", "Lectures that it has", ((w.name, w.streams) for w in workers))
        delays = ((each.hall, each.delay_s) for each in lectures)
        yield _by("hall", "delay_seconds", "From a spoken word to its caption", delays)
        backlogs = ((each.hall, each.backlog_s) for each in lectures)
        yield _by("hall", "backlog_seconds", "Audio that waits for a worker", backlogs)


def _by(label: str, name: str, meaning: str, values: Iterable[tuple[str | None, float | None]]) -> Metric:
    """Lectures outside the halls share the empty label, which shows the worst of them."""
    family = GaugeMetricFamily(f"audimax_{name}", meaning, labels=[label])
    for key, value in dict(sorted((key or "", value) for key, value in values if value is not None)).items():
        family.add_metric([key], value)
    return family


_registry = CollectorRegistry()
_registry.register(_Campus())
ProcessCollector(registry=_registry)


@blueprint.get("/metrics")
def scrape() -> Response:
    token, given = settings().metrics_token, request.headers.get("Authorization", "")
    if not (token and hmac.compare_digest(given.encode(), f"Bearer {token.get_secret_value()}".encode())):
        abort(403)
    return Response(generate_latest(_registry), content_type=CONTENT_TYPE_LATEST)
