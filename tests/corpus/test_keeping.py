"""A rerun loses nothing: neither the user's changes nor an earlier run's results."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

FLAGS = ("--output", "out", "--format", "csv", "--model", "bilstm-crf")
# Commit 15de783 made `out`, with `detect old.txt` and then `detect in`, and these flags.
FORMAT_1 = Path(__file__).with_name("format-1.zip")


def edit(path):
    """Changes the last byte but one, and leaves the size and the time as they were."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[-2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return bytes(content)


def ids(content):
    return [json.loads(line)["id"] for line in content.splitlines()]


@pytest.mark.parametrize("change", [(), ("--threshold", "0")])
def test_every_changed_file_is_kept_under_a_name_that_is_printed(
    detect, write, contents, tmp_path, change
):
    write("a.txt", "He absorbed the costs.")
    detect("a.txt", *FLAGS)
    edited = {file: edit(tmp_path / "out" / file) for file in contents("out")}
    outcome = detect("a.txt", *FLAGS, *change)
    after = contents("out")
    assert outcome.status == 0
    assert {
        "a.jsonl",
        "a.tokens.csv",
        "metaphors.csv",
        "report.html",
        "density.svg",
    } < edited.keys()
    for file, content in edited.items():
        assert after[f"kept-1/{file}"] == content != after.get(file)
        assert f"out/kept-1/{file}" in outcome.err
    assert set(json.loads(after["run.json"])["kept"]) == {f"kept-1/{file}" for file in edited}


def test_a_second_correction_does_not_replace_the_first(detect, write, contents):
    write("a.txt", "Go.")
    detect("a.txt", *FLAGS)
    for correction in ("first", "second"):
        write("out/a.tokens.csv", correction)
        detect("a.txt", *FLAGS)
    assert "kept" not in detect("a.txt", *FLAGS, "--threshold", "0").err
    kept = {file: content for file, content in contents("out").items() if "kept" in file}
    assert kept == {"kept-1/a.tokens.csv": b"first", "kept-2/a.tokens.csv": b"second"}


def test_metadata_in_the_place_of_a_table_is_not_moved(detect, write):
    detect(write("a.txt", "Go."), *FLAGS)
    path = write("out/documents.csv", "file,year\na,1990\n")
    assert (detect("a.txt", *FLAGS, "--metadata", path).status, path.exists()) == (2, True)


def test_an_unchanged_figure_of_an_earlier_run_goes_and_a_changed_one_stays(
    detect, write, contents, tmp_path
):
    write("a.csv", "text,year,party\n" + "They attacked it.,1990,A\nIt collapsed.,1991,B\n" * 9)
    detect("a.csv", *FLAGS, "--group-by", "year")
    detect("a.csv", *FLAGS, "--group-by", "party")
    edited = edit(tmp_path / "out/domains-by-party.svg")
    detect("a.csv", *FLAGS)
    figures = {file: content for file, content in contents("out").items() if "-by-" in file}
    assert figures == {"kept-1/domains-by-party.svg": edited}


def test_files_of_one_name_from_several_runs_stay_apart(detect, write, contents):
    paths = ["2019/posts.csv", "2020/posts.csv", "2019/posts.tsv", "old/2020/posts.csv"]
    for path in paths:
        write(path, f"id,text\n{path},Go.\n")
        detect(path, *FLAGS)
    assert all("100% of the text" in detect(path, *FLAGS).err for path in paths)
    results = {file: ids(data) for file, data in contents("out").items() if file.endswith("jsonl")}
    names = ["posts", "2020/posts", "posts.tsv", "posts~2"]
    assert results == {f"{name}.jsonl": [path] for name, path in zip(names, paths, strict=True)}


def test_results_of_an_input_that_is_gone_are_kept(detect, write, contents):
    for year in ("2019", "2020"):
        path = write(f"{year}/posts.csv", f"id,text\n{year},Go.\n")
        outcome = detect(path, *FLAGS)
        path.unlink()
    assert [ids(contents("out")[f"{at}posts.jsonl"]) for at in ("kept-1/", "")] == [
        ["2019"],
        ["2020"],
    ]
    assert "kept-1/posts.tokens.csv" in outcome.err


