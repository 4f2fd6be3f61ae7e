"""Malformed HTTP, and clients that keep the server waiting."""

import json
import socket
import time
from contextlib import ExitStack

import psutil
import pytest

from benchmarks.nuisances import NUISANCES, pester
from benchmarks.service import Connection, Service, encode_request, with_open_files
from metaphorist.web.transport.connections import allow_open_files

DROPPED = "metaphorist_connections_dropped_total"
BODY = b'{"text": "Time flies.", "model": "bilstm-crf"}'
POST = b"POST /detect HTTP/1.1\r\nhost: a\r\n"
H2C = b"connection: Upgrade, HTTP2-Settings\r\nupgrade: h2c\r\nhttp2-settings: AAMAAABk\r\n"


@pytest.fixture(scope="module")
def impatient():
    with Service("--client-timeout-s", "2", "--threads", "1") as service:
        yield service


@pytest.fixture(scope="module")
def cramped():
    """Only its bound on connections can make room: it would wait an hour for any client."""
    flags = ("--client-timeout-s", "3600", "--threads", "2")
    with Service(*flags, command=with_open_files(256)) as service:
        yield service


@pytest.mark.parametrize(
    ("request_bytes", "route"),
    [
        (b"Rosebud\r\n\r\n", "other"),
        (b"\x16\x03\x01\x02\x00\x01\x00", "other"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "other"),
        (b"CONNECT a:1 HTTP/1.1\r\nhost: a\r\n\r\n", "other"),
        (POST + b"content-length: many\r\n\r\n", "other"),
        (POST + b"content-length: -1\r\n\r\n", "other"),
        (POST + b"content-length: 2, 3\r\n\r\n", "other"),
        (POST + b"content-length: 2\r\ntransfer-encoding: chunked\r\n\r\n", "other"),
        pytest.param(POST + b"a: " + b"b" * 70_000 + b"\r\n\r\n", "other", id="long header"),
        pytest.param(POST + b"a: " + b"b" * 3_000_000, "other", id="endless header"),
        pytest.param(POST + b"a: b\r\n" * 300, "other", id="many headers"),
        (POST + b"transfer-encoding: chunked\r\n\r\nnot hex\r\n", "/detect"),
    ],
)
def test_invalid_http_gets_400_and_is_logged_and_counted(server, wait_until, request_bytes, route):
    def count():
        return server.metric("metaphorist_requests_total", route=route, status="400")

    before = count()
    with server.connect() as connection:
        connection.socket.sendall(request_bytes)
        answer = connection.read()
        assert connection.is_closed()
    request_id = answer.headers["x-request-id"]
    assert (answer.status, answer.code) == (400, "invalid_http")
    assert json.loads(answer.content)["error"]["request_id"] == request_id
    [line] = wait_until(lambda: [e for e in server.logs() if e.get("request_id") == request_id])
    assert (line["status"], line["code"], line["route"]) == (400, "invalid_http", route)
    assert count() == before + 1


@pytest.mark.parametrize("piece_bytes", [7, 10_000])
def test_offers_to_upgrade_are_ignored_whatever_the_framing(server, piece_bytes):
    sized = POST + H2C + b"content-length: %d\r\n\r\n%s" % (len(BODY), BODY)
    chunked = POST + H2C + b"transfer-encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n"
    sent = sized + chunked % (len(BODY), BODY) + sized
    with server.connect() as connection:
        for start in range(0, len(sent), piece_bytes):
            connection.socket.sendall(sent[start : start + piece_bytes])
            time.sleep(0.001)
        assert [connection.read().n_words for _ in range(3)] == [2, 2, 2]


def test_pipelined_requests_are_answered_in_order_before_a_malformed_one(server):
    bodies = [json.dumps({"text": "word " * n}).encode() for n in (300, 1, 2)]
    with server.connect() as connection:
        connection.socket.sendall(b"".join(encode_request("/detect", b) for b in bodies) + b"?!")
        assert [connection.read().n_words for _ in bodies] == [300, 1, 2]
        assert connection.read().code == "invalid_http"


