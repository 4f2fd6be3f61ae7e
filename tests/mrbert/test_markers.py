import pytest
from tokenizers import Tokenizer

from metaphorist.mrbert.markers import MAX_ROW_SIZE, MarkerBuilder, MarkerSettings
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.tokens import Parse

FORMS = ["He", "absorbed", "costs", "and", "metastasized"]
PARSE = Parse(
    ["PRON", "VERB", "NOUN", "CCONJ", "VERB"],
    FORMS,
    [None, 0, None, None, None],
    [None, 2, None, None, None],
)
NAMES = ["[verb]", "[/verb]", "[subj]", "[/subj]", "[obj]", "[/obj]"]


def builder(**changes):
    folder = shipped_folder("mrbert")
    settings = MarkerSettings(**Manifest.read(folder).settings["markers"] | changes)
    return MarkerBuilder(Tokenizer.from_file(str(folder / "tokenizer.json")), settings)


def spell(made, row):
    first = made.settings.first_marker_id
    name = made.pieces.tokenizer.id_to_token
    return [NAMES[piece - first] if piece >= first else name(piece) for piece in row.pieces]


def test_inline_is_the_papers_sequence_for_each_verb():
    made = builder(layout="inline")
    first, second = made.rows(FORMS, PARSE)
    assert " ".join(spell(made, first)[:11]) == (
        "[CLS] [subj] he [/subj] [verb] absorbed [/verb] [obj] costs [/obj] and"
    )
    assert first.spans == [5, 6, 2, 3, 8, 9, 0, 1, 5, 6]
    start, end = second.spans[:2]
    assert "".join(spell(made, second)[start:end]).replace("#", "") == "metastasized"
    assert second.spans[2:6] == [0, 0, 0, 0]


def test_start_components_are_read_from_the_opening_markers():
    made = builder(layout="inline", component="start")
    row = next(made.rows(FORMS, PARSE))
    assert [spell(made, row)[start] for start in row.spans[0:6:2]] == NAMES[::2]


def test_packed_markers_are_anchored_to_their_words_in_one_row():
    (row,) = builder().rows(FORMS, PARSE)
    kinds, anchors, groups = (row.markers[column::3] for column in range(3))
    assert kinds == [0, 1, 2, 3, 4, 5, 0, 1]
    assert anchors == [2, 2, 1, 1, 3, 3, 5, len(row.pieces) - 2]
    assert groups == [1] * 6 + [2] * 2


@pytest.mark.parametrize("layout", ["packed", "inline"])
def test_rows_fit_and_cover_every_verb_once(layout):
    count = 500
    parse = Parse(["VERB"] * count, [""] * count, [None, *range(count - 1)], [None] * count)
    rows = list(builder(layout=layout).rows(["metastasized"] * count, parse))
    assert max(row.size for row in rows) <= MAX_ROW_SIZE
    assert [verb for row in rows for verb in row.verbs] == list(range(count))


@pytest.mark.parametrize("form", ["[SEP]", "[CLS]", "[PAD]", "[verb]"])
def test_text_never_becomes_a_special_piece(form):
    pieces = builder().pieces
    assert pieces.tokenizer.id_to_token(pieces[form][0]) == "["