def test_results_of_earlier_standard_input_are_kept(start, contents):
    for text in (b"Go.", b"Stop."):
        start(*FLAGS, stdin=subprocess.PIPE).communicate(text)
    assert b'"Go"' in contents("out")["kept-1/stdin.jsonl"]
    assert b'"Stop"' in contents("out")["stdin.jsonl"]


def test_a_moved_corpus_and_a_copied_project_are_known_again(
    detect, write, contents, tmp_path, monkeypatch
):
    write("first/in/a.txt", "Go.")
    monkeypatch.chdir(tmp_path / "first")
    detect("in", *FLAGS)
    Path("in").rename("moved")
    assert "100% of the text" in detect("moved", *FLAGS).err
    monkeypatch.chdir(shutil.copytree(tmp_path / "first", tmp_path / "copy"))
    assert "100% of the text" in detect("moved", *FLAGS).err
    assert contents("copy/out").keys() == contents("first/out").keys()


@pytest.fixture
def format_1(tmp_path, contents):
    with zipfile.ZipFile(FORMAT_1) as archive:
        archive.extractall(tmp_path)
    edit(tmp_path / "out/a.tokens.csv")
    for name in ("domains.csv", "density.svg"):
        (tmp_path / "out" / name).write_text("the user's own")
    return contents("out")


def test_a_folder_of_format_1_opens_whole(detect, contents, format_1):
    outcome = detect("in", "--output", "out", "--model", "bilstm-crf")
    detect("in", "--output", "new", "--format", "csv", "--model", "bilstm-crf")
    after, new = contents("out"), contents("new")
    assert (outcome.status, "out/kept-1/a.tokens.csv" in outcome.err) == (0, True)
    assert after["old.jsonl"] == format_1.pop("old.jsonl")
    assert {file: after[f"kept-1/{file}"] for file in format_1} == format_1
    assert [file for file in new if after[file] != new[file]] == ["run.json"]
    record = json.loads(after["run.json"])
    assert (record["format_version"], record["left_from_earlier_runs"]) == (2, ["old.jsonl"])
    again = detect("in", *FLAGS).err
    assert ("100% of the text" in again, "kept" in again) == (True, False)


def test_a_namesake_leaves_the_results_of_format_1_in_place(detect, write, contents, format_1):
    detect(write("2020/posts.csv", "id,text\nnew,Go.\n"), *FLAGS)
    assert contents("out")["posts.jsonl"] == format_1["posts.jsonl"]
    assert ids(contents("out")["2020/posts.jsonl"]) == ["new"]


# Ends as a kill would, before the Nth renaming or removal of a file of the input `a`.
KILLED = """
import os, sys
from metaphorist.cli import main
left = [int(sys.argv[1])]
def hook(event, arguments):
    if event in ("os.rename", "os.remove") and any("out/a." in str(a) for a in arguments):
        left[0] -= 1
        if not left[0]:
            os._exit(9)
sys.addaudithook(hook)
main(["detect", *sys.argv[2:]])
"""


@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_a_kill_while_files_are_replaced_loses_nothing(detect, write, contents, step):
    flags = (write("a.txt", "Hope died."), *FLAGS)
    detect(*flags)
    write("out/a.tokens.csv", "corrected")
    flags += ("--metadata", write("meta.csv", "file,year\na,1990\n"))
    assert subprocess.run([sys.executable, "-c", KILLED, str(step), *flags]).returncode == 9
    assert "100% of the text" in detect(*flags).err
    detect(*flags, "--output", "new")
    after, new = contents("out"), contents("new")
    assert [after.pop(file) for file in [*after] if "kept" in file] == [b"corrected"]
    assert after | {"run.json": b""} == new | {"run.json": b""}
