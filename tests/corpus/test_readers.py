import gzip
import json
import os
import subprocess

import pytest

CONLLU = """\
# newdoc id = first
# meta::year = 1990
# text = Time can't fly
1\tTime\tTIME\tPROPN\t_\t_\t4\tnsubj\t_\tGloss=t
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\t_\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_
4\tfly\tfly\tVERB\t_\t_\t0\troot\t_\t_
4.1\tgo\tgo\tVERB\t_\t_\t_\t_\t_\t_

# newdoc id = second
1\tPrices\t_\t_\t_\t_\t_\t_\t_\t_
2\tsoared\t_\t_\t_\t_\t_\t_\t_\t_

"""


def tokens_of(document):
    return [token for sentence in document["sentences"] for token in sentence["tokens"]]


def test_a_text_file_gives_the_detectors_document(detect, write, detector):
    text = "🔥 Hope died.\r\nPrices soared.\r\n\r\nHe absorbed the costs"
    (document,) = detect(write("speech.txt", text)).documents
    assert document == {"id": "speech", "columns": {}, **detector.detect(text)["documents"][0]}


def test_a_long_document_is_cut_without_a_trace(detect, write, detector, sentences):
    text = "\r\n".join(sentences(1100))
    (document,) = detect(write("long.txt", text), "--model", "bilstm-crf").documents
    (expected,) = detector.detect(text, model="bilstm-crf")["documents"]
    assert len(text) > 50_000
    assert document == {"id": "long", "columns": {}, **expected}


def test_excluded_notes_leave_offsets_true(detect, write):
    text = "Hope died. [Applause]\r\nPrices (long\r\nlaughter) soared."
    outcome = detect(write("a.txt", text), "--exclude", r"\[.*?\]", "--exclude", r"\([^)]*\)")
    assert outcome.texts == ["Hope died . Prices soared ."]
    assert all(text[t["start"] : t["end"]] == t["text"] for t in tokens_of(outcome.documents[0]))


def test_an_unescaped_note_is_not_taken_for_a_set_of_letters(detect, write, capsysbinary):
    with pytest.raises(SystemExit):
        detect(write("a.txt", "Hope died."), "--exclude", "[Applause]")
    assert rb"\[Applause\]" in capsysbinary.readouterr().err


@pytest.mark.parametrize(
    ("name", "start"), [("a.txt", ""), ("a.md", ""), ("a.srt", "0:1 --> 0:2\n")]
)
def test_line_per_sentence(detect, write, name, start):
    path = write(name, f"{start}hope died\nprices soared")
    (document,) = detect(path, "--line-per-sentence").documents
    assert len(document["sentences"]) == 2


def test_rows_keep_their_ids_columns_and_order(detect, write):
    path = write("posts.csv", "Key;Body;Year\nk1;Hope died.;1990\nk2;;1991\n;Go.;\n")
    outcome = detect(path, "--text-column", "body", "--id-column", "key")
    assert outcome.texts == ["Hope died .", "", "Go ."]
    assert [(d["id"], d["columns"]["Year"], d["density"] is None) for d in outcome.documents] == [
        ("k1", "1990", False),
        ("k2", "1991", True),
        ("posts:3", "", False),
    ]


def test_a_long_run_of_empty_texts_keeps_its_order(detect, write):
    rows = "".join(f"{number},{'' if number % 20_000 else 'Go.'}\n" for number in range(20_003))
    documents = detect(write("a.csv", "id,text\n" + rows)).documents
    assert [d["id"] for d in documents] == [str(number) for number in range(20_003)]
    assert [d["id"] for d in documents if d["n_words"]] == ["0", "20000"]


def test_json_lines_carry_their_values(detect, write):
    lines = [
        {"id": 10**30, "text": "Hope\u2028died.", "tags": ["a"], "score": float("nan")},
        {"Text": None, "Tags": 7},
    ]
    outcome = detect(
        write("p.jsonl", "\n\n".join(json.dumps(x, ensure_ascii=False) for x in lines))
    )
    assert [(d["id"], d["columns"]) for d in outcome.documents] == [
        (str(10**30), {"tags": ["a"], "score": None}),
        ("p:2", {"tags": 7}),
    ]


