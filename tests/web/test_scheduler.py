"""Turns, overload, faults and shutdown, on a server whose one worker can be held still."""

import json
import signal
import socket
import sys
from pathlib import Path

import pytest

from benchmarks.service import encode_request
from metaphorist.web.transport.guards import Admission

SENTENCE = "The old mill by the river swallowed our savings. "  # 9 words, 10 tokens


class Stage:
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


def code(answer):
    return json.loads(answer.content)["error"]["code"]


def n_words(answer):
    return json.loads(answer.content)["documents"][0]["n_words"]


def test_waiting_requests_share_a_slice_and_get_their_own_replies(stage):
    stage = stage()
    stage.hold()
    waiting = [stage.queue("word " * n) for n in range(1, 9)]
    stage.release()
    assert [n_words(connection.read()) for connection in waiting] == list(range(1, 9))
    stage.wait_until(lambda: stage.slices() >= 2)
    assert stage.slices() == 2


def test_a_short_request_does_not_wait_for_the_books_before_it(stage):
    stage = stage()
    stage.hold()
    stage.queue(SENTENCE * 1000)
    stage.queue("DIE. " + SENTENCE * 1000)  # its turn must not come before the short request's
    short = stage.queue("Time flies.")
    stage.release()
    assert short.read().status == 200


def test_long_requests_take_turns(stage):
    stage = stage()
    stage.hold("HOLD. " + SENTENCE * 1000 + "DIE")
    article = stage.queue(SENTENCE * 100)
    stage.release()
    assert n_words(article.read()) == 900


def test_a_full_queue_refuses_on_every_route_and_then_recovers(stage):
    stage = stage(queue_bytes=13_000)
    accepted = [stage.hold(), stage.queue("Two."), stage.queue("Three.")]
    refused = stage.send("Four.").read()
    assert (refused.status, code(refused)) == (429, "queue_full")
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
    assert (n_words(large.read()), n_words(short.read())) == (9001, 2)


def test_a_body_that_is_only_promised_takes_no_room(stage):
    stage = stage(queue_bytes=100_000)
    for _ in range(5):
        stage.send(raw=encode_request("/detect", b" " * 50_000)[:200])
    stage.wait_for("metaphorist_queue_requests", 5)
    assert stage.send(SENTENCE * 500).read().status == 200


def test_work_for_a_client_that_left_is_dropped(stage):
    stage = stage()
    started = stage.hold("HOLD. " + SENTENCE * 200 + "DIE")
    waiting = stage.queue("DIE")
    uploading = stage.send(raw=encode_request("/detect", stage.body("DIE"))[:-2])
    stage.wait_for("metaphorist_queue_requests", 3)
    for connection in (started, waiting, uploading):
        connection.close()
    stage.wait_for("metaphorist_requests_total", 3, status="499")
    assert stage.server.metric("metaphorist_queue_bytes") == 0
    stage.release()
    assert n_words(stage.send(SENTENCE * 500).read()) == 4500
    assert stage.status("/health/live") == 200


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
    assert (answer.status, code(answer)) == (408, "client_timeout")
    stage.wait_for("metaphorist_queue_requests", 0)


def test_a_failing_input_fails_only_its_own_request_and_is_not_quoted(stage):
    stage = stage()
    stage.hold()
    batch = [stage.queue(text) for text in ("Time flies.", "FAIL Rosebud", "Hope died.")]
    stage.release()
    before, failed, after = (connection.read() for connection in batch)
    assert (before.status, failed.status, after.status) == (200, 500, 200)
    assert code(failed) == "internal_error"
    assert stage.status("/health/live") == 200
    line = stage.wait_until(lambda: [e for e in stage.server.logs() if e["level"] == "error"])[0]
    assert (line["request_id"], line["exception"]) == (failed.headers["x-request-id"], "ValueError")
    assert "faulty_server.py" in line["traceback"][-1]
    assert "Rosebud" not in f"{failed} {stage.server.logs()}"


def test_a_failure_in_a_streamed_reply_cuts_the_connection(stage):
    stage = stage()
    with pytest.raises(ConnectionError):
        stage.send(SENTENCE * 500 + "FAIL").read()
    stage.wait_for("metaphorist_requests_total", 1, status="500")
    assert stage.send("Time flies.").read().status == 200


def test_when_a_worker_dies_waiting_requests_get_an_error_and_liveness_fails(stage):
    stage = stage()
    waiting = [stage.hold("HOLD DIE"), stage.queue("Time flies."), stage.queue(SENTENCE * 500)]
    stage.release()
    answers = [connection.read() for connection in waiting] + [stage.send("Later.").read()]
    assert [(answer.status, code(answer)) for answer in answers] == [(503, "worker_died")] * 4
    assert stage.status("/health/live") == stage.status("/health/ready") == 503
    stage.wait_for("metaphorist_workers", 0)


def test_sigterm_turns_readiness_off_and_finishes_accepted_requests(stage):
    stage = stage()
    accepted = [stage.hold(), stage.queue(SENTENCE * 1000)]
    stage.server.process.send_signal(signal.SIGTERM)
    stage.wait_until(lambda: stage.status("/health/ready") == 503)
    assert stage.status("/health/live") == 200
    assert code(stage.send("Too late.").read()) == "shutting_down"
    stage.release()
    assert [n_words(connection.read()) for connection in accepted] == [1, 9000]
    assert stage.server.process.wait(30) == 0
    assert stage.server.logs()[-1]["event"] == "stopped"


def test_requests_that_outlast_the_shutdown_timeout_get_503(stage):
    stage = stage(shutdown_timeout_s=0)
    held = stage.hold()
    stage.server.process.send_signal(signal.SIGTERM)
    answer = held.read()
    assert (answer.status, code(answer)) == (503, "shutting_down")
    stage.release()
    assert stage.server.process.wait(30) == 0


def test_a_flood_of_refusals_is_paced_and_a_few_are_not(stage):
    stage = stage(queue_bytes=1)
    stage.hold()
    connections = [stage.send("Again.") for _ in range(300)]
    assert {connection.read().status for connection in connections} == {429}
    admission = Admission(capacity_bytes=1)
    delays_s = [admission.refusal_delay_s(100) for _ in range(100_000)]
    assert set(delays_s[:100]) == {0}
    assert max(delays_s) == 2
