import json
import os

import pytest

FLAGS = ("in", "--model", "bilstm-crf")


def tokens_of(document):
    return [token for sentence in document["sentences"] for token in sentence["tokens"]]


@pytest.mark.parametrize("paragraphs", [1, 400])
def test_offsets_point_into_the_text_that_the_output_holds(detect, write, contents, paragraphs):
    write("in/page.html", f"<p>Prices <b>soared</b> [sic] {'x' * 200}.</p>" * paragraphs)
    flags = (*FLAGS, "--exclude", r"\[sic\]")
    (document,) = detect(*flags).documents
    assert document["text"].count("Prices soared") == paragraphs
    assert all(document["text"][t["start"] : t["end"]] == t["text"] for t in tokens_of(document))
    for more in ((), ("--format", "csv")):  # scored, and then rewritten
        detect(*flags, "--output", "out", *more)
        assert json.loads(contents("out")["page.jsonl"]) == document


def test_a_file_is_extracted_again_only_when_its_bytes_change(detect, write, contents, tmp_path):
    def run(*flags):
        assert detect(*FLAGS, "--output", "out", *flags).status == 0
        return json.loads(contents("out")["page.jsonl"])["text"]

    page = write("in/page.html", "<p>Hope died.</p>")
    run()
    (stored,) = tmp_path.glob("out/.metaphorist/extracted/*")
    stored.write_bytes(stored.read_bytes().replace(b"died", b"lives"))
    assert run("--threshold", "0") == "Hope lives."
    stored.write_bytes(b"{")
    assert run() == "Hope died."
    times = page.stat().st_atime_ns, page.stat().st_mtime_ns
    os.utime(write("in/page.html", "<p>Hope fell.</p>"), ns=times)
    assert run() == "Hope fell."