def test_conllu_keeps_its_tokens_and_parse_and_gets_one_where_it_has_none(detect, write):
    first, second = detect(write("t.conllu", CONLLU.replace("\n", "\r\n"))).documents
    assert (first["id"], first["columns"], second["id"]) == ("first", {"year": "1990"}, "second")
    assert [(t["text"], t["lemma"], t["pos"], t["subject"]) for t in tokens_of(first)] == [
        ("Time", "TIME", "PROPN", None),
        ("ca", "can", "AUX", None),
        ("n't", "not", "PART", None),
        ("fly", "fly", "VERB", 0),
    ]
    assert [token["pos"] for token in tokens_of(second)] == ["NOUN", "VERB"]


def test_conllu_comes_back_with_only_misc_changed_and_can_be_read_again(detect, write):
    once = detect(write("t.conllu", CONLLU), "--format", "conllu").out
    fields = [[line.split("\t")[:9] for line in text.split("\n")] for text in (once, CONLLU)]
    assert fields[0] == fields[1]
    assert "\tGloss=t|Metaphor=" in once
    assert once.count("Metaphor=") == 6
    assert detect(write("again.conllu", once), "--format", "conllu").out == once


def test_a_long_conllu_document_has_the_offsets_of_ready_made_tokens(detect, write, detector):
    tokens = [["Prices", "soared", str(number)] for number in range(800)]
    blocks = (
        "".join(f"{n}\t{token}" + "\t_" * 8 + "\n" for n, token in enumerate(sentence, start=1))
        for sentence in tokens
    )
    (document,) = detect(write("t.conllu", "\n".join(blocks))).documents
    assert document == {"id": "t", "columns": {}, **detector.detect(tokens=tokens)["documents"][0]}


@pytest.mark.parametrize(
    ("content", "flags", "ids"),
    [
        ("Hope died.", [], ["stdin"]),
        ("id,body\n7,Hope died.\n", ["-", "--text-column", "body"], ["7"]),
        ('{"id": "j", "text": "Hope died."}\n', [], ["j"]),
        (CONLLU, [], ["first", "second"]),
    ],
)
def test_standard_input(start, content, flags, ids):
    out, _ = start(*flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE).communicate(
        content.encode()
    )
    assert [json.loads(line)["id"] for line in out.splitlines()] == ids


def test_a_table_is_known_by_its_header_where_the_suffix_does_not_tell(detect, write):
    inputs = write("excel.txt", "id\tBody\n1\tGo.\n"), write("prose.txt", "Mind, body, soul")
    assert detect(*inputs, "--text-column", "body").texts == ["Go .", "Mind , body , soul"]
    assert detect(write("export", "id,text\n1,Go.\n")).texts == ["Go ."]


def test_a_folder_is_searched_in_depth_and_names_stay_apart(detect, write):
    for name in ("in/a.TXT", "in/b/a.txt", "in/c.txt", "in/c.md", "in/.hidden.txt", "more/a.txt"):
        write(name, "Go.")
    write("in/d.txt.gz", gzip.compress(b"Go."))
    write("in/photo.jpg", b"\xff\xd8")
    outcome = detect("in", "more", "in/c.txt")
    assert [d["id"] for d in outcome.documents] == ["in/a", "b/a", "c.md", "c.txt", "d", "more/a"]
    assert (outcome.status, "photo.jpg" in outcome.err) == (0, True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"caf\xe9 \x81", "--encoding"),
        ("a.txt", "Hope died.".encode("utf-16-le"), "NUL"),
        ("a.xlsx", b"PK\3\4", "damaged"),
        ("a.txt.gz", gzip.compress(b"Go." * 99)[:-9], "ended before"),
        ("a.csv", "id,body\n1,Go.\n", "--text-column: id, body"),
        ("a.jsonl", '{"text": "\\ud83d"}\n', "has a lone surrogate"),
        ("a.jsonl", '{"text": 7}\n', "not a string"),
        ("a.json", '[{"text": "Go."}', "cut short"),
        ("a.conllu", "1 Go go VERB\n", "line 1 has 1"),
        ("a.conllu", CONLLU.replace("\t4\tnsubj", "\t9\tnsubj"), "HEAD"),
        ("a.conllu", CONLLU.replace("\n\n#", "\n#"), "Line 11 should be word 5"),
    ],
)
def test_an_unreadable_file_is_named_and_the_rest_go_on(detect, write, name, content, cause):
    write(f"in/{name}", content)
    write("in/good.txt", "Go.")
    outcome = detect("in")
    assert (outcome.status, outcome.texts) == (1, ["Go ."])
    assert f"{name}: " in outcome.err
    assert cause in outcome.err


