import gzip
import json
import math
import urllib.error
import urllib.request

import pytest

from benchmarks.service import encode_request
from metaphorist.runtime.manifest import shipped_folder

MAX_BODY_BYTES = 5 * 2**20


def error_of(response, status):
    assert response.status_code == status
    error = response.json()["error"]
    assert list(error) == ["code", "message", "field", "request_id"]
    assert error["request_id"] == response.headers["x-request-id"]
    assert "Rosebud" not in response.text
    return error


@pytest.mark.parametrize(
    ("fields", "code", "field", "cause"),
    [
        ({}, "invalid_input", "text", "exactly one"),
        ({"text": None}, "invalid_input", "text", "exactly one"),
        ({"text": "Rosebud", "texts": []}, "invalid_input", "texts", "text and texts"),
        ({"text": ["Rosebud"]}, "invalid_input", "text", "string"),
        ({"texts": "Rosebud"}, "invalid_input", "texts", "list"),
        ({"texts": ["Rosebud", None]}, "invalid_input", "texts", "texts[1]"),
        ({"tokens": ["Rosebud"]}, "invalid_input", "tokens", "tokens[0]"),
        ({"tokens": [["Rosebud"], []]}, "invalid_input", "tokens", "tokens[1]"),
        ({"text": "", "threshold": 1.5}, "invalid_input", "threshold", "1"),
        ({"text": "", "threshold": "Rosebud"}, "invalid_input", "threshold", "number"),
        ({"text": "", "threshold": True}, "invalid_input", "threshold", "number"),
        ({"text": "", "threshold": math.nan}, "invalid_input", "threshold", "should be"),
        ({"text": "", "threshold": 10**400}, "invalid_input", "threshold", "should be"),
        ({"text": "", "offset_unit": "Rosebud"}, "invalid_input", "offset_unit", "utf16"),
        ({"text": "", "include": "\ud83d"}, "invalid_input", "include", "string"),
        ({"text": "", "treshold": 0.5}, "unknown_field", "treshold", "threshold"),
        ({"text": "", "model": "Rosebud"}, "unknown_model", "model", "bilstm-crf"),
        ({"text": "", "model": "\ud83d"}, "unknown_model", "model", "bilstm-crf"),
        ({"text": "Rosebud \ud83d"}, "invalid_unicode", "text", "surrogate"),
        ({"texts": ["", "Rosebud \udc00"]}, "invalid_unicode", "texts", "document 1"),
        ({"tokens": [["Rosebud", "\ud83d"]]}, "invalid_unicode", "tokens", "surrogate"),
        ({"text": "Rosebud " * 9000 + "\ud83d"}, "invalid_unicode", "text", "72000"),
        ({"\ud83d": 1}, "invalid_input", None, "Unicode"),
        (["Rosebud"], "invalid_input", None, "object"),
        ({"texts": [""] * 100_001}, "too_many_documents", "texts", "100000"),
        ({"tokens": [["a"], ["a"] * 100_001]}, "sentence_too_long", "tokens", "100000"),
    ],
)
def test_a_bad_field_is_named_with_its_cause(client, fields, code, field, cause):
    error = error_of(client.post("/detect", content=json.dumps(fields)), 422)
    assert (error["code"], error["field"]) == (code, field)
    assert cause in error["message"]


def test_a_request_cannot_name_a_folder_as_its_model(client):
    response = client.post("/detect", json={"text": "a", "model": str(shipped_folder("mrbert"))})
    assert error_of(response, 422)["code"] == "unknown_model"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "line 1, column 1"),
        (b"Rosebud", "line 1, column 1"),
        (b'{"text": "Rosebud', "Unterminated string"),
        (b'{"text": "Rosebud\n"}', "control character"),
        (b'{"text": "Rosebud caf\xe9"}', "byte 21 is not UTF-8"),
        pytest.param(b"[" * 100_000, "nested", id="deep"),
        pytest.param(b"1" * 5000, "digits", id="long number"),
    ],
)
def test_a_body_that_is_not_json_gets_400_with_the_cause(client, body, cause):
    error = error_of(client.post("/detect", content=body), 400)
    assert error["code"] == "invalid_json"
    assert cause in error["message"]


def test_a_compressed_body_gets_415(client):
    body, headers = gzip.compress(b'{"text": "a"}'), {"content-encoding": "gzip"}
    response = client.post("/detect", content=body, headers=headers)
    assert error_of(response, 415)["code"] == "unsupported_encoding"


@pytest.mark.parametrize(
    "path", ["/Rosebud", "/redoc", "/static/Rosebud", "/static/%2e%2e/app.py", "/static/%00"]
)
def test_an_unknown_path_gets_404(client, path):
    assert error_of(client.get(path), 404)["code"] == "not_found"


@pytest.mark.parametrize(
    ("method", "path", "allowed"), [("GET", "/detect", "POST"), ("POST", "/models", "GET, HEAD")]
)
def test_a_wrong_method_gets_405_with_the_right_one(client, method, path, allowed):
    response = client.request(method, path)
    assert error_of(response, 405)["code"] == "method_not_allowed"
    assert response.headers["allow"] == allowed


def test_a_body_of_exactly_the_limit_is_taken(client):
    body = b'{"text": "Time flies."}'.ljust(MAX_BODY_BYTES)
    assert client.post("/detect", content=body).status_code == 200
    error = error_of(client.post("/detect", content=body + b" "), 413)
    assert error["code"] == "body_too_large"
    assert str(MAX_BODY_BYTES) in error["message"]


@pytest.mark.parametrize("path", ["/detect", "/label-studio/predict"])
def test_a_declared_size_is_refused_before_any_of_the_body_is_sent(server, path):
    with server.connect() as connection:
        connection.socket.sendall(encode_request(path, b" " * (MAX_BODY_BYTES + 1)).rstrip(b" "))
        assert connection.read().status == 413


def test_a_chunked_body_is_refused_at_the_limit_and_not_at_its_end(server):
    head = b"POST /detect HTTP/1.1\r\nhost: a\r\ntransfer-encoding: chunked\r\n\r\n"
    with server.connect() as connection:
        connection.socket.sendall(head + (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 6)
        assert connection.read().status == 413


def test_a_client_that_reads_only_after_sending_everything_sees_the_413(server):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as raised:
        opener.open(f"{server.url}/detect", b" " * 10 * MAX_BODY_BYTES)  # with Connection: close
    assert json.load(raised.value)["error"]["code"] == "body_too_large"


def test_a_connection_is_usable_after_a_body_that_was_not_read(server):
    with server.connect() as connection:
        assert connection.call("/nowhere", b" " * 300_000).status == 404
        assert connection.call("/nowhere", b"{}").status == 404
        connection.socket.sendall(encode_request("/", b"{}").replace(b"POST", b"GET"))
        assert connection.read().status == 200
        assert connection.call("/detect", b'{"text": ""}').status == 200


def test_a_reply_that_must_be_held_whole_has_a_limit(start_server):
    config = (
        '<View><Labels name="label" toName="text" model_score_threshold="0">'
        '<Label value="Metaphor"/></Labels><Text name="text" value="$text"/></View>'
    )
    body = json.dumps({"tasks": [{"data": {"text": "so " * 200}}], "label_config": config})
    with start_server("--max-body-bytes", "1000").connect() as connection:
        answer = connection.call("/label-studio/predict", body.encode())
    error = json.loads(answer.content)["error"]
    assert (answer.status, error["code"]) == (422, "reply_too_large")
    assert "8000 bytes" in error["message"]
