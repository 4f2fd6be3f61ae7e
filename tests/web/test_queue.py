"""Room in the queue, overload and shutdown, on a server whose one worker can be held still."""

import json
import signal
import socket
import time

import pytest

from benchmarks.service import encode_request

SENTENCE = "The old mill by the river swallowed our savings. "  # 9 words, 10 tokens


def test_a_full_queue_refuses_on_every_route_and_then_recovers(stage):
    stage = stage(queue_bytes=13_000)
    accepted = [stage.hold(), stage.queue("Two."), stage.queue("Three.")]
    refused = stage.send("Four.").read()
    assert (refused.status, refused.code) == (429, "queue_full")
    assert int(refused.headers["retry-after"]) >= 1
    assert stage.send(raw=encode_request("/label-studio/predict", b"{}")).read().status == 429
    assert stage.status("/health/live") == stage.status("/health/ready") == 200
    stage.release()
    assert [connection.read().status for connection in accepted] == [200] * 3
    assert stage.send("Four.").read().status == 200
    stage.wait_for("metaphorist_queue_bytes", 0)


def test_a_request_larger_than_the_queue_is_taken_and_leaves_room(stage):
    stage = stage(queue_bytes=20_000)
    large = stage.hold("HOLD. " + SENTENCE * 1000)
    short = stage.queue("Time flies.")
    assert stage.send(SENTENCE * 1000).read().status == 429
    stage.release()
    assert (large.read().n_words, short.read().n_words) == (9001, 2)


def test_a_body_that_is_only_promised_takes_no_room(stage):
    stage = stage(queue_bytes=100_000)
    for _ in range(5):
        stage.send(raw=encode_request("/detect", b" " * 50_000)[:200])
    stage.wait_for("metaphorist_queue_requests", 5)
    assert stage.send(SENTENCE * 500).read().status == 200


def test_a_client_that_stops_reading_stops_its_work_and_is_dropped(stage):
    stage = stage(client_timeout_s=0.5)
    empty_documents = json.dumps({"texts": [""] * 99_999 + ["DIE"]}).encode()  # 13 MB of reply
    connection = stage.send(raw=encode_request("/detect", empty_documents))
    connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    stage.wait_for("metaphorist_requests_total", 1, status="499")
    assert stage.send("Time flies.").read().status == 200
    with pytest.raises(ConnectionError):
        connection.read()


def test_a_client_that_stops_sending_gets_408(stage):
    stage = stage(client_timeout_s=0.2)
    answer = stage.send(raw=encode_request("/detect", stage.body("Time flies."))[:-2]).read()
    assert (answer.status, answer.code) == (408, "client_timeout")
    stage.wait_for("metaphorist_queue_requests", 0)


def test_sigterm_turns_readiness_off_and_finishes_accepted_requests(stage):
    stage = stage()
    accepted = [stage.hold(), stage.queue(SENTENCE * 1000)]
    stage.server.process.send_signal(signal.SIGTERM)
    stage.wait_until(lambda: stage.status("/health/ready") == 503)
    assert stage.status("/health/live") == 200
    assert stage.send("Too late.").read().code == "shutting_down"
    stage.release()
    assert [connection.read().n_words for connection in accepted] == [1, 9000]
    assert stage.server.process.wait(30) == 0
    assert stage.server.logs()[-1]["event"] == "stopped"


def test_requests_that_outlast_the_shutdown_timeout_get_503(stage):
    stage = stage(shutdown_timeout_s=0)
    held = stage.hold()
    stage.server.process.send_signal(signal.SIGTERM)
    answer = held.read()
    assert (answer.status, answer.code) == (503, "shutting_down")
    stage.release()
    assert stage.server.process.wait(30) == 0


def test_long_requests_cannot_take_the_room_of_short_ones(stage):
    stage = stage(queue_bytes=80_000)
    stage.hold()
    long = [stage.send("So. " + " " * 3000) for _ in range(20)]
    stage.wait_for("metaphorist_requests_total", 11, status="429")
    short = stage.queue("Time flies.")
    stage.release()
    assert short.read().status == 200
    assert sorted(connection.read().status for connection in long) == [200] * 9 + [429] * 11


def test_a_stalled_upload_gives_its_room_to_a_request_that_needs_it(stage):
    stage = stage(queue_bytes=100_000, client_timeout_s=3600)
    stalled = stage.send(raw=encode_request("/detect", b" " * 60_000)[:-1])
    stage.wait_until(lambda: stage.server.metric("metaphorist_queue_bytes") > 50_000)
    with stage.server.connect() as other:
        body = stage.body("So." + " " * 60_000)
        stage.wait_until(lambda: other.call("/detect", body).status == 200)
    assert stalled.read().code == "client_timeout"
    dropped = "metaphorist_connections_dropped_total"
    assert stage.server.metric(dropped, wait="slow_upload", bound="queue") == 1


def test_a_few_refusals_are_quick_and_a_flood_of_them_is_paced(stage):
    stage = stage(queue_bytes=1)
    stage.hold()
    # A refusal is booked by the size that it promises: each of these costs a tenth of a second.
    head = encode_request("/detect", b" " * 5_000_000).rstrip(b" ")
    head = head.replace(b"host:", b"expect: 100-continue\r\nhost:")

    def refuse(n_requests):
        started = time.monotonic()
        connections = [stage.send(raw=head) for _ in range(n_requests)]
        assert {connection.read().status for connection in connections} == {429}
        return time.monotonic() - started

    refuse(3)
    assert refuse(100) > 1.5
    held_ms = [line["duration_ms"] for line in stage.server.logs() if line.get("status") == 429]
    assert min(held_ms[:3]) < 1000
