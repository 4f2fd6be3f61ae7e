from pathlib import Path

import pytest

from metaphorist.errors import InputError
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.marked import Mark, label_marked, mark_label, read_marked

INDIRECT, DIRECT, LITERAL = Mark(True), Mark(True, is_direct=True), Mark(False)
CREATIVE = Mark(True, is_creative=True)


def read(folder, text):
    (folder / "marked.txt").write_bytes(text.encode())
    return read_marked("marked.txt", folder)


def test_each_mark_goes_to_its_word(tmp_path):
    text = "\ufeffRents [soared]. A {bull's} <horn> [curdled!]\r\n\r\nLife is a {kettle!}!\r\n"
    assert [list(zip(*sentence, strict=True)) for sentence in read(tmp_path, text)] == [
        [("Rents", None), ("soared", INDIRECT), (".", None)],
        [("A", None), ("bull", DIRECT), ("'s", None), ("horn", LITERAL), ("curdled", CREATIVE)],
        [
            ("Life", None),
            ("is", None),
            ("a", None),
            ("kettle", Mark(True, True, True)),
            ("!", None),
        ],
    ]


@pytest.mark.parametrize("line", ["a [b", "a b}", "[a}", "[]", "{!}", "[a [b]]", "[two words]"])
def test_a_broken_mark_is_named_by_its_line(tmp_path, line):
    with pytest.raises(InputError, match=r"marked\.txt, line 2"):
        read(tmp_path, f"Fine.\n{line}\n")


@pytest.mark.parametrize(
    ("mark", "probability", "tag", "is_frequent", "label"),
    [
        (LITERAL, 0.9, "NOUN", True, 0),
        (INDIRECT, 0.2, "VERB", True, None),
        (INDIRECT, 0.4, "VERB", True, 1),
        (INDIRECT, 0.2, "VERB", False, 1),
        (CREATIVE, 0.0, "VERB", True, 1),
        (DIRECT, 0.0, "NOUN", True, 1),
        (None, 0.04, "ADP", True, 0),
        (None, 0.2, "NOUN", True, None),
        (None, 0.2, "ADP", False, None),
        (None, 0.4, "PROPN", False, 0),
        (None, 0.6, "NOUN", False, None),
    ],
)
def test_the_prior_is_trusted_on_frequent_words(mark, probability, tag, is_frequent, label):
    assert mark_label(mark, probability=probability, tag=tag, is_frequent=is_frequent) == label


def test_marks_become_labels_novelties_and_kinds(tmp_path, detector):
    sentences = read(tmp_path, "The cat [ate] the <fish>, a {lion} in a {palace!}.")
    (example,) = label_marked(sentences, prior=detector, gold=[Example(["ate"] * 20, [0] * 20)])
    columns = zip(example.labels, example.novelties, example.directs, strict=True)
    found = dict(zip(example.tokens, columns, strict=True))
    assert found["ate"][0] is None
    assert found["The"] == found["fish"] == (0, None, None)
    assert (found["lion"], found["palace"]) == ((1, 0.55, 1), (1, 0.8, 1))


def test_the_projects_own_sentences_are_well_formed():
    sentences = read_marked("written", Path("nowhere"))
    assert len(sentences) >= 7156
    assert not any(set(token) & set("[]{}<>") for tokens, _ in sentences for token in tokens)
