"""Tokens as columns, which pandas, polars and datasets each make a table of."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from metaphorist.fields import FIELDS
from metaphorist.reply import DocumentReply

Columns = dict[str, list[Any]]


def token_columns(documents: Iterable[DocumentReply], source: object) -> Columns:
    """`source` held the documents. If it is a pandas Series, its labels are `document_id`."""
    numbers: list[int] = []
    sentences: list[int] = []
    fields: Columns = {name: [] for name in FIELDS}
    count = 0
    for document in documents:
        tokens = []
        for index, sentence in enumerate(document["sentences"]):
            tokens += sentence["tokens"]
            sentences += [index] * len(sentence["tokens"])
        numbers += [count] * len(tokens)
        count += 1
        for name, column in fields.items():
            column.extend(map(itemgetter(name), tokens))
    places: Columns = {"document": numbers}
    labels: list[Any] = getattr(getattr(source, "index", None), "tolist", list)()
    if labels and len(labels) == count:  # a Series of sentences is one document
        places["document_id"] = [labels[number] for number in numbers]
    return {**places, "sentence": sentences, **fields}
