"""The real server in a process of its own, and a client cheap enough to share its cores.

with Service("--threads", "2") as service:
    reply = service.detect(text="Prices soared.")
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.timing import seconds

SERVE = (sys.executable, "-m", "metaphorist", "serve")
HOST = "127.0.0.1"


def with_open_files(limit: int, command: Sequence[str] = SERVE) -> tuple[str, ...]:
    """The command, under a limit that it cannot raise."""
    return ("sh", "-c", f'ulimit -n {limit} && exec "$@"', "sh", *command)


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    content: bytes

    @property
    def code(self) -> str:
        return str(json.loads(self.content)["error"]["code"])

    @property
    def n_words(self) -> int:
        """Of the first document."""
        return int(json.loads(self.content)["documents"][0]["n_words"])


def encode_request(path: str, body: bytes | None = None) -> bytes:
    """A POST with a body, and a GET without."""
    if body is None:
        return f"GET {path} HTTP/1.1\r\nhost: {HOST}\r\n\r\n".encode()
    head = f"POST {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(body)}\r\n\r\n".encode() + body


class Connection:
    """One keep-alive connection. httpx would spend a third of a short request's time."""

    def __init__(self, port: int, *, timeout_s: float = 600) -> None:
        self.socket = socket.create_connection((HOST, port), timeout=timeout_s)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = self.socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_closed(self) -> bool:
        """Wait for what comes next, and say whether it is the end."""
        try:
            return not self._file.read(1)
        except ConnectionError:
            return True

    def call(self, path: str, body: bytes | None = None) -> Answer:
        self.socket.sendall(encode_request(path, body))
        return self.read()

    def read(self) -> Answer:
        """The next reply; a `ConnectionError` if it is cut short."""
        status = int(self._read_line().split()[1])
        headers = {}
        while line := self._read_line():
            name, _, value = line.partition(": ")
            headers[name] = value
        if "content-length" in headers:
            return Answer(status, headers, self._read_bytes(int(headers["content-length"])))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self._read_bytes(int(self._read_line(), 16)))
            self._read_line()
        return Answer(status, headers, b"".join(chunks))

    def close(self) -> None:
        self._file.close()
        self.socket.close()

    def _read_line(self) -> str:
        if not (line := self._file.readline()):
            raise ConnectionError("The server closed the connection.")
        return line.decode().rstrip()

    def _read_bytes(self, size: int) -> bytes:
        if len(content := self._file.read(size)) < size:
            raise ConnectionError("The server closed the connection.")
        return content


class Service:
    """`metaphorist serve` on a free port. It is ready when built; `ready_s` is how long it took."""

    def __init__(
        self, *flags: str, env: Mapping[str, str] | None = None, command: Sequence[str] = SERVE
    ) -> None:
        with socket.create_server((HOST, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("METAPHORIST_")}
        started = time.perf_counter()
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, "--port", str(self.port), *flags],
                env={**inherited, **(env or {})},
                stdout=log,
                stderr=log,
            )
        self._connection = self._wait_until_ready()
        self.ready_s = time.perf_counter() - started

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def connect(self) -> Connection:
        return Connection(self.port)

    def post(self, body: bytes) -> bytes:
        """`POST /detect` on one kept connection, and so from one thread at a time."""
        try:
            answer = self._connection.call("/detect", body)
        except ConnectionError:  # it was idle for too long
            self._connection.close()
            self._connection = self.connect()
            answer = self._connection.call("/detect", body)
        if answer.status != 200:
            raise RuntimeError(f"{answer.status}: {answer.content.decode()}")
        return answer.content

    def detect(self, **fields: Any) -> Any:
        return orjson.loads(self.post(orjson.dumps(fields)))

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the samples of this name that have these labels."""
        with self.connect() as connection:
            text = connection.call("/metrics").content.decode()
        families = text_string_to_metric_families(text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def logs(self) -> list[dict[str, Any]]:
        """The whole lines so far. The server writes them ten times a second."""
        return [json.loads(line) for line in self._log.read_bytes().split(b"\n")[:-1]]

    def memory_mb(self) -> float:
        """Resident now, with that of its workers and readers."""
        server, total_bytes = psutil.Process(self.process.pid), 0
        for process in (server, *server.children()):
            with suppress(psutil.NoSuchProcess):
                total_bytes += process.memory_info().rss
        return total_bytes / 1e6

    def peak_memory_mb(self) -> float:
        """The most that was ever resident in the server's own process. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def stop(self) -> None:
        self._connection.close()
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._folder.cleanup()

    def _wait_until_ready(self) -> Connection:
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                connection = self.connect()
                connection.call("/health/ready")
                return connection
            except ConnectionError:
                time.sleep(0.01)
        self.process.kill()
        raise RuntimeError(f"The server did not start: {self._log.read_text()}")


def sending_s(services: Sequence[Service], bodies: list[bytes], *, clients: int) -> float:
    """How long the services, in turn, take over these requests. Replies are not decoded."""

    def send(service: Service, body: bytes) -> None:
        with service.connect() as connection:
            if (answer := connection.call("/detect", body)).status != 200:
                raise SystemExit(answer.content.decode())

    with ThreadPoolExecutor(clients) as pool:
        return seconds(lambda: list(pool.map(send, cycle(services), bodies)))
