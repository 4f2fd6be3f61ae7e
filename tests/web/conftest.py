import time
from contextlib import ExitStack

import httpx
import pytest

from benchmarks.service import Service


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
