import json
import re
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from metaphorist.corpus.run.folder import OutputFolder


@pytest.fixture
def rewritten(detect, tmp_path):
    """Runs into `out`, and gives the names of the results that were written anew."""

    def stamps():
        return {path.stem: path.stat().st_mtime_ns for path in tmp_path.glob("out/*.jsonl")}

    def run(*flags):
        before = stamps()
        assert detect("in", "--output", "out", *flags).status == 0
        return sorted(name for name, stamp in stamps().items() if before.get(name) != stamp)

    return run


@pytest.mark.parametrize("name", ["posts.csv", "novel.txt"])
def test_a_killed_run_goes_on_within_a_file_and_gives_the_same_result(
    detect, write, start, wait_for_draft, contents, sentences, name
):
    write(f"in/{name}", "text\n" + "\n".join(sentences(2500)))
    write("in/a.txt", "Hope died.")
    flags = ("in", "--format", "vertical", "--output")
    process = start(*flags, "out", "--threads", "1")
    wait_for_draft(process, "out", 500_000)
    process.send_signal(signal.SIGSTOP)  # on any machine, a checkpoint is due after this pause
    time.sleep(1.1)
    process.send_signal(signal.SIGCONT)
    wait_for_draft(process, "out", 1_500_000)
    process.kill()
    process.wait()
    assert sorted(contents("out")) == ["a.jsonl", "a.vert", "run.json"]
    assert json.loads(contents("out")["run.json"])["complete"] is False

    done = re.search(r"(\d+)% of the text is already scored", detect(*flags, "out").err)
    detect(*flags, "unbroken")
    assert 5 < int(done[1]) < 100
    assert contents("out") == contents("unbroken")


def test_only_what_is_missing_or_changed_is_redone(rewritten, write, tmp_path):
    write("in/a.txt", "Hope died.")
    write("in/b.txt", "Prices soared.")
    assert rewritten() == ["a", "b"]
    write("in/a.txt", "Hope died.")
    assert rewritten("--group-by", "file") == []
    write("in/a.txt", "Hope dies.")
    write("in/c.txt", "Go.")
    assert rewritten() == ["a", "c"]
    (tmp_path / "out/a.jsonl").unlink()
    write("out/b.jsonl", "{")
    assert rewritten() == ["a", "b"]
    assert rewritten("--exclude", "Prices") == ["b"]
    assert rewritten("--metadata", write("meta.csv", "file,year\nc,1990\n")) == ["b", "c"]


def test_a_run_that_reads_nothing_leaves_no_folder(detect, tmp_path):
    assert detect("absent.txt", "--output", "out").status == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["x" * 251, "é" * 125, "d" * 255 + "/" + "x" * 251])
def test_the_longest_file_names_are_done_like_any_other(detect, write, contents, name):
    write(f"in/{name}.txt", "Go.")
    write(f"in/{name[:-1]}y.txt", "Stop.")
    flags = ("in", "--output", "out", "--format", "csv", "--model", "bilstm-crf")
    assert detect(*flags).status == 0
    results = [json.loads(data) for file, data in contents("out").items() if file.endswith("jsonl")]
    assert {document["id"] for document in results} == {name, f"{name[:-1]}y"}
    assert sum(file.endswith(".tokens.csv") for file in contents("out")) == 2
    assert "100% of the text" in detect(*flags).err


@pytest.mark.parametrize(
    "flags", [("--threshold", "0"), ("--model", "bilstm-crf"), ("--line-per-sentence",)]
)
def test_another_model_or_setting_is_redone(rewritten, write, flags):
    write("in/a.txt", "Hope died\nand fell.")
    assert (rewritten(), rewritten(*flags), rewritten(*flags)) == (["a"], ["a"], [])


def test_the_folder_records_the_model_and_settings(detect, write, contents, detector):
    outcome = detect(write("a.txt", "Go."), "absent.txt", "--output", "out", "--threshold", "0.7")
    record = json.loads(contents("out")["run.json"])
    assert outcome.status == 1
    assert record["model_version"] == detector.versions["mrbert"]
    assert (record["format_version"], record["threshold"], record["complete"]) == (2, 0.7, True)
    assert list(record["failures"]) == ["absent.txt"]
    assert contents("out")["a.jsonl"].decode() == detect("a.txt", "--threshold", "0.7").out


def test_a_folders_formats_stay_up_to_date(rewritten, write, contents):
    write("in/a.txt", "Hope died.")
    rewritten("--format", "csv")
    assert rewritten() == []
    write("in/a.txt", "Prices soared.")
    rewritten("--format", "conllu")
    assert all(b"soared" in contents("out")[f"a.{s}"] for s in ("tokens.csv", "conllu", "jsonl"))


def test_subfolders_are_mirrored(detect, write, contents):
    write("in/1990/zoë.txt", "Go.")
    detect("in", "--output", "out")
    assert json.loads(contents("out")["1990/zoë.jsonl"])["id"] == "1990/zoë"


def test_files_without_documents_get_empty_results(rewritten, write, contents):
    for name, content in (("a.csv", "text\n"), ("b.txt", "Go."), ("c.jsonl", "")):
        write(f"in/{name}", content)
    assert rewritten() == ["a", "b", "c"]
    assert [contents("out")[f"{name}.jsonl"].count(b"\n") for name in "abc"] == [0, 1, 0]


def test_results_of_other_inputs_are_kept_and_not_counted(detect, write, table, contents):
    detect(write("a.txt", "Go."), "--output", "out")
    outcome = detect(write("b.txt", "Go."), "--output", "out")
    assert [row["id"] for row in table("out/documents.csv")] == ["b"]
    assert "a.jsonl" in contents("out")
    assert "a.jsonl" in outcome.err


@pytest.mark.parametrize("name", ["a.jsonl", "documents.csv", "report.html"])
def test_a_users_file_is_never_replaced(detect, write, name):
    precious = write(f"out/{name}", "mine")
    outcome = detect(write("a.txt", "Go."), "--output", "out")
    assert (outcome.status, name in outcome.err, precious.read_text()) == (2, True, "mine")


def test_an_input_is_never_replaced(detect, write, contents):
    detect(write("a.txt", "Go."), "--output", "out", "--threshold", "0")
    before = contents("out")
    assert detect("out/metaphors.csv", "--text-column", "word", "--output", "out").status == 2
    assert detect("out", "--output", "out").status == 2
    assert contents("out") == before


def test_output_folders_inside_an_input_are_not_read(detect, write, table):
    write("in/a.txt", "Go.")
    for folder in ("in/out", "in/out", "in/other"):
        assert detect("in", "--output", folder).status == 0
        assert [row["id"] for row in table(f"{folder}/documents.csv")] == ["a"]


def test_a_mistyped_column_costs_no_result(detect, write, contents):
    path = write("a.csv", "text,year\nGo.,1990\n")
    detect(path, "--output", "out")
    before = contents("out")
    assert detect(path, "--output", "out", "--text-column", "txet").status == 2
    assert "year, id, file" in detect(path, "--output", "out", "--group-by", "yaer").err
    assert contents("out") == before


def test_two_runs_cannot_share_a_folder(detect, write, tmp_path):
    with closing(OutputFolder(tmp_path / "out")):
        assert "Another run" in detect(write("a.txt", "Go."), "--output", "out").err


def test_a_folder_of_a_later_release_is_left_alone(detect, write, tmp_path):
    detect(write("a.txt", "Go."), "--output", "out")
    with closing(sqlite3.connect(tmp_path / "out/.metaphorist/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    outcome = detect("a.txt", "--output", "out")
    assert (outcome.status, "format version 99" in outcome.err) == (2, True)
