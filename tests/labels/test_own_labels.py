import csv
import io
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaphorist.errors import InputError
from metaphorist.labels.reading import read_own_labels

ROWS = [
    ("He", "0"),
    ("absorbed", "1"),
    ("the", "_"),
    ("café", "0"),
    ("#", "0"),
    ("#tag", "1"),
    ("", ""),
    ("Word", "0"),
    ("metaphor", "0"),
]
EXPECTED = ["He/0 absorbed/1 the/_ café/0 #/0 #tag/1", "Word/0 metaphor/0"]


def lay_out(pattern, names=None, gap=""):
    names = names or {}
    return "\n".join(
        pattern.format(token=token, label=names.get(label, label), number=number) if token else gap
        for number, (token, label) in enumerate(ROWS, start=1)
    )


TABS = lay_out("{token}\t{label}")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.txt"

    def read(content):
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return read_own_labels(path)

    return read


def shown(examples):
    return [
        " ".join(
            f"{token}/{'_' if label is None else int(label)}"
            for token, label in zip(example.tokens, example.labels, strict=True)
        )
        for example in examples
    ]


def task(text, *annotations, **data):
    return {"data": {"text": text, **data}, "annotations": list(annotations)}


def annotation(*spans, **flags):
    values = [{"start": start, "end": end, "labels": [label]} for start, end, label in spans]
    return {"result": [{"type": "labels", "value": value} for value in values], **flags}


SAVED_FORMS = {
    "tabs": TABS,
    "windows": "\ufeff" + TABS.replace("\n", "\r\n") + "\r\n\r\n",
    "spaces": lay_out("  {token}   {label} "),
    "tabs and spaces": TABS.replace("café\t", "café "),
    "commas": "sep=,\n" + lay_out("{token},{label}", {"_": ""}, gap=","),
    "semicolons": lay_out('"{token}";{label};;', {"0": "FALSE", "1": "1,0"}, gap=";;;"),
    "no placeholder": lay_out("{token}\t{label}", {"_": ""}).replace("the\t", "the"),
    "numbered": lay_out("{number}\t{token}\tX\t{label}"),
    "spans": lay_out("{token} -X- _ {label}", {"0": "O", "1": "B-Metaphor"}),
    "words": lay_out("{token}\t{label}", {"0": "Literal", "1": "MRW", "_": "?"}),
    "comments": "# by me\n# sentence 1\n# sent_id = 1\n" + lay_out("{token} {label}"),
    "title": "My first labels\n" + TABS,
    "title and header": "Batch 1\n\nLabel\tToken\tNote\n" + lay_out("{label}\t{token}\tfine"),
    "notes of two lines": "token\tlabel\tnote\n" + lay_out('{token}\t{label}\t"a,\n\n""b"""'),
    "short notes of many lines": "token,label,note\n"
    + lay_out('{token},{label},"{number}\nI;{number}\nno;{number}\ny;{number}"'),
    "repeated header": "token\tlabel\n" + lay_out("{token}\t{label}", gap="\ntoken\tlabel"),
}


