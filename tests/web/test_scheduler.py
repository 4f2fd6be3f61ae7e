"""Turns and faults, on a server whose one worker can be held still."""

import json

import pytest

from benchmarks.service import encode_request

SENTENCE = "The old mill by the river swallowed our savings. "  # 9 words, 10 tokens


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


def test_a_lone_book_gives_way_in_the_midst_of_a_large_slice(stage):
    stage = stage()
    book = stage.hold("HOLD. " + SENTENCE * 500 + "LATE")
    short = stage.queue("Time flies.")
    stage.release()
    assert n_words(short.read()) == 2
    assert stage.slices() <= 1
    stage.gate.with_suffix(".late").touch()
    assert n_words(book.read()) == 4502


def test_a_large_slice_ends_early_when_its_client_leaves(stage):
    stage = stage()
    stage.hold("HOLD. " + SENTENCE * 500 + "LATE").close()
    stage.wait_for("metaphorist_requests_total", 1, status="499")
    stage.release()
    assert n_words(stage.send("Time flies.").read()) == 2


def test_one_clients_run_of_sentences_gets_the_replies_and_counts_of_separate_ones(stage):
    """All but its first are scored on the event loop."""
    stage = stage()
    texts = ["Time flies.", SENTENCE, "FAIL Rosebud", "", "Hope died."]
    with stage.server.connect() as connection:
        in_a_run = [connection.call("/detect", stage.body(text)) for text in texts]
    assert [answer.status for answer in in_a_run] == [200, 200, 500, 200, 200]
    assert stage.server.metric("metaphorist_words_total") == 13
    assert stage.server.metric("metaphorist_queue_requests") == 0
    for text, answer in zip(texts, in_a_run, strict=True):
        if answer.status == 200:
            assert stage.send(text).read().content == answer.content


def test_work_for_a_client_that_left_is_dropped(stage):
    stage = stage()
    started = stage.hold("HOLD. " + SENTENCE * 1000 + "DIE")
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
        stage.send(SENTENCE * 1000 + "FAIL").read()
    stage.wait_for("metaphorist_requests_total", 1, status="500")
    assert stage.send("Time flies.").read().status == 200


def test_when_a_worker_dies_waiting_requests_get_an_error_and_the_server_exits(stage):
    stage = stage()
    waiting = [stage.hold("HOLD DIE"), stage.queue("Time flies."), stage.queue(SENTENCE * 500)]
    stage.release()
    answers = [connection.read() for connection in waiting]
    assert [(answer.status, code(answer)) for answer in answers] == [(503, "worker_died")] * 3
    assert stage.server.process.wait(30) == 1
