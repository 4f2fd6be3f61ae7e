"""Prometheus's process metrics, for the server together with its workers."""

from collections.abc import Callable, Iterable, Iterator

from prometheus_client import Metric, ProcessCollector
from prometheus_client.registry import Collector

_MEMORY = ("process_resident_memory_bytes", "process_virtual_memory_bytes")
_CPU = "process_cpu_seconds"


class Processes(Collector):
    """Memory and processor time are sums. The rest is the front process's own."""

    def __init__(self) -> None:
        self.workers: Callable[[], Iterable[int]] = list
        self._own = ProcessCollector(registry=None)
        self._cpu_s: dict[int, float] = {}  # dead workers stay, as a counter must not fall

    def collect(self) -> Iterator[Metric]:
        added = dict.fromkeys(_MEMORY, 0.0)
        for pid in self.workers():
            for metric in ProcessCollector(pid=pid.__int__, registry=None).collect():
                if metric.name in added:
                    added[metric.name] += metric.samples[0].value
                elif metric.name == _CPU:
                    self._cpu_s[pid] = metric.samples[0].value
        added[_CPU] = sum(self._cpu_s.values())
        for metric in self._own.collect():
            extra = added.get(metric.name, 0)
            metric.samples = [s._replace(value=s.value + extra) for s in metric.samples]
            yield metric