@pytest.mark.parametrize("content", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_columns_read_alike_however_they_were_saved(read, content):
    assert shown(read(content)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    ['"\t0\n,\t0\nfell\t1\n"\t0', '"""",0\n",",0\nfell,1\n"""",0', '" 0\n, 0\nfell 1\n" 0'],
)
def test_quotation_marks_and_commas_are_tokens(read, content):
    assert shown(read(content)) == ['"/0 ,/0 fell/1 "/0']


@pytest.mark.parametrize("mark", ["# newdoc", "# newdoc id = {}", "# doc_id: {}", "-DOCSTART- O"])
def test_marks_divide_documents(read, mark):
    first, second, third = read(f"{mark.format('a')}\nA 0\n\nB 1\n{mark.format('b')}\nC 0")
    assert first.document == second.document != third.document


def test_columns_divide_documents_and_sentences(read):
    examples = read("Doc ID,Sentence,Word,Gold\na,1,A,0\n\n,,B,1\n,2,C,0\nb,2,D,0")
    assert shown(examples) == ["A/0 B/1", "C/0", "D/0"]
    assert [example.document for example in examples] == ["a", "a", "b"]


@pytest.mark.parametrize("name", ["sentence", "text", "context"])
def test_words_that_are_listed_with_their_sentence_are_read_within_it(read, name):
    rows = "fell,It fell and fell.,_\nfell,It fell and fell.,1\nRain,The rain fell.,0"
    found = shown(read(f"word,{name},label\n{rows}"))
    assert found == ["It/_ fell/_ and/_ fell/1 ./_", "The/_ rain/0 fell/_ ./_"]


def test_a_sentence_may_be_written_on_its_first_row_only(read):
    content = "sent_id,sentence,word,label\n1,The rain fell.,rain,0\n1,,fell,1"
    assert shown(read(content)) == ["The/_ rain/0 fell/1 ./_"]


def test_sentences_without_a_label_are_left_out(read):
    assert shown(read("A _\nB _\n\nC 1\nD 0")) == ["C/1 D/0"]


@pytest.mark.parametrize("output_format", ["conllu", "csv"])
def test_output_of_detect_reads_back(read, detector, tmp_path, output_format):
    texts = {"a.txt": 'He absorbed the costs, "#1" = @all. Prices soared.', "b.txt": "Rain fell."}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "metaphorist", "detect", "--format", output_format, tmp_path]
    examples = read(subprocess.run(command, capture_output=True, check=True).stdout.decode())
    documents = detector.detect(texts=list(texts.values()))["documents"]
    assert shown(examples) == [
        " ".join(f"{token['text']}/{int(token['metaphor'])}" for token in sentence["tokens"])
        for document in documents
        for sentence in document["sentences"]
    ]
    assert examples[0].document == examples[1].document != examples[2].document


@pytest.fixture(scope="module")
def our_rows(tmp_path_factory):
    """The token CSV of posts that carry columns named like ours. Only "cat" is a metaphor."""
    posts = tmp_path_factory.mktemp("posts") / "posts.csv"
    posts.write_text("id,text,label,word\n7,A cat sat.,0,x\n8,Dogs ran. A cat.,1,y\n")
    command = [sys.executable, "-m", "metaphorist", "detect", "--format", "csv", posts]
    printed = subprocess.run([*command, "--model", "bilstm-crf"], capture_output=True, check=True)
    rows = list(csv.DictReader(printed.stdout.decode().splitlines()))
    return [row | {"metaphor": row["text"] == "cat"} for row in rows]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: sorted(rows, key=lambda row: row["text"]),
        lambda rows: [dict(reversed(row.items())) for row in rows],
        lambda rows: [row | {"id": "same"} for row in rows],
    ],
    ids=["as written", "sorted", "columns moved", "one id twice"],
)
def test_in_our_token_csv_the_label_is_metaphor_and_not_a_carried_column(read, our_rows, change):
    found = shown(read(as_csv(change(our_rows))))
    assert sorted(found) == ["A/0 cat/1 ./0", "A/0 cat/1 sat/0 ./0", "Dogs/0 ran/0 ./0"]


def test_a_column_of_labels_added_to_our_token_csv_is_not_passed_over(read, our_rows):
    rows = [row | {"gold": 1 if row["text"] == "ran" else ""} for row in our_rows]
    with pytest.raises(InputError, match="columns metaphor and gold"):
        read(as_csv(rows))


def test_sorted_rows_that_cannot_be_put_back_are_refused(read, our_rows):
    rows = sorted((row | {"id": "same"} for row in our_rows), key=lambda row: row["text"])
    with pytest.raises(InputError, match="sorted"):
        read(as_csv(rows))


@pytest.mark.parametrize(
    "content",
    [
        "word,tag,label\nHe,PRON,0\nfell,VERB,1",
        "text,token,label\nHe fell,He,0\nHe fell,fell,1",
        "token,word,gold,label\n1,He,0,no\n2,fell,1,yes",
        "He\tnot a metaphor\nfell\tmetaphor",
    ],
)
def test_columns_that_hold_something_else_or_the_same_are_no_rivals(read, content):
    assert shown(read(content)) == ["He/0 fell/1"]


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("pattern", ["{1}{0}{2}", "7{0}{1}{0}{2}"])
def test_a_quoted_token_may_hold_a_line_break(read, separator, pattern):
    rows = [("It", 0), ('"col-\nlapsed"', 1), ("then", 0)]
    content = "\n".join(pattern.format(separator, *row) for row in rows)
    assert shown(read(content)) == ["It/0 col-\nlapsed/1 then/0"]


