"""`texts` and `tokens` from whatever holds them, and tables for the same libraries."""

import itertools
import json
import tracemalloc
from importlib.metadata import version

import datasets
import numpy as np
import orjson
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import metaphorist
from metaphorist import InputError
from metaphorist.fields import FIELDS

TEXTS = ["Critics attacked the plan. We ate.", None, "Prices soared."]
FILLED = [text or "" for text in TEXTS]
DOCUMENTS = [[], [["Prices", "soared", "."], ["We", "ate"]], [["He", "absorbed", "the", "costs"]]]


def from_datasets(values):
    return datasets.Dataset.from_dict({"column": values})["column"]


def through_arrow(values):
    return pa.array(values).to_pandas()  # a list in a cell becomes a NumPy array


HOLDERS = [tuple, iter, pd.Series, pl.Series, pa.array, through_arrow, from_datasets]


@pytest.mark.parametrize(
    "hold", [*HOLDERS, lambda _: np.array(FILLED), lambda texts: pd.Series(texts, dtype="string")]
)
def test_any_iterable_of_texts_gives_the_reply_of_a_list(detector, hold):
    reply = detector.detect(texts=hold(TEXTS))
    assert reply == detector.detect(texts=FILLED)
    assert json.loads(json.dumps(reply)) == orjson.loads(orjson.dumps(reply)) == reply


@pytest.mark.parametrize("hold", HOLDERS)
def test_several_tokenized_documents_go_in_one_call(detector, hold):
    def detect(tokens):
        return detector.detect(tokens=tokens, model="bilstm-crf")["documents"]

    def spans(documents):
        sentences = [document["sentences"] for document in documents]
        return [[(t["text"], t["start"]) for s in own for t in s["tokens"]] for own in sentences]

    alone = [document for tokens in DOCUMENTS for document in detect(tokens)]
    assert spans(detect(hold([*DOCUMENTS, None]))) == [*spans(alone), []]
    assert detect(hold(DOCUMENTS[1])) == [alone[1]]


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("texts", "Prices soared.", "in a list"),
        ("text", pd.Series(TEXTS), "Pass several as texts="),
        ("texts", pd.DataFrame({"text": TEXTS}), "one column"),
        ("texts", datasets.Dataset.from_dict({"text": TEXTS}), "one column"),
        ("texts", {"a": "Prices soared."}, "not dict"),
        ("texts", 3, "not int"),
        ("texts", ["Fine.", b"Prices"], r"texts\[1\]: takes a string, not bytes"),
        ("texts", ["Fine.", "\ud83d"], "document 1 has a lone surrogate"),
        ("tokens", ["Prices", "soared"], r"tokens\[0\]: takes a list"),
        ("tokens", [["Prices"], []], r"tokens\[1\]: a sentence needs"),
        ("tokens", [[["Prices"]], [["We", 3]]], r"tokens\[1\]\[0\]\[1\]: takes a string"),
        ("tokens", [[["Prices"]], [["\ud83d"]]], "document 1 has a lone surrogate"),
        ("treshold", 0.5, "unknown field"),
    ],
)
def test_a_wrong_argument_is_named_with_the_way_out(detector, field, value, message):
    with pytest.raises(InputError, match=message) as raised:
        detector.detect(**{field: value})
    assert raised.value.field == field


def test_a_threshold_may_come_from_numpy(detector):
    assert detector.detect("Prices soared.", threshold=np.float32(0.5))["threshold"] == 0.5


def test_a_stream_refuses_wrong_options_before_it_is_read(detector):
    with pytest.raises(InputError, match="no such model"):
        detector.stream(TEXTS, model="other")


def test_an_endless_stream_reads_only_a_little_ahead_and_keeps_nothing():
    numbers = itertools.count()
    texts = ("Prices soared again. " * 10 for _ in numbers)
    stream = metaphorist.Detector.load("bilstm-crf", threads=2).stream(texts)
    assert next(stream)["n_words"] == 30
    assert next(numbers) < 200
    tracemalloc.start()
    try:
        assert sum(document["n_words"] for document in itertools.islice(stream, 600)) == 18_000
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        stream.close()
    assert held < 5e6  # the 600 replies take 14 MB


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, datasets.Dataset.from_dict])
def test_one_call_gives_a_flat_table(detector, make):
    table = make(detector.table(TEXTS))
    assert table.shape == (11, 2 + len(FIELDS))
    assert list(table["document"]) == [0] * 8 + [2] * 3
    assert list(table["sentence"]) == [0] * 5 + [1] * 3 + [0] * 3
    documents = detector.detect(texts=TEXTS)["documents"]
    tokens = [t for document in documents for s in document["sentences"] for t in s["tokens"]]
    for name in FIELDS:
        assert [None if pd.isna(cell) else cell for cell in table[name]] == [
            t[name] for t in tokens
        ]
    assert make(detector.table([])).shape == (0, 2 + len(FIELDS))


def test_a_table_joins_a_filtered_frame_by_its_index(detector):
    posts = pd.DataFrame({"body": ["We ate.", *TEXTS], "party": list("abcd")}).iloc[::-1].dropna()
    table = pd.DataFrame(detector.table(posts["body"], include="metaphors"))
    joined = table.join(posts, on="document_id")
    assert dict(zip(joined["text"], joined["party"], strict=True))["soared"] == "d"
    assert all(row.body[row.start : row.end] == row.text for row in joined.itertuples())


def test_the_package_has_its_version():
    assert metaphorist.__version__ == version("metaphorist")
