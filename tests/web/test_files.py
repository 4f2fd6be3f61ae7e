"""The routes that take a file. The formats themselves are tested with their readers."""

import gzip
import json
import re
import signal
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest

from benchmarks.service import Service, encode_request
from metaphorist import formats
from metaphorist.web.refusals import FILE_CODES

TEXT = "🙂 He absorbed the costs.\r\n\r\nCafé prices soared.\r\n"
TABLE = "id;Body;year\r\na;He absorbed the costs.;1990\r\nb;;1991\r\nc;Café prices soared.;1992\r\n"


@pytest.fixture(scope="module")
def small():
    limits = ("--max-body-bytes", "1000", "--max-file-bytes", "5000", "--max-documents", "3")
    with Service(*limits, "--readers", "1", "--read-timeout-s", "5", "--threads", "1") as service:
        yield service


@pytest.fixture
def reader(small):
    """The server's one reader, warm and then held still."""
    assert post(small, b"Warm.").status_code == 200
    children = psutil.Process(small.process.pid).children()
    [child] = [child for child in children if "sandbox" in " ".join(child.cmdline())]
    child.send_signal(signal.SIGSTOP)
    return child


def post(server, content, path="/extract"):
    return httpx.post(server.url + path, content=content, timeout=60, trust_env=False)


def start_upload(server, wait_until):
    connection = server.connect()
    connection.socket.sendall(encode_request("/extract", b"Time flies."))
    wait_until(lambda: server.metric("metaphorist_busy_readers") == 1)
    return connection


