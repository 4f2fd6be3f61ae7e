"""The real server, with MrBERT's calls of ONNX Runtime set apart from all else that it does.

With `timed`, the processor time in those calls is counted. With `replayed`, a batch that was seen
before gets its stored outputs, so that a second pass over a text runs without the encoder.
"""

import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.service import Service
from benchmarks.timing import seconds
from metaphorist import Detector
from metaphorist.web.settings import Settings
from metaphorist.web.transport.server import serve


class Encoder:
    def __init__(self, session: Any, total: Path, *, is_replayed: bool) -> None:
        self._session = session
        self._spent_s = np.memmap(total, np.float64, "r+")
        self._lock = threading.Lock()
        self._stored: dict[bytes, Any] | None = {} if is_replayed else None

    def run(self, names: None, inputs: dict[str, np.ndarray]) -> Any:
        if self._stored is not None:
            key = inputs["pieces"].tobytes()
            if key not in self._stored:
                self._stored[key] = self._session.run(names, inputs)
            return self._stored[key]
        started = time.thread_time()
        outputs = self._session.run(names, inputs)
        spent_s = time.thread_time() - started
        with self._lock:
            self._spent_s[0] += spent_s
        return outputs


def _service(mode: str, total: Path, threads: int) -> Service:
    np.zeros(1).tofile(total)
    root = Path(__file__).parents[1]
    program = f"import sys; sys.path.insert(0, {str(root)!r}); from {__name__} import main; main()"
    return Service(command=(sys.executable, "-c", program, mode, str(total), str(threads)))


def outside_s(warm_up: bytes, bodies: list[bytes], *, threads: int) -> float:
    """The server's processor time for these requests, less the encoder's."""
    with tempfile.TemporaryDirectory() as folder:
        total = Path(folder) / "total"
        with _service("timed", total, threads) as service:
            process = psutil.Process(service.process.pid)

            def clock() -> float:
                return sum(process.cpu_times()[:2]) - float(np.fromfile(total)[0])

            service.post(warm_up)
            return seconds(lambda: list(map(service.post, bodies)), clock=clock)


def ceiling_s(bodies: list[bytes]) -> float:
    """How long one thread takes over these requests when the encoder takes no time."""
    with (
        tempfile.TemporaryDirectory() as folder,
        _service("replayed", Path(folder) / "total", 1) as service,
    ):
        return min(seconds(lambda: list(map(service.post, bodies))) for _ in range(4))


def main() -> None:
    _, mode, total, threads, _, port = sys.argv
    detector = Detector.load("mrbert", device="cpu", threads=int(threads))
    model: Any = detector.models["mrbert"]
    model._session = Encoder(model._session, Path(total), is_replayed=mode == "replayed")
    serve(Settings.read(port=port, workers=1), detector)