def test_a_token_that_begins_with_a_bare_quotation_mark_takes_in_no_other(read):
    assert shown(read('"Tis\nfell\t1\n"\t0')) == ['"Tis/_ fell/1 "/0']


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings_need_no_option(tmp_path, encoding):
    (tmp_path / "labels.tsv").write_text(TABS, encoding)
    assert shown(read_own_labels(tmp_path / "labels.tsv")) == EXPECTED


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_workbooks_read_as_text_does(suffix):
    """Saved by LibreOffice: a sheet of notes, then labels with no header and the first missing."""
    found = read_own_labels(Path(__file__).with_name(f"labels.{suffix}"))
    assert shown(found) == ["In/_ 1990/0 cafés/0 boomed/1", "It/0 fell/1"]
    assert found[0].document == "speech"


def test_two_sheets_of_labels_are_both_named():
    with pytest.raises(InputError, match="Several sheets have labels: First, Second"):
        read_own_labels(Path(__file__).with_name("two-sheets.xlsx"))


def test_conllu_word_without_the_key_is_unlabelled(read):
    rows = [("1-2", "It's", "_"), (1, "It", "Metaphor=No"), (2, "'s", "MetaphorProbability=0.9")]
    rows.append((3, "alive", "SpaceAfter=No|metaphor=yes"))
    content = "\n".join(
        f"{number}\t{form}" + "\t_" * 7 + f"\t{misc}" for number, form, misc in rows
    )
    assert shown(read(content)) == ["It/0 's/_ alive/1"]


@pytest.mark.parametrize("name", ["label_studio_export.json", "label_studio_export_min.json"])
def test_real_exports_give_submitted_annotations_only(name):
    """From Label Studio 1.23, with predictions, a skipped task and a task annotated twice."""
    examples = read_own_labels(Path(__file__).parent / name)
    assert shown(examples) == [
        "🙂/0 🙂/0 He/0 absorbed/1 the/0 costs/0 ./0",
        "Then/0 👨‍👩‍👧/0 grief/0 gnawed/1 at/0 him/1 and/1 prices/1 soared/0 ./0",
        "The/0 sponge/0 absorbed/0 the/0 water/0 ./0",
        "Rumours/0 flooded/1 the/0 cafés/_ ./0",
    ]
    assert [example.document for example in examples] == ["task 1", "task 1", "task 2", "task 5"]


def test_span_labels_the_tokens_that_it_touches(read):
    spans = annotation((4, 7, "Metaphor"), (11, 15, "Metaphor"))
    assert shown(read([task("The flooded sky fell", spans)])) == ["The/0 flooded/1 sky/1 fell/0"]


def test_majority_decides_unless_there_is_a_ground_truth(read):
    first, second = annotation((0, 1, "Metaphor")), annotation((2, 3, "Metaphor"))
    assert shown(read([task("a b", first, first, second)])) == ["a/1 b/0"]
    assert shown(read([task("a b", first, first, second | {"ground_truth": True})])) == ["a/0 b/1"]


def test_a_ground_truth_decides_for_every_task_with_its_text(read):
    first, truth = annotation((0, 1, "Metaphor")), annotation((2, 3, "Metaphor"), ground_truth=True)
    assert shown(read([task("a b", first, first), task("a b", truth)])) == ["a/0 b/1"]


def test_a_word_marked_both_ways_is_unlabelled(read):
    spans = [(0, 1, "Metaphor"), (0, 1, "Literal"), (2, 3, "Metaphor"), (4, 5, "Not metaphor")]
    assert shown(read([task("a b c", annotation(*spans))])) == ["a/_ b/1 c/0"]


def test_other_labels_stay_unlabelled_with_a_warning(read, caplog):
    spans = annotation((0, 1, "Metaphor"), (0, 3, "Simile"))
    assert shown(read([task("a b c", spans)])) == ["a/1 b/_ c/0"]
    assert "Simile" in caplog.text


def test_only_label_means_metaphor(read):
    assert shown(read([task("a b", annotation((0, 1, "Figurative")))])) == ["a/1 b/0"]


