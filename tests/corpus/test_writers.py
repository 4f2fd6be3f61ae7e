import csv
import io
import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

DOMAIN = "a|b = <c>, 5%7C & d"

RECORD = {
    "id": '=1+1 "x"',
    "text": 'Prices soared \uffff <b> & @all fell -5.\n\n</doc> =SUM(A1) "died"',
    "The <Note>": "+cmd|x\n</doc>",
    "pos": "-3.5",
}


def tokens_of(outcome):
    return [t for d in outcome.documents for s in d["sentences"] for t in s["tokens"]]


def test_csv_has_a_row_per_token_and_no_formula(detect, write):
    path = write("a.jsonl", json.dumps(RECORD))
    rows = list(csv.DictReader(io.StringIO(detect(path, "--format", "csv").out, newline="")))
    assert [
        (row["text"].removeprefix("'"), int(row["start"]), float(row["probability"]))
        for row in rows
    ] == [(t["text"], t["start"], t["probability"]) for t in tokens_of(detect(path))]
    assert (rows[0]["The <Note>"], rows[0]["input_pos"]) == ("'+cmd|x\n</doc>", "-3.5")
    assert not [cell for row in rows for cell in row.values() if re.match(r"[=+@]|-\D", cell)]


def test_csv_has_one_header_for_files_with_different_columns(detect, write):
    inputs = write("a.csv", "text,Year\nGo,1990\n"), write("b.csv", "who,year,text\nAda,1991,Go\n")
    rows = csv.DictReader(io.StringIO(detect(*inputs, "--format", "csv").out))
    assert [(row["Year"], row["who"]) for row in rows] == [("1990", ""), ("1991", "Ada")]


def test_vertical_text_stays_text(detect, write):
    path = write("a.jsonl", json.dumps(RECORD))
    document = ElementTree.fromstring(detect(path, "--format", "vertical").out)
    assert document.attrib == {"id": RECORD["id"], "the_note": "+cmd|x </doc>", "pos": "-3.5"}
    rows = [line.split("\t") for line in "".join(document.itertext()).split("\n") if line]
    assert [(row[0], row[1], row[3] == "1", len(row)) for row in rows] == [
        (t["text"].replace("\uffff", "\ufffd"), t["pos"], t["metaphor"], 8)
        for t in tokens_of(detect(path))
    ]


def test_conllu_of_raw_text_reads_back(detect, write):
    path = write("a.jsonl", json.dumps(RECORD))
    written = detect(path, "--format", "conllu").out
    again, original = detect(write("b.conllu", written)), detect(path)
    assert again.texts == original.texts
    assert again.documents[0]["columns"]["The <Note>"] == "+cmd|x </doc>"
    labels = re.findall(r"\tMetaphor=(Yes|No)\|MetaphorProbability=([\d.]+)", written)
    assert [(label == "Yes", float(probability)) for label, probability in labels] == [
        (t["metaphor"], t["probability"]) for t in tokens_of(original)
    ]


def test_numbers_run_on_through_a_long_document(detect, write):
    path = write("a.txt", ("Prices soared again." + " " * 40) * 900)
    written = detect(path, "--format", "conllu", "--model", "bilstm-crf").out
    assert re.findall(r"# sent_id = a-(\d+)", written) == [str(n) for n in range(900)]
    assert written.count("# newdoc") == 1


def test_a_terminal_gets_highlights_and_none_of_the_texts_own_codes(start, write):
    write("a.txt", "Prices \x1b]0;title\x07 soared")
    screen, terminal = pty.openpty()
    process = start("a.txt", "--threshold", "0.0001", stdout=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while chunk := file.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert b"\x1b[7msoared\x1b[0m" in shown
    assert not re.search(rb"\x07|\x1b(?!\[\dm)", shown)


def test_a_closed_pipe_ends_the_run_quietly(start, write, sentences):
    write("a.csv", "text\n" + "\n".join(sentences(2000)))
    process = start("a.csv", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_long_carried_cells_stand_once_and_short_ones_on_every_row(detect, write):
    wide = {f"q{number}": "answer " * 30 for number in range(40)}
    record = {"text": "Prices soared. " * 5, "raw": "Prices soared. " * 30, "year": 1990}
    path = write("a.jsonl", f"{json.dumps(record)}\n{json.dumps({'text': 'Go on.'} | wide)}")
    rows = list(csv.DictReader(io.StringIO(detect(path, "--format", "csv").out)))
    assert [row["raw"] for row in rows[:15]] == [record["raw"]] + ["(see first row)"] * 14
    assert {row["year"] for row in rows[:15]} == {"1990"}
    assert wide.items() <= rows[15].items()
    assert sum(len(rows[16][name]) for name in wide) <= 1000


@pytest.fixture
def awkward(detect, write):
    """Writes a word that is broken over two lines, whose domain has an awkward name."""
    write("a.txt", "The cafe\u0301 col-\r\nlapsed and the economy sank.")
    write("scheme.csv", f'lemma,domain\ncollapse,"{DOMAIN}"\n')
    flags = ("a.txt", "--domains", "scheme.csv", "--threshold", "0", "--format")
    return lambda output_format: detect(*flags, output_format).out


def test_a_line_break_and_a_domains_name_leave_conllu_valid(awkward):
    _, _, text, *lines = awkward("conllu").rstrip("\n").splitlines()
    rows = [line.split("\t") for line in lines]
    assert text == "# text = The café collapsed and the economy sank."
    assert ({len(row) for row in rows}, rows[2][1:3]) == ({10}, ["collapsed", "collapse"])
    misc = dict(item.split("=") for item in rows[2][9].split("|"))
    assert (unquote(misc["MetaphorDomain"]), misc["TokenRange"]) == (DOMAIN, "10:22")


def test_a_line_break_and_a_domains_name_leave_vertical_text_valid(awkward):
    text = "".join(ElementTree.fromstring(awkward("vertical")).itertext())
    rows = [line.split("\t") for line in text.splitlines() if line]
    assert ({len(row) for row in rows}, rows[2][0], rows[2][-1]) == ({8}, "collapsed", DOMAIN)


def test_a_line_break_and_a_domains_name_stay_in_their_csv_cells(awkward):
    row = list(csv.DictReader(io.StringIO(awkward("csv"), newline="")))[2]
    assert (row["text"], row["domain"]) == ("col-\r\nlapsed", DOMAIN)
