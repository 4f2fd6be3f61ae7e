"""What all requests of one server share."""

from metaphorist.detector import Detector
from metaphorist.web.logs import Log
from metaphorist.web.metrics import Metrics
from metaphorist.web.refusals import Refusal
from metaphorist.web.settings import Settings
from metaphorist.web.transport.guards import Admission
from metaphorist.web.workers.scheduler import Scheduler


class ServerState:
    def __init__(self, settings: Settings, detector: Detector) -> None:
        self.settings = settings
        self.detector = detector
        self.metrics = Metrics(detector)
        self.log = Log(settings.log_level, dropped=self.metrics.dropped_lines)
        self.admission = Admission(settings.queue_bytes)
        self.scheduler = Scheduler(detector, metrics=self.metrics, log=self.log)
        self.is_draining = False
        self.metrics.queue_requests.set_function(lambda: len(self.admission))
        self.metrics.queue_bytes.set_function(lambda: self.admission.used_bytes)
        self.metrics.queue_capacity.set(settings.queue_bytes)
        self.metrics.ready.set_function(lambda: not (self.is_draining or self.scheduler.has_died))

    def check_live(self) -> None:
        if self.scheduler.has_died:
            raise Refusal("worker_died")

    def check_ready(self) -> None:
        self.check_live()
        if self.is_draining:
            raise Refusal("shutting_down", headers={"Retry-After": "1", "Connection": "close"})
