import pytest
from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer

from metaphorist.mrbert.markers import MAX_ROW_SIZE, MarkerBuilder, MarkerSettings
from metaphorist.mrbert.pieces import Pieces
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.tokens import Batch, Parse

FORMS = ["He", "absorbed", "costs", "and", "metastasized"]
PARSE = Parse(
    ["PRON", "VERB", "NOUN", "CCONJ", "VERB"],
    FORMS,
    [None, 0, None, None, None],
    [None, 2, None, None, None],
)
BATCH = Batch.of([FORMS], [PARSE])
NAMES = ["[verb]", "[/verb]", "[subj]", "[/subj]", "[obj]", "[/obj]"]


def builder(**changes):
    folder = shipped_folder("mrbert")
    shipped = Manifest.read(folder).settings["markers"]
    settings = MarkerSettings(**shipped | {"closing_markers": True} | changes)
    return MarkerBuilder(Tokenizer.from_file(str(folder / "tokenizer.json")), settings)


def spell(made, row):
    first = made.settings.first_marker_id
    name = made.pieces.tokenizer.id_to_token
    return [NAMES[piece - first] if piece >= first else name(piece) for piece in row.pieces.values]


def spans(row):
    return [tuple(span) for span in row.verbs.values[0, 1:].reshape(-1, 2).tolist()]


def test_inline_is_the_papers_sequence_for_each_verb():
    made = builder(layout="inline")
    rows = made.rows(BATCH)
    first, second = rows.cut(0, 1), rows.cut(1, 2)
    assert " ".join(spell(made, first)[:11]) == (
        "[CLS] [subj] he [/subj] [verb] absorbed [/verb] [obj] costs [/obj] and"
    )
    assert spans(first) == [(5, 1), (2, 1), (8, 1), (0, 1), (5, 1)]
    start, size = spans(second)[0]
    assert "".join(spell(made, second)[start : start + size]).replace("#", "") == "metastasized"
    assert spans(second)[1:3] == [(0, 0), (0, 0)]


def test_start_components_are_read_from_the_opening_markers():
    made = builder(layout="inline", component="start")
    row = made.rows(BATCH).cut(0, 1)
    assert [spell(made, row)[start] for start, _ in spans(row)[:3]] == NAMES[::2]


def test_packed_markers_are_anchored_to_their_words_in_one_row():
    row = builder().rows(BATCH)
    kinds, anchors, groups = row.markers.values.T.tolist()
    assert kinds == [0, 1, 2, 3, 4, 5, 0, 1]
    assert anchors == [2, 2, 1, 1, 3, 3, 5, row.pieces.lengths.item() - 2]
    assert groups == [1] * 6 + [2] * 2


def test_without_closing_markers_a_role_is_its_one_marker():
    row = builder(closing_markers=False).rows(BATCH)
    assert row.markers.values.tolist() == [[0, 2, 1], [2, 1, 1], [4, 3, 1], [0, 5, 2]]
    end = row.pieces.lengths.item()
    assert spans(row)[:3] == [(end, 1), (end + 1, 1), (end + 2, 1)]


@pytest.mark.parametrize("layout", ["packed", "inline"])
def test_rows_fit_and_cover_every_verb_once(layout):
    count = 500
    parse = Parse(["VERB"] * count, [""] * count, [None, *range(count - 1)], [None] * count)
    rows = builder(layout=layout).rows(Batch.of([["metastasized"] * count], [parse]))
    assert rows.sizes.max() <= MAX_ROW_SIZE
    assert rows.verbs.values[:, 0].tolist() == list(range(count))
    tokens, _, is_repeat = rows.tokens.values.T
    assert tokens[is_repeat == 0].tolist() == list(range(count))


@pytest.mark.parametrize("form", ["[SEP]", "[CLS]", "[PAD]", "[verb]"])
def test_text_never_becomes_a_special_piece(form):
    pieces = builder().pieces
    assert pieces.tokenizer.id_to_token(pieces[form][0]) == "["


@pytest.mark.parametrize("lowercase", [True, False])
def test_a_words_pieces_are_the_tokenizers_own(lowercase):
    tokenizer = builder().pieces.tokenizer
    tokenizer.normalizer = BertNormalizer(lowercase=lowercase)
    pieces = Pieces(tokenizer, unknown_id=0)
    words = [word for word in sorted(tokenizer.get_vocab())[::20] if word.isalpha()]
    for form in (case(word) for word in words for case in (str, str.title, "{}zq".format)):
        assert pieces[form] == tokenizer.encode(form, add_special_tokens=False).ids