def test_a_missing_file_a_broken_link_and_a_pipe_do_not_stop_a_folder(detect, write, tmp_path):
    write("in/good.txt", "Go.")
    (tmp_path / "in/link.txt").symlink_to("nowhere")
    os.mkfifo(tmp_path / "in/pipe.txt")
    outcome = detect("in", "absent.txt")
    assert (outcome.status, outcome.texts) == (1, ["Go ."])
    assert all(name in outcome.err for name in ("link.txt", "absent.txt", "pipe.txt"))
    assert detect("absent.txt").status == 2


@pytest.mark.parametrize("flags", [[], ["--encoding", "cp1252"]])
def test_each_file_is_read_in_its_own_encoding(detect, write, flags):
    for encoding in ("cp1252", "utf-16", "utf-8"):
        write(f"in/{encoding}.csv", "text\r\nThe café didn’t die.\r\n".encode(encoding))
    assert detect("in", *flags).texts == ["The café did n’t die ."] * 3


def test_a_bad_record_is_reported_and_the_others_are_scored(detect, write):
    outcome = detect(write("a.jsonl", '{"text": "Go."}\n{"text": \n{"text": "So."}\n'))
    assert (outcome.status, outcome.texts) == (1, ["Go .", "So ."])
    assert "Line 2 is not JSON" in outcome.err


def test_speakers_make_a_document_of_each_turn(detect, write):
    outcome = detect(write("a.txt", "INT: Why\nP01: [00:03:12] I sank\n"), "--speakers")
    assert outcome.texts == ["Why", "I sank"]
    assert [(d["columns"]["speaker"], d["text"]) for d in outcome.documents] == [
        ("INT", "Why"),
        ("P01", "I sank"),
    ]


def test_a_cell_that_excel_has_cut_is_reported_and_a_longer_one_is_whole(detect, write):
    lengths = (32_766, 32_767, 200_000)
    outcome = detect(write("a.csv", "text\n" + "".join("Go.".rjust(n) + "\n" for n in lengths)))
    assert [d["sentences"][0]["end"] for d in outcome.documents] == list(lengths)
    assert (outcome.status, outcome.err.count("32,767"), "line 3" in outcome.err) == (0, 1, True)


@pytest.mark.parametrize(
    "names", [("a.txt", "zoë.txt"), ("A", "zoe\u0308"), ("in\\a.txt", "b/zoë")]
)
def test_metadata_is_joined_by_file_name(detect, write, names):
    for name in ("in/a.txt", "in/b/zoë.txt", "in/c.txt"):
        write(name, "Go.")
    write("in/meta.csv", "Our talks\n\nyear;File name\n1990;{}\n1991;{}\n".format(*names))
    outcome = detect("in", "--metadata", "in/meta.csv")
    assert [d["columns"] for d in outcome.documents] == [{"year": "1990"}, {"year": "1991"}, {}]
    assert "c.txt: The metadata has no row" in outcome.err


@pytest.mark.parametrize("content", ["year,who\n1990,Ada", "year,who,file\n1990,Ada,1990.txt"])
def test_a_column_that_files_are_named_after_is_still_carried(detect, write, content):
    outcome = detect(write("1990.txt", "Go."), "--metadata", write("meta.csv", content))
    assert outcome.documents[0]["columns"] == {"year": "1990", "who": "Ada"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,year\nz.txt,1\n", "None of its columns"),
        ("file,year\na.txt,1\na.txt,2\n", "Lines 2 and 3"),
        ("a.txt,1\nb.txt,2\n", "header"),
    ],
)
def test_metadata_that_does_not_fit_is_refused(detect, write, content, cause):
    inputs = write("a.txt", "Go."), write("b.txt", "Go.")
    outcome = detect(*inputs, "--metadata", write("meta.csv", content))
    assert (outcome.status, cause in outcome.err) == (2, True)
