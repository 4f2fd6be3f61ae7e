"""What all requests of one server share."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from metaphorist.detector import Detector
from metaphorist.web.logs import Log
from metaphorist.web.metrics import Metrics
from metaphorist.web.refusals import Refusal
from metaphorist.web.settings import Settings
from metaphorist.web.transport.admission import Admission
from metaphorist.web.transport.connections import Bound, Connections, Wait
from metaphorist.web.uploads.readers import Readers
from metaphorist.web.workers.scheduler import Scheduler

PROBE_ROUTES = frozenset({"/health/live", "/health/ready", "/metrics", "/label-studio/health"})


class ServerState:
    def __init__(self, settings: Settings, detector: Detector) -> None:
        self.settings = settings
        self.detector = detector
        self.metrics = Metrics(detector)
        self.log = Log(settings.log_level, dropped=self.metrics.dropped_lines)
        self.connections = Connections()
        max_requests = self.connections.limit * 3 // 4
        self.admission = Admission(settings.queue_bytes, max_requests=max_requests)
        # One thread: decoding holds the GIL, and goes on when its client has left.
        self.decoder = ThreadPoolExecutor(1, "decoder")
        self.readers = Readers(settings.readers, timeout_s=settings.read_timeout_s)
        self.scheduler = Scheduler(
            detector, workers=settings.workers, metrics=self.metrics, log=self.log
        )
        self.is_draining = False
        self.last_client: tuple[str, int] | None = None  # the address and port of the last job
        self.metrics.busy_readers.set_function(lambda: self.readers.n_busy)
        self.metrics.queue_requests.set_function(lambda: len(self.admission))
        self.metrics.queue_bytes.set_function(lambda: self.admission.used_bytes)
        self.metrics.queue_capacity.set(settings.queue_bytes)
        self.metrics.connections.set_function(lambda: len(self.connections))
        self.metrics.connection_limit.set(self.connections.limit)
        self.metrics.ready.set_function(lambda: not (self.is_draining or self.scheduler.has_died))

    def check_live(self) -> None:
        if self.scheduler.has_died:
            raise Refusal("worker_died")

    def check_ready(self) -> None:
        self.check_live()
        if self.is_draining:
            raise Refusal("shutting_down", headers={"Retry-After": "1", "Connection": "close"})

    def record_request(
        self, request_id: str, method: str, route: str, status: int, time_s: float, **fields: Any
    ) -> None:
        self.metrics.count_request(route, status, time_s)
        level = "info"
        if status >= 500 and fields.get("code") != "shutting_down":
            level = "error"
        elif status == 200 and route in PROBE_ROUTES:
            level = "debug"
        self.log.write(
            level,
            "request",
            request_id=request_id,
            method=method,
            route=route,
            status=status,
            duration_ms=round(time_s * 1000, 2),
            **fields,
        )

    def record_drop(self, wait: Wait, bound: Bound) -> None:
        self.metrics.dropped_connections.labels(wait, bound).inc()
        level = "info" if bound == "timeout" else "warning"
        self.log.write(level, "connection_dropped", wait=wait, bound=bound)
