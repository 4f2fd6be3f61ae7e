import json
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from benchmarks.service import Service, encode_request


@pytest.fixture(scope="session")
def server():
    """The real `metaphorist serve`, on its defaults."""
    with Service() as service:
        yield service


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def start_server():
    """Starts servers with flags and `env`, for this test alone."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Service(*flags, **options))


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)
        return result

    return wait


class Stage:
    """A server whose one worker can be held still."""

    def __init__(self, start_server, gate, wait_until, settings):
        command = (sys.executable, str(Path(__file__).with_name("faulty_server.py")), str(gate))
        env = {f"METAPHORIST_{name.upper()}": str(value) for name, value in settings.items()}
        self.server = start_server(command=command, env=env)
        self.gate = gate
        self.wait_until = wait_until
        self.connections = []

    def send(self, text=None, *, raw=None):
        connection = self.server.connect()
        connection.socket.sendall(raw or encode_request("/detect", self.body(text)))
        self.connections.append(connection)
        return connection

    def queue(self, text):
        """Send a request, and see it accepted."""
        before = self.server.metric("metaphorist_queue_requests")
        connection = self.send(text)
        self.wait_for("metaphorist_queue_requests", before + 1)
        return connection

    def hold(self, text="HOLD"):
        connection = self.send(text)
        self.wait_until(self.gate.with_suffix(".held").exists)
        return connection

    def release(self):
        self.gate.touch()

    def status(self, path):
        return self.send(raw=encode_request(path)).read().status

    def wait_for(self, metric, value, **labels):
        self.wait_until(lambda: self.server.metric(metric, **labels) == value)

    def slices(self):
        return self.server.metric("metaphorist_stage_duration_seconds_count", stage="model")

    @staticmethod
    def body(text):
        return json.dumps({"text": text}).encode()


@pytest.fixture
def stage(start_server, tmp_path, wait_until):
    stages = []

    def start(**settings):
        stages.append(Stage(start_server, tmp_path / "gate", wait_until, settings))
        return stages[0]

    yield start
    stages[0].release()
    for connection in stages[0].connections:
        connection.close()
