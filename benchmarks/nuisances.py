"""Clients that would stall a server: for the tests, the load benchmark and the soak."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from benchmarks.service import HOST, encode_request
from benchmarks.traffic import detect_request

_DRIP_INTERVAL_S = 1


class Nuisance(NamedTuple):
    """It sends its opening and reads nothing. Then it waits, sends a byte a second, or leaves."""

    opening: Callable[[], bytes]
    drips: bool = False
    leaves: bool = False


def _upload(promised_bytes: int, sent_bytes: int) -> Callable[[], bytes]:
    return lambda: encode_request("/detect", b" " * promised_bytes)[: sent_bytes - promised_bytes]


NUISANCES = {
    "silent": Nuisance(lambda: b""),
    "half-sent head": Nuisance(lambda: b"POST /detect HTTP/1.1\r\nx-slow: ", drips=True),
    "short slow upload": Nuisance(_upload(2000, 1), drips=True),
    "medium slow upload": Nuisance(_upload(10_000, 3000), drips=True),
    "long slow upload": Nuisance(_upload(5 * 2**20, 2 * 2**20 - 4096), drips=True),
    "stopped reader": Nuisance(lambda: detect_request(texts=[""] * 20_000)),
    "stopped reader of many replies": Nuisance(lambda: detect_request(texts=[""] * 600) * 20),
    "stopped reader of the page": Nuisance(lambda: encode_request("/static/page.css") * 60),
    "many sentences, then gone": Nuisance(
        lambda: detect_request(tokens=[["a"]] * 800_000), leaves=True
    ),
    "long sentence, then gone": Nuisance(
        lambda: detect_request(tokens=[["eat"] * 100_000]), leaves=True
    ),
}


@contextmanager
def pester(port: int, kind: str, n_clients: int) -> Iterator[list[socket.socket]]:
    """Keep so many clients of this kind at a local server, unless it closes them."""
    nuisance = NUISANCES[kind]
    opening = nuisance.opening()
    done = threading.Event()
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(n_clients)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.settimeout(60)
            with suppress(ConnectionError):
                client.connect((HOST, port))
                client.sendall(opening)
        if nuisance.leaves:
            done.wait(0.5)  # for its work to start
            stack.close()
        if nuisance.drips:
            dripping = threading.Thread(target=_drip, args=(clients, done))
            dripping.start()
            stack.callback(dripping.join)
            stack.callback(done.set)
        yield clients


def _drip(clients: list[socket.socket], done: threading.Event) -> None:
    while not done.wait(_DRIP_INTERVAL_S):
        for client in clients:
            with suppress(OSError):
                client.send(b" ")