def test_a_pipeline_has_a_limit(server):
    with server.connect() as connection:
        connection.socket.sendall(encode_request("/health/live") * 400)
        assert [connection.read().status for _ in range(66)] == [200] * 65 + [400]
        assert connection.is_closed()


def test_clients_that_keep_the_server_waiting_are_closed_logged_and_counted(impatient, wait_until):
    waits = {"silent": 1, "half_sent": 1, "slow_upload": 2, "slow_reader": 2}
    process = psutil.Process(impatient.process.pid)
    with (
        pester(impatient.port, "silent", 1),
        pester(impatient.port, "half-sent head", 1) as [half_sent],
        pester(impatient.port, "short slow upload", 1),
        pester(impatient.port, "long slow upload", 1) as [uploading],
        pester(impatient.port, "stopped reader", 1),
        pester(impatient.port, "stopped reader of many replies", 1),
    ):
        wait_until(
            lambda: sum(bool(c.raddr) for c in process.net_connections()) <= 1
        )  # the fixture's
        assert half_sent.recv(12) == uploading.recv(12) == b"HTTP/1.1 408"
    assert {wait: impatient.metric(DROPPED, wait=wait, bound="timeout") for wait in waits} == waits
    wait_until(lambda: {line.get("wait") for line in impatient.logs()} == {None, *waits})
    assert impatient.metric("metaphorist_queue_requests") == 0


def test_a_slow_and_steady_client_may_take_longer_than_the_timeout(impatient):
    request = encode_request("/detect", json.dumps({"texts": [""] * 20_000}).encode())
    request = request.replace(b"host:", b"connection: close\r\nhost:")
    reply = b""
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16_384)
        client.connect(("127.0.0.1", impatient.port))
        for start in range(0, len(request), 2000):
            client.sendall(request[start : start + 2000])
            time.sleep(0.07)
        while piece := client.recv(16_384):
            reply += piece
            time.sleep(0.02)
    assert reply.startswith(b"HTTP/1.1 200")
    assert reply.endswith(b"]}\r\n0\r\n\r\n")


@pytest.mark.parametrize("kind", NUISANCES)
def test_a_sentence_and_a_probe_are_answered_beside_any_such_clients(cramped, wait_until, kind):
    n_clients = 10 if kind == "long slow upload" or NUISANCES[kind].leaves else 300
    with pester(cramped.port, kind, n_clients):
        with Connection(cramped.port, timeout_s=20) as connection:
            assert connection.call("/health/live").status == 200
            assert connection.call("/detect", BODY).n_words == 2
        # One that is being answered is never closed for room, so a burst can pass the limit.
        assert wait_until(lambda: cramped.metric("metaphorist_connections") <= 192)
    wait_until(lambda: cramped.metric("metaphorist_queue_requests") == 0)
    assert not [line for line in cramped.logs() if line["level"] == "error"]


def test_making_room_for_connections_is_logged_and_counted(cramped, wait_until):
    before = cramped.metric(DROPPED, wait="silent", bound="connections")
    with pester(cramped.port, "silent", 260):
        assert cramped.metric(DROPPED, wait="silent", bound="connections") >= before + 260 - 192
    assert cramped.metric("metaphorist_connection_limit") == 192
    line = {"level": "warning", "event": "connection_dropped", "wait": "silent"}
    wait_until(lambda: any(line.items() <= other.items() for other in cramped.logs()))


def test_unfinished_heads_hold_a_bounded_amount_of_memory(start_server, wait_until):
    if allow_open_files() < 2000:
        pytest.skip("needs 2,000 open files")
    server = start_server("--client-timeout-s", "3600", "--threads", "1")
    head = POST + b"a: " + b"b" * 60_000
    with ExitStack() as stack:
        for _ in range(1200):
            stack.enter_context(server.connect()).socket.sendall(head)
        n_dropped = 1200 - 64 * 2**20 // len(head)
        wait_until(lambda: server.metric(DROPPED, wait="half_sent", bound="memory") == n_dropped)
