"""Prometheus metrics. No label takes its value from a request, so their number is bounded."""

from itertools import product
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
)

from metaphorist.detector import Detector
from metaphorist.runtime.model import Usage
from metaphorist.web.transport.connections import Bound, Wait
from metaphorist.web.workers.processes import Processes

_STAGES = ("queue", "segment", "parse", "model", "reply")
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)
_PIECES = tuple(2**power for power in range(4, 16))


class Metrics:
    def __init__(self, detector: Detector) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self.processes = Processes()
        self.registry.register(self.processes)
        self._requests = self._counter("requests", "Finished requests.", "route", "status")
        self._durations = self._histogram(
            "request_duration_seconds", "From a request's headers to its reply's end.", "route"
        )
        stages = self._histogram(
            "stage_duration_seconds", "Queue: per request. Others: per slice.", "model", "stage"
        )
        pieces = self._histogram(
            "batch_pieces", "Pieces in a batch, without padding.", "model", buckets=_PIECES
        )
        padding = self._counter("padding_pieces", "Pieces that only fill a batch.", "model")
        words = self._counter("words", "Words scored.", "model")
        metaphors = self._counter("metaphors", "Words at or above the threshold.", "model")
        info = self._gauge("model_info", "The loaded models.", "model", "version", "device")
        self.queue_requests = self._gauge("queue_requests", "Requests accepted and not finished.")
        self.queue_bytes = self._gauge("queue_bytes", "The room that they take in the queue.")
        self.queue_capacity = self._gauge("queue_capacity_bytes", "The queue's size.")
        self.workers = self._gauge("workers", "Inference threads that are alive.")
        self.worker_deaths = self._counter("worker_deaths", "Worker processes that died.")
        self.ready = self._gauge("ready", "1 while the server takes requests.")
        self.busy_readers = self._gauge("busy_readers", "Files being read.")
        self.connections = self._gauge("connections", "Open connections.")
        self.connection_limit = self._gauge("connection_limit", "The most that may be open.")
        self.dropped_connections = self._counter(
            "connections_dropped", "Connections closed on a client that was late.", "wait", "bound"
        )
        self.dropped_lines = self._counter("log_lines_dropped", "Lines lost to a blocked log.")

        # Series that start at zero let rate() see their first event.
        names = list(detector.models)
        self._stages = {name: [stages.labels(name, s) for s in _STAGES] for name in names}
        self._batches = {name: (pieces.labels(name), padding.labels(name)) for name in names}
        self._counts = {name: (words.labels(name), metaphors.labels(name)) for name in names}
        self._routes: dict[tuple[str, int], tuple[Counter, Histogram]] = {}
        for status in (200, 429, 500, 503):
            self._route_series("/detect", status)
        for wait, bound in product(get_args(Wait), get_args(Bound)):
            self.dropped_connections.labels(wait, bound)
        for name, model in detector.models.items():
            info.labels(name, detector.versions[name], model.device).set(1)

    def count_request(self, route: str, status: int, duration_s: float) -> None:
        count, duration = self._routes.get((route, status)) or self._route_series(route, status)
        count.inc()
        duration.observe(duration_s)

    def count_wait(self, model: str, wait_s: float) -> None:
        self._stages[model][0].observe(wait_s)

    def count_slice(self, model: str, usage: Usage) -> None:
        times = (usage.segment_s, usage.parse_s, usage.model_s, usage.reply_s)
        for stage, duration_s in zip(self._stages[model][1:], times, strict=True):
            stage.observe(duration_s)
        pieces, padding = self._batches[model]
        for n_pieces, n_padding in usage.batches:
            pieces.observe(n_pieces)
            padding.inc(n_padding)

    def count_words(self, model: str, *, n_words: int, n_metaphors: int) -> None:
        words, metaphors = self._counts[model]
        words.inc(n_words)
        metaphors.inc(n_metaphors)

    def _route_series(self, route: str, status: int) -> tuple[Counter, Histogram]:
        series = self._requests.labels(route, status), self._durations.labels(route)
        self._routes[route, status] = series
        return series

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"metaphorist_{name}", meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"metaphorist_{name}", meaning, labels, registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, *labels: str, buckets: tuple[float, ...] = _SECONDS
    ) -> Histogram:
        return Histogram(
            f"metaphorist_{name}", meaning, labels, registry=self.registry, buckets=buckets
        )