def code(answer):
    return json.loads(answer.content)["error"]["code"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_the_body_or_the_one_file_of_a_form(client, encoding):
    content = TEXT.encode(encoding)
    expected = {"documents": [{"id": "Rede ü", "columns": {}, "text": TEXT}], "warnings": []}
    replies = [
        client.post("/extract", params={"name": "C:\\talks\\Rede ü.TXT"}, content=content),
        client.post("/extract", params={"name": "Rede ü.txt.gz"}, content=gzip.compress(content)),
        client.post("/extract", files={"anything": ("Rede ü.txt", content)}),
    ]
    assert [reply.json() for reply in replies] == [expected] * 3


@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf", "html"])
def test_a_document_is_known_by_its_content(client, program, suffix):
    command = [program("pandoc"), "--standalone", "--to", suffix, "--output", "-"]
    saved = subprocess.run(command, input="Café prices *soared*.".encode(), capture_output=True)
    [document] = client.post("/detect/file", content=saved.stdout).json()["documents"]
    assert (document["text"], document["n_words"]) == ("Café prices soared.", 3)


def test_every_code_of_the_readers_is_in_the_spec():
    sources = "".join(path.read_text("utf-8") for path in Path(formats.__path__[0]).glob("*.py"))
    assert set(re.findall(r'code="(\w+)"', sources)) == set(FILE_CODES)


def test_a_table_offers_its_columns_and_then_gives_a_document_per_row(client):
    files = {"file": ("t.csv", TABLE.encode("cp1252"))}
    error = client.post("/extract", files=files).json()["error"]
    assert (error["code"], error["field"]) == ("missing_column", "text_column")
    assert error["choices"] == ["id", "Body", "year"]
    assert "the parameter text_column" in error["message"]
    assert client.post("/extract", files=files, data={"text_column": "Body"}).json() == {
        "documents": [
            {"id": "a", "columns": {"year": "1990"}, "text": "He absorbed the costs."},
            {"id": "b", "columns": {"year": "1991"}, "text": ""},
            {"id": "c", "columns": {"year": "1992"}, "text": "Café prices soared."},
        ],
        "warnings": [],
    }


@pytest.mark.parametrize("n_copies", [1, 400], ids=["whole", "streamed"])
def test_a_files_metaphors_are_those_of_its_extracted_text(client, n_copies):
    content = (TABLE + TABLE.partition("\n")[2] * (n_copies - 1)).encode()
    source = {"name": "t.csv", "text_column": "Body"}
    options = {"model": "bilstm-crf", "threshold": 0.25, "offset_unit": "utf16"}
    extracted = client.post("/extract", params=source, content=content).json()
    texts = [document["text"] for document in extracted["documents"]]
    detected = client.post("/detect", json={"texts": texts, **options}).json()
    pairs = zip(extracted["documents"], detected["documents"], strict=True)
    reply = client.post("/detect/file", params=source | options, content=content).json()
    assert len(texts) == 3 * n_copies
    assert reply == extracted | detected | {"documents": [one | other for one, other in pairs]}


def test_a_files_request_is_checked_as_any_other(client):
    for query, field in (("threshold=2", "threshold"), ("model=none", "model"), ("text=a", "text")):
        assert client.post(f"/detect/file?{query}", content=b"a").json()["error"]["field"] == field


def test_a_bad_record_is_left_out_with_a_warning(client):
    lines = b'{"text": "One.", "n": 1}\n{"text": \n{"text": "Three.", "n": [3]}\n'
    reply = client.post("/extract?name=a.jsonl", content=lines).json()
    assert [document["columns"] for document in reply["documents"]] == [{"n": "1"}, {"n": "[3]"}]
    assert ["left out" in warning for warning in reply["warnings"]] == [True]


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("", {"content": b"\x89PNG\r\n\x1a\n" + bytes(100)}, "unsupported_format"),
        ("name=a.xlsx", {"content": b"PK\x03\x04 cut short"}, "unreadable_file"),
        ("encoding=rot13", {"content": b"a"}, "invalid_input"),
        ("format=novel", {"content": b"a"}, "invalid_input"),
        ("colum=a", {"content": b"a"}, "unknown_field"),
        ("", {"files": {"a": b"a"}, "data": {"colum": "a"}}, "unknown_field"),
        ("", {"files": {"a": b"One.", "b": b"Two."}}, "invalid_input"),
        (
            "",
            {"content": b"a", "headers": {"content-type": "multipart/form-data"}},
            "invalid_input",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(client, query, options, expected):
    response = client.post(f"/extract?{query}", **options)
    assert (response.status_code, code(response)) == (422, expected)


def test_a_form_that_is_cut_short_is_not_taken_for_whole(client):
    request = client.build_request("POST", "/extract", files={"a": b"One.", "b": b"Two. Three."})
    headers = {"content-type": request.headers["content-type"]}
    response = client.post(
        "/extract", content=request.read().partition(b"Three")[0], headers=headers
    )
    assert "not a whole multipart form" in response.json()["error"]["message"]


def test_a_file_and_what_it_holds_have_limits(small):
    assert post(small, b"a" * 990).status_code == 200
    assert code(post(small, b"a" * 5001)) == "body_too_large"
    assert code(post(small, gzip.compress(b"a " * 100_000))) == "document_too_large"
    assert code(post(small, b"text,n\na," + b"1" * 1000)) == "document_too_large"
    assert code(post(small, b"text,n\n" + b"a,1\n" * 4)) == "too_many_documents"


def test_a_reader_that_hangs_costs_only_its_own_file(small, reader, wait_until):
    with start_upload(small, wait_until) as hanging:
        assert small.detect(text="Time flies.")["documents"][0]["n_words"] == 2
        assert post(small, b"Next in line.").json()["documents"][0]["text"] == "Next in line."
        assert code(hanging.read()) == "reading_timed_out"
    assert not reader.is_running()


def test_a_reader_that_crashes_costs_only_its_own_file(small, reader, wait_until):
    with start_upload(small, wait_until) as crashing:
        reader.kill()
        assert code(crashing.read()) == "unreadable_file"
    assert post(small, b"Next.").status_code == 200


def test_a_reader_is_ended_when_its_client_leaves(small, reader, wait_until):
    start_upload(small, wait_until).close()
    wait_until(lambda: not reader.is_running(), timeout_s=4)  # sooner than by its timeout
    assert post(small, b"Next.").status_code == 200
    assert small.metric("metaphorist_requests_total", route="/extract", status="499") == 1
    assert not [line for line in small.logs() if line["level"] != "info"]


def test_a_files_name_and_columns_are_not_logged(client, server, wait_until):
    response = client.post("/extract?name=Rosebud.csv", content=b"Rosebud,b\n1,2\n")
    wait_until(lambda: response.headers["x-request-id"] in str(server.logs()))
    assert "Rosebud" not in str(server.logs())
