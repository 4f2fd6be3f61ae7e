"""Running the app: the socket, uvicorn, and a stop that finishes what was accepted."""

import asyncio
import ctypes
import gc
import logging
import math
import platform
import signal
import socket
import sys
import time
from types import FrameType

import uvicorn
from uvicorn.protocols.http.zttp_impl import ZttpProtocol

from metaphorist.detector import Detector
from metaphorist.errors import SetupError
from metaphorist.web.app import create_app
from metaphorist.web.refusals import Refusal, error_response
from metaphorist.web.settings import Settings
from metaphorist.web.state import ServerState
from metaphorist.web.transport.exchange import new_request_id

_MAX_OPEN_FILES = 10_240
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def serve(settings: Settings, detector: Detector) -> None:
    """Serve until SIGTERM or SIGINT."""
    state = ServerState(settings, detector)
    config = uvicorn.Config(
        create_app(state),
        http=_Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level=logging.ERROR,  # it warns of every h2c offer, which Java makes by default
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a load balancer's, so that it closes first
    )
    with _listen(settings) as listener, state.log.running():
        _tune_interpreter()
        allow_many_connections()
        state.scheduler.start()
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        state.log.write(
            "info", "started", url=url, models=detector.versions, threads=detector.threads
        )
        _Server(config, state).run([listener])
        state.scheduler.stop()
        state.log.write("info", "stopped")


def _listen(settings: Settings) -> socket.socket:
    try:
        found = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0])  # IPv4 first
        is_dual = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
        listener = socket.create_server(address, family=family, dualstack_ipv6=is_dual)
    except (OSError, UnicodeError) as error:
        raise SetupError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error}. "
            "Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allow_many_connections() -> None:
    """The usual 1,024 open files would run out just as the queue fills, and probes would fail."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _tune_interpreter() -> None:
    sys.setswitchinterval(0.001)  # how long a busy worker may keep the event loop from the GIL
    gc.freeze()  # a collection need not walk the modules and vocabularies again
    gc.set_threshold(20_000)  # above what a slice allocates, which then dies by reference count
    if platform.libc_ver()[0] == "glibc":
        # Left alone, it raises both to the largest block yet, and each thread keeps old bodies.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 512 * 1024)
        mallopt(_M_TRIM_THRESHOLD, 4 * 1024 * 1024)


class _Protocol(ZttpProtocol):
    """Not httptools, which loses the body of a request that offers an upgrade to HTTP/2."""

    def send_400_response(self, msg: str) -> None:
        if not (self.cycle and self.cycle.response_started and self.cycle.more_body):
            response = error_response(Refusal("invalid_http"), new_request_id())
            headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            head = b"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n" + headers
            self.transport.write(head + b"\r\n" + response.body)
        self.transport.close()


class _Server(uvicorn.Server):
    """Keeps listening while it drains, so that probes and scrapes are answered to the end."""

    def __init__(self, config: uvicorn.Config, state: ServerState) -> None:
        super().__init__(config)
        self._state = state

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = self._state.is_draining = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        state = self._state
        state.log.write("info", "draining", requests=len(state.admission))
        deadline = time.monotonic() + state.settings.shutdown_timeout_s
        while len(state.admission) and time.monotonic() < deadline and not self.force_exit:
            await asyncio.sleep(0.05)
        state.scheduler.fail_all("shutting_down")
        # What is left is for clients to read the ends of their replies.
        left_s = min(deadline - time.monotonic(), state.settings.client_timeout_s)
        self.config.timeout_graceful_shutdown = max(math.ceil(left_s), 1)
        await super().shutdown(sockets)
