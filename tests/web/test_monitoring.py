import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from benchmarks.service import Connection


@pytest.fixture
def log_line(server, wait_until):
    def find(response):
        wanted = response.headers["x-request-id"]
        return wait_until(lambda: [e for e in server.logs() if e.get("request_id") == wanted])[0]

    return find


def test_a_request_is_counted_at_every_stage(client, server, log_line):
    series = {
        "requests": ("requests_total", {"route": "/detect", "status": "200"}),
        "timed": ("request_duration_seconds_count", {"route": "/detect"}),
        "words": ("words_total", {"model": "bilstm-crf"}),
        "metaphors": ("metaphors_total", {"model": "bilstm-crf"}),
        "other model": ("words_total", {"model": "mrbert"}),
        "pieces": ("batch_pieces_sum", {}),
        "padding": ("padding_pieces_total", {}),
    }
    stages = ("queue", "segment", "parse", "model", "reply")
    series |= {stage: ("stage_duration_seconds_sum", {"stage": stage}) for stage in stages}

    def read():
        return {k: server.metric(f"metaphorist_{n}", **labels) for k, (n, labels) in series.items()}

    before = read()
    fields = {"texts": ["Time flies.", "So do we all."], "model": "bilstm-crf", "threshold": 0}
    log_line(client.post("/detect", json=fields))
    added = {name: value - before[name] for name, value in read().items()}
    assert all(added.pop(stage) > 0 for stage in stages)
    assert added.pop("pieces") > 0
    assert added.pop("padding") >= 0
    assert added == {"requests": 1, "timed": 1, "words": 6, "metaphors": 6, "other model": 0}


def test_model_versions_are_exposed(server, detector):
    for name, version in detector.versions.items():
        assert server.metric("metaphorist_model_info", model=name, version=version) == 1


def test_a_log_line_has_the_replys_request_id(client, log_line):
    line = log_line(client.post("/detect", json={"text": "Time flies."}))
    assert abs((datetime.now(UTC) - datetime.fromisoformat(line["time"])).total_seconds()) < 300
    expected = {"level": "info", "route": "/detect", "status": 200, "model": "mrbert", "words": 2}
    assert expected.items() <= line.items()


@pytest.mark.parametrize(
    ("offered", "is_kept"), [("trace-7f.1", True), ('a "b" c', False), ("x" * 200, False)]
)
def test_a_callers_request_id_is_kept_if_it_is_plain(client, offered, is_kept):
    response = client.get("/models", headers={"x-request-id": offered})
    assert (response.headers["x-request-id"] == offered) == is_kept


def test_nothing_of_a_request_reaches_logs_or_metrics(client, server, log_line):
    client.post("/detect?text=Rosebud", json={"text": "Rosebud"})
    client.post("/detect", json={"text": "", "model": "Rosebud"})
    client.post("/detect", json={"Rosebud": 1})
    client.post("/detect", content="Rosebud")
    client.request("ROSEBUD", "/detect")
    client.get("/static/Rosebud")
    log_line(client.get("/Rosebud"))
    assert "rosebud" not in f"{server.logs()} {client.get('/metrics').text}".lower()


def test_a_log_that_nobody_reads_does_not_stall_the_server():
    command = [sys.executable, "-m", "metaphorist", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            port = int(json.loads(process.stderr.readline())["url"].rpartition(":")[2])
            with Connection(port, timeout_s=30) as connection:
                statuses = {connection.call("/nowhere").status for _ in range(1500)}  # 250 kB
            assert statuses == {404}
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
