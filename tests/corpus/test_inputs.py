import os
import signal
import subprocess
import time

import pytest

FAST = ("--model", "bilstm-crf")


def test_recordings_beside_transcripts_are_skipped(detect, write):
    for name in ("a.mp3", "a.M4A", "a.mp4", "a.wav"):
        write(f"in/{name}", b"\xff\xfb\x90\x00" * 50)
    write("in/report.1990", "Go.")
    outcome = detect("in", *FAST)
    assert (outcome.status, outcome.texts, "4 in all" in outcome.err) == (0, ["Go ."], True)


def test_repeated_ids_are_reported(detect, write):
    write("in/a.csv", "id,text\nx,Go.\nk7,Go.\n")
    write("in/b.csv", "id,text\ny,Go.\nz,Go.\nz,Go.\nk7,Go.\n")
    outcome = detect("in", *FAST)
    across, within = outcome.err.splitlines()
    assert [document["columns"]["file"] for document in outcome.documents] == [*"aabbbb"]
    assert "k7 in in/a.csv and in/b.csv (1 in all)" in across
    assert "in/b.csv: Ids are repeated within a file, such as z" in within
    assert detect("in/a.csv", *FAST).err == ""


def test_a_text_is_not_taken_for_an_id(detect, write):
    outcome = detect(write("a.csv", f"id,text\n{'x' * 1001},Go.\n"), *FAST)
    assert (outcome.status, "--id-column" in outcome.err) == (2, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_copy_of_standard_input(start, tmp_path, number):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = start(
        *FAST,
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    with process.stdin:
        while process.poll() is None and not list(scratch.glob("metaphorist-*/*")):
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(), list(scratch.glob("metaphorist-*"))) == (128 + number, [])


def test_grouping_by_the_id_column_takes_no_other_in_its_place(detect, write, table):
    flags = ("--output", "out", "--id-column", "file", "--group-by", "file", *FAST)
    detect(write("a.csv", "file,text\nx,Go.\ny,Go.\n"), *flags)
    assert [row["group"] for row in table("out/groups.csv")] == ["x", "y"]
    outcome = detect(write("a.csv", "file,id,text\nx,1,Go.\ny,1,Go.\n"), *flags)
    assert (outcome.status, "another column named id" in outcome.err) == (2, True)
