"""Running the app: the socket, uvicorn, and a stop that finishes what was accepted."""

import asyncio
import logging
import math
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from types import FrameType

import uvicorn

from metaphorist.detector import Detector
from metaphorist.errors import SetupError
from metaphorist.runtime.host import tune_interpreter
from metaphorist.web.app import create_app
from metaphorist.web.settings import Settings
from metaphorist.web.state import ServerState
from metaphorist.web.transport.protocol import Connection

_MAX_UNSENT_BYTES = 128 * 1024
# uvloop accepts one connection per listener in each of its turns, which are long under load.
_MORE_ACCEPTS = 0 if sys.platform == "win32" else 7
_TICKS_PER_SWEEP = 5  # uvicorn ticks ten times a second


def serve(settings: Settings, detector: Detector) -> int:
    """Serve until SIGTERM or SIGINT, or until a worker is lost for good. Gives the exit status."""
    state = ServerState(settings, detector)
    config = uvicorn.Config(
        create_app(state),
        http=partial(Connection, state=state),  # type: ignore[arg-type]
        ws="none",
        lifespan="off",
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a load balancer's, so that it closes first
    )
    with _listen(settings) as listener, state.log.running(), state.scheduler.running():
        tune_interpreter()
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        pool = state.scheduler.pool
        sizes = {"threads": pool.threads, "workers": pool.workers}
        state.log.write("info", "started", url=url, models=detector.versions, **sizes)
        _Server(config, state).run([listener, *(listener.dup() for _ in range(_MORE_ACCEPTS))])
        state.readers.close()
        if pool.failure:
            state.log.write("error", "worker_died", cause=str(pool.failure))
        state.log.write("info", "stopped")
    return int(state.scheduler.has_died)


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
    if hasattr(socket, "TCP_NOTSENT_LOWAT"):  # or the kernel hides megabytes of a reader's delay
        with suppress(OSError):
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MAX_UNSENT_BYTES)
    return listener


class _Server(uvicorn.Server):
    """Keeps listening while it drains, so that probes and scrapes are answered to the end."""

    def __init__(self, config: uvicorn.Config, state: ServerState) -> None:
        super().__init__(config)
        self._state = state

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = self._state.is_draining = True

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_PER_SWEEP == 0:
            self._state.connections.sweep()
        return await super().on_tick(counter) or self._state.scheduler.has_died

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        state = self._state
        state.log.write("info", "draining", requests=len(state.admission))
        deadline = time.monotonic() + state.settings.shutdown_timeout_s
        while len(state.admission) and time.monotonic() < deadline and not self.force_exit:
            if state.scheduler.has_died:
                break
            await asyncio.sleep(0.1)
            state.connections.sweep()
        state.scheduler.lanes.fail_all("shutting_down")
        # What is left is for clients to read the ends of their replies.
        left_s = min(deadline - time.monotonic(), state.settings.client_timeout_s)
        has_died = state.scheduler.has_died
        self.config.timeout_graceful_shutdown = 1 if has_died else max(math.ceil(left_s), 1)
        await super().shutdown(sockets)
