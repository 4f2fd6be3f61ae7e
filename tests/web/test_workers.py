"""A server with worker processes, beside one without."""

import json
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from benchmarks.service import Service, encode_request
from metaphorist.runtime.manifest import shipped_folder

BOOK = "The old mill by the river swallowed our savings 🚀. We fought on. " * 400
RUN_ON = ["and", "we", "🚀", "attacked", "ideas"] * 200


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if "--multiprocessing-fork" in child.cmdline()]


def ask(server, **fields):
    connection = server.connect()
    try:
        connection.socket.sendall(encode_request("/detect", json.dumps(fields).encode()))
        answer = connection.read()
    finally:
        connection.close()
    assert answer.status == 200, answer.content
    return json.loads(answer.content)


@pytest.fixture(scope="module")
def pooled():
    with Service("--workers", "2", "--default-model", "bilstm-crf") as server:
        yield server


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "Prices soared.", "model": "mrbert"},
        {"texts": ["", BOOK, " ".join(RUN_ON * 2), "Hope died."], "offset_unit": "utf16"},
        {"tokens": [["Go"], RUN_ON, ["!"] * 900, ["Go"]], "include": "metaphors"},
        {"tokens": [RUN_ON], "offset_unit": "utf16"},
        {"texts": []},
    ],
)
def test_workers_give_the_librarys_reply(pooled, detector, fields):
    assert ask(pooled, **fields) == detector.detect(**{"model": "bilstm-crf"} | fields)


def test_offsets_hold_in_every_stretch_of_a_long_text(pooled):
    text = BOOK + " ".join(RUN_ON * 2)
    [document] = ask(pooled, text=text, offset_unit="utf16")["documents"]
    units = text.encode("utf-16-le")
    tokens = [token for sentence in document["sentences"] for token in sentence["tokens"]]
    found = [units[2 * t["start"] : 2 * t["end"]].decode("utf-16-le") for t in tokens]
    assert found == [token["text"] for token in tokens]
    assert "".join(found) == "".join(text.split())


def test_killed_workers_cost_no_request_and_are_replaced(pooled, wait_until):
    expected = ask(pooled, text=BOOK * 10)
    words = pooled.metric("metaphorist_words_total", model="bilstm-crf")
    victims = workers_of(pooled)
    assert len(victims) == 2
    for victim in victims:
        victim.suspend()  # so that both die with work in hand
    with ThreadPoolExecutor() as clients:
        replies = [clients.submit(ask, pooled, text=BOOK * 10) for _ in range(2)]
        wait_until(lambda: pooled.metric("metaphorist_queue_requests") == 2)
        for victim in victims:
            victim.kill()
        assert [reply.result() for reply in replies] == [expected] * 2
    wait_until(lambda: pooled.metric("metaphorist_workers") >= 2)
    assert len(set(workers_of(pooled)) - set(victims)) == 2
    assert pooled.metric("metaphorist_worker_deaths_total") == 2
    scored = pooled.metric("metaphorist_words_total", model="bilstm-crf") - words
    assert scored == 2 * expected["documents"][0]["n_words"]


def test_the_memory_metric_includes_the_workers(pooled):
    own = psutil.Process(pooled.process.pid).memory_info().rss
    assert pooled.metric("process_resident_memory_bytes") > 2 * own


def test_a_worker_that_cannot_be_replaced_ends_the_server(start_server, tmp_path):
    copy = shutil.copytree(shipped_folder("bilstm-crf"), tmp_path / "copy")
    server = start_server("--workers", "2", "--model", str(copy))
    victim, other = workers_of(server)
    shutil.rmtree(copy)
    victim.kill()
    assert server.process.wait(60) == 1
    assert "copy is not a folder" in [e for e in server.logs() if "cause" in e][-1]["cause"]
    assert not other.is_running()


def test_workers_do_not_outlive_a_killed_server(start_server, wait_until):
    server = start_server("--workers", "2")
    workers = workers_of(server)
    server.process.send_signal(signal.SIGKILL)

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(lambda: len(workers) == 2 and all(map(has_ended, workers)))
