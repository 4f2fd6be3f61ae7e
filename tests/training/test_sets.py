import lzma
import shutil

import pytest

from metaphorist.errors import InputError
from metaphorist_training.datasets.sets import SET_NAMES, read_set
from metaphorist_training.datasets.unlabelled import read_documents

TRAIN = "vua/shared-task/vuamc_corpus_train.csv"
NOVELTY = "novelty/vuamc_novelty.csv"


@pytest.fixture
def data(tiny_data, tmp_path):
    return shutil.copytree(tiny_data, tmp_path / "data")


def set_training_text(data, rows, ratings=b"0,99,0,0\n"):
    (data / TRAIN).write_bytes(b"txt_id,sentence_id,sentence_txt\n" + rows)
    (data / NOVELTY).write_bytes(b"text id,sentence id,token id,score\n" + ratings)


def labelled(examples):
    return [label for example in examples for label in example.labels if label is not None]


@pytest.mark.parametrize("name", SET_NAMES)
def test_every_set_has_both_labels_and_an_item_per_token(tiny_data, name):
    examples = read_set(name, tiny_data)
    assert set(labelled(examples)) == {0, 1}
    for e in examples:
        columns = [e.labels, e.pos, e.novelties, e.targets and e.targets.pos]
        assert {len(column) for column in columns if column} == {5}


def test_damaged_bytes_are_repaired_and_marks_removed(data):
    row = b"a1e-fragment01,1,\xe4\xf3\xd6 A M_steep \x8c\xa39 caf\xed\xa9 halfM_baked \xe4\xf3_\n"
    set_training_text(data, row + b"a1e-fragment01,2,\n")
    (example,) = read_set("vua-train", data)
    assert example.tokens == ["‘", "A", "steep", "£9", "café", "halfbaked", "…"]
    assert example.labels == [0, 0, 1, 0, 0, 1, 0]


def test_unannotated_text_is_kept_only_for_the_papers_protocol(data):
    numbers = [737, 738, 765, 766, 1012, 1584, 1585]
    set_training_text(data, "".join(f"b1g-fragment02,{n},Maps .\n" for n in numbers).encode())
    assert [e.sentence_id for e in read_set("vua-train", data)] == ["738", "765", "1012", "1584"]
    assert len(read_set("vua-shared-train", data)) == len(numbers)


def test_novelty_ratings_move_past_multiword_units(data):
    rows = (
        b"a1e-fragment01,1,\n"
        b"a1e-fragment01,2,Prices M_soared and of course hopes M_sank M_into the M_mud\n"
        b"a1e-fragment01,3,Nothing here fits\n"
    )
    set_training_text(data, rows, b"0,1,1,-1\n0,1,5,0\n0,1,8,1\n0,2,1,0.5\n")
    shifted, unfit = read_set("vua-train", data)
    rated = {t: n for t, n in zip(shifted.tokens, shifted.novelties, strict=True) if n is not None}
    assert rated == {"soared": 0, "sank": 0.5, "mud": 1}
    assert unfit.novelties == [None] * 3


def test_metaphors_that_are_not_listed_as_direct_are_indirect(data):
    set_training_text(data, b"a1e-fragment01,1,M_In bed like a M_log\n")
    (data / "vua/direct.tsv").write_text("txt_id\tsentence_id\ttoken\na1e-fragment01\t1\t4\n")
    assert read_set("vua-train", data)[0].directs == [0, None, None, None, 1]
    (data / "vua/direct.tsv").unlink()
    assert read_set("vua-train", data)[0].directs is None


def test_the_verb_track_follows_its_roles_and_keeps_every_row(data):
    (data / "vua/gao-verb/VUA_formatted_test.csv").write_text(
        "text_idx,sentence_idx,verb,sentence,verb_idx,label\n"
        + "new,1,run,Dogs run and we run firms,1,0\n"
        + "new,1,run,Dogs run and we run firms,1,1\n" * 2
    )
    (data / "vua/mrbert-arguments/VUA_test_labels.csv").write_text(
        'svo_label\n"[1, 2, 0, 0, 0, 0]"\n' + '"[0, 0, 0, 1, 2, 3]"\n' * 2
    )
    first, repeat = read_set("gao-test-verbs", data)
    assert first.labels == [None, 0, None, None, 1, None]
    assert first.targets.pos == ["X", "VERB", "X", "X", "VERB", "X"]
    assert first.targets.subjects == [None, 0, None, None, 3, None]
    assert first.targets.objects[4] == 5
    assert labelled([repeat]) == [1]
    assert read_set("gao-test", data)[-1] == first


@pytest.mark.parametrize(
    "resave",
    [
        lambda b: b"\xef\xbb\xbf" + b,
        lambda b: b.replace(b"\r\n", b"\n"),
        lambda b: b.replace(b"\r\n", b"\r"),
        lambda b: b.replace(b"\r\n", b"\r\n\r\n"),
    ],
)
def test_a_resaved_table_reads_the_same(tiny_data, data, resave):
    for path in data.rglob("*.[ct]sv"):
        if path.parent.name != "figurative-dev" or b"\r\n\r\n" not in resave(b"\r\n"):
            path.write_bytes(resave(path.read_bytes()))  # in those, a blank line ends a sentence
    for name in SET_NAMES:
        assert read_set(name, data) == read_set(name, tiny_data)


@pytest.mark.parametrize("separator", [";", "\t", ", "])
def test_another_separator_reads_the_same(tiny_data, data, separator):
    (data / TRAIN).write_text((data / TRAIN).read_text().replace(",", separator))
    assert read_set("vua-train", data) == read_set("vua-train", tiny_data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"<html>Not found</html>"),
        lambda path: path.write_bytes(path.read_bytes() + b'"cut, off'),
    ],
)
def test_a_missing_or_damaged_file_is_named(data, damage):
    for path in [p for p in data.rglob("*.*") if p.parent.name != "unlabelled"]:
        content = path.read_bytes()
        damage(path)
        if path.exists() or path.name != "direct.tsv":  # which is optional
            with pytest.raises(InputError, match=path.name):
                for name in SET_NAMES:
                    read_set(name, data)
        path.write_bytes(content)


def test_an_unknown_set_lists_the_known_ones(tiny_data):
    with pytest.raises(InputError, match="moh-x"):
        read_set("mohx", tiny_data)


def test_unlabelled_documents_end_at_blank_lines(tmp_path):
    (tmp_path / "b.v2.TXT").write_bytes(b"\xef\xbb\xbf\r\nOne.\r\nTwo.\r\n \r\n\r\nThree.")
    (tmp_path / "a.txt.xz").write_bytes(lzma.compress("Café.\n".encode()))
    (tmp_path / "notes.md").write_text("Not text to learn from.")
    expected = [("a", "Café."), ("b.v2", "One.\n\nTwo."), ("b.v2", "Three.")]
    assert list(read_documents(tmp_path)) == expected


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", b"caf\xe9"), ("a.txt.xz", lzma.compress(b"Text.")[:-9])]
)
def test_damaged_unlabelled_text_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(read_documents(tmp_path))


def test_the_real_splits_share_no_document_and_hold_out_every_genre(shared):
    parts = [read_set(f"vua-{part}", shared / "data") for part in ("train", "held-out", "test")]
    documents = [{example.document for example in part} for part in parts]
    assert sum(map(len, documents)) == len(set.union(*documents)) == 117
    assert len({example.genre for example in parts[1]}) == 4
    assert sum(n is not None for part in parts for e in part for n in e.novelties) > 14_500