def test_unmarked_words_are_unlabelled_where_literal_ones_are_marked(read):
    spans = annotation((0, 1, "Metaphor"), (2, 3, "Literal"))
    assert shown(read([task("a b c", spans)])) == ["a/1 b/0 c/_"]


def test_text_field_is_the_one_that_the_spans_lie_in(read):
    spans = annotation((0, 1, "Metaphor"))
    spans["result"][0]["value"]["text"] = "x"
    tasks = [
        task("a title", spans, post={"body": "x y"}),
        task("b", annotation(), post={"body": "z"}),
    ]
    assert shown(read(tasks)) == ["x/1 y/0", "z/0"]


def test_tasks_are_grouped_by_their_document_and_pooled_by_their_text(read):
    spans = annotation((0, 1, "Metaphor"))
    tasks = [task("a b", spans, document=7), task("c", spans, document=7), task("a b", spans)]
    assert [example.document for example in read(tasks)] == ["7", "7"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no labels"),
        ("a\t0\nb\tmetafor", "Line 2 has the label 'metafor'"),
        ("a\t0\nb\t0.7", "Line 2 has the label '0.7'"),
        ("a\t_\nb\t1", "No token is labelled as literal"),
        ("a\t0", "No token is labelled as a metaphor"),
        ("word,label,metaphor\na,0,1\nb,1,0", "columns label and metaphor could each hold"),
        ("word,label,gold\na,0,\nb,1,", "columns label and gold"),
        ("word,label,gold\na,0,0\nb,1,1\nc,metafor,1", "columns label and gold"),
        ("token,word,label\na,A,0\nb,B,1", "columns token and word could each hold the tokens"),
        ("word,sentence,label\nfell,It fell and fell.,1", "line 2 has 2 uses of 'fell'"),
        ("word,gold,sample_key,gold\na,0,k,1", "Two columns are named gold"),
        ("a 0 1\nb 1 0", "Columns 2 and 3 could each hold the labels"),
        ("d1 a 0\nd1 b 1\nd1 c 0\nd1 e 0", "Columns 1 and 2 could each hold the tokens"),
        ("a 0\nb met\nc metaphor", "met may mean metonymy"),
        ("a O\nb B\nc I\nd L", "l may mean the last word"),
        ("1\ta" + "\t_" * 7 + "\tMetaphor=No|Metaphor=Yes", "two Metaphor keys on word 1"),
        (
            [task(text, annotation((0, 1, "Metaphor")), document=1, doc_id=text) for text in "ab"],
            "fields document and doc_id",
        ),
        ("a 1\nNew York 0", "Line 1 has 2 columns, and line 2 has 3"),
        ("token,label\na,1\n,,0", "Line 3 has no token"),
        ('a,1\n",0\nb,0', "Line 2 has a quotation mark"),
        pytest.param("a 0\n" * 2001, "empty line after each sentence", id="no sentence ends"),
        ('"annotation_id","annotator","text"\n1,1,a', "Export as JSON"),
        ('[{"data": {"text": "a', "not a JSON list of tasks"),
        ([{"text": "a"}], "In task 1, data"),
        ([task("a b")], "no labels"),
        ([task("a b", annotation((2, 9, "Metaphor")))], "do not match the text"),
        ([task("a b", annotation((0, 1, "Who"), (2, 3, "Where")))], "named Metaphor: Who, Where"),
    ],
)
def test_fault_is_named_with_its_file(read, content, cause):
    with pytest.raises(InputError, match=rf"labels\.txt: .*{cause}"):
        read(content)


def test_unreadable_file_is_named(tmp_path):
    path = tmp_path / "labels.tsv"
    with pytest.raises(InputError, match=r"labels\.tsv: No such file"):
        read_own_labels(path)
    path.write_bytes(b"%PDF-1.7\n")
    with pytest.raises(InputError, match="not a file of labels"):
        read_own_labels(path)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*'\t\n\n ,;"#01_a[{', "token", "label", "# newdoc", "\t1\n"])))
def test_any_content_gives_whole_sentences_or_an_input_error(read, pieces):
    with suppress(InputError):
        for example in read("".join(pieces)):
            assert all(example.tokens)
            assert len(example.tokens) == len(example.labels) > 0
