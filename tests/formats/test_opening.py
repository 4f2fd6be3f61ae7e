"""Encodings, sizes, and the process that bounds a reader."""

import bz2
import gzip
import lzma
import operator
import os
import threading
import time
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaphorist import InputError
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.registry import extract, may_hold_text, read_documents
from metaphorist.formats.sandbox import Sandbox

LIMIT = 2**20


@settings(derandomize=True, deadline=None, max_examples=300)
@given(text=st.text(max_size=6), encoding=st.sampled_from(["cp1252", "latin-1", "utf-8"]))
def test_valid_utf8_is_never_read_as_anything_else(text, encoding):
    assert File(text.encode(), encoding=encoding).read_text() == text.removeprefix("\ufeff")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "£5", "“Go”", "It’s…\r\n", "naïve — ½"])
def test_short_files_need_no_option(text, encoding):
    assert File(text.encode(encoding)).read_text() == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp1251", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_named_encoding_is_used(encoding):
    file = File("“Go” — now".encode(encoding), encoding=encoding)
    assert extract(file, ReadOptions()).documents[0].text == "“Go” — now"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("start", [2**20 - 2, 2**20 - 1, 2**21])
def test_the_first_accent_may_come_late(encoding, start):
    text = "a" * start + "’é" * 3
    assert "".join(File(text.encode(encoding)).lines()) == text


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, bytes])
@pytest.mark.parametrize("filename", ["a.txt", "a.csv", "a.jsonl", "a.conllu", "a.html"])
def test_a_document_past_the_limit_is_refused(pack, filename):
    file = File(pack(b" " * (LIMIT + 1)), filename=filename, max_bytes=LIMIT)
    with pytest.raises(InputError, match="larger than 1 MiB"):
        extract(file, ReadOptions())


def test_a_table_may_be_larger_than_one_document_unless_it_swells():
    rows = "id,text\n" + "".join(f"{n},Go.\n" for n in range(5000))
    file = File(gzip.compress(rows.encode()), filename="a.csv.gz", max_bytes=1000)
    assert sum(1 for _ in read_documents(file, ReadOptions(), Notes())) == 5000
    with pytest.raises(InputError, match="larger than"):
        list(File(bz2.compress(b"\n" * LIMIT), max_bytes=1000).lines())


def test_an_office_file_that_swells_is_refused_unopened(archive):
    parts = {"word/document.xml": " " * (LIMIT + 1)}
    with pytest.raises(InputError, match="larger than 1 MiB"):
        extract(File(archive(parts), max_bytes=LIMIT), ReadOptions())
    with pytest.raises(InputError, match="damaged"):
        extract(File(archive(parts, zipfile.ZIP_BZIP2)), ReadOptions())


@pytest.mark.parametrize(
    "content",
    [b"ID3\3 a song", b"\x89PNG\r\n", bytes(range(256)), b"% Ours\n\\documentclass{book}"],
)
def test_what_is_plainly_not_prose_is_refused_whatever_its_suffix(read, content):
    with pytest.raises(InputError) as refusal:
        read("a.txt", content)
    assert refusal.value.code == "unsupported_format"


def test_recordings_are_not_worth_reading_and_unreadable_documents_are(tmp_path):
    files = {"a.mp3": b"x", "a.wav": b"x", "a.x86": bytes(99), "a.1990": b"Go.", "a.doc": bytes(99)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert [name for name in files if may_hold_text(tmp_path / name)] == ["a.1990", "a.doc"]


@pytest.mark.parametrize(
    ("call", "timeout_s", "code"),
    [
        ((time.sleep, 600), 0.2, "reading_timed_out"),
        ((os._exit, 9), 120, "unreadable_file"),
        ((operator.truediv, 1, 0), 120, "unreadable_file"),
        ((operator.mul, b"x", 2**30), 120, "document_too_large"),
    ],
)
def test_a_reader_that_hangs_crashes_or_swells_costs_only_its_file(call, timeout_s, code):
    with Sandbox(max_memory_bytes=400 * 2**20, timeout_s=timeout_s) as sandbox:
        with pytest.raises(InputError) as failure:
            sandbox.call(*call)
        sandbox.timeout_s = 120
        (document,) = sandbox.call(extract, File(b"<html>Go."), ReadOptions()).documents
    assert (failure.value.code, document.text) == (code, "Go.")


def test_one_process_serves_many_files_until_it_is_closed():
    sandbox = Sandbox()
    child = sandbox.call(os.getpid)
    with pytest.raises(InputError, match="no column") as refusal:
        sandbox.call(extract, File(b"id,body\n1,Go.", filename="a.csv"), ReadOptions())
    assert refusal.value.columns == ["id", "body"]
    assert sandbox.call(os.getpid) == child != os.getpid()
    threading.Timer(1, sandbox.close).start()
    with pytest.raises(InputError, match="stopped"):
        sandbox.call(time.sleep, 600)
