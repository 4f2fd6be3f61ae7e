"""The VU Amsterdam Metaphor Corpus (Steen et al. 2010), as split by Leong et al. 2018."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal

from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.novelty import add_novelties
from metaphorist_training.datasets.tables import damaged, label, read_table

Split = Literal["train", "test"]

# Whole training documents, 12% of the tokens, on which to choose models and thresholds.
HELD_OUT = frozenset(
    {"a1h-fragment05", "a1n-fragment18", "a3k-fragment11", "a7s-fragment03"}  # news
    | {"a8m-fragment02", "ahb-fragment51"}  # news
    | {"alp-fragment01", "ea7-fragment03"}  # academic
    | {"c8t-fragment01"}  # fiction
    | {"kbp-fragment09", "kcf-fragment14"}  # conversation
)

# By the text's code in the British National Corpus. Conversations begin with k; the rest is news.
_ACADEMIC = "a6u acj alp amm as6 b17 b1g clp clw crs cty ea7 ecv ew1 fef"
_FICTION = "ab9 ac2 bmw bpa c8t cb5 ccw cdb faj fet fpb g0l"
_GENRES = dict.fromkeys(_ACADEMIC.split(), "academic") | dict.fromkeys(_FICTION.split(), "fiction")

# The rest of this document was never annotated, yet is published as literal.
_PARTLY_ANNOTATED = "b1g-fragment02"
_ANNOTATED = {str(n) for n in (*range(738, 766), 1012, 1299, 1401, *range(1485, 1585))}

# The training file went through a spreadsheet. Each of these runs stands for one character.
_DAMAGED_BYTES = {
    "e4f3d6": "‘",
    "e4f3bb": "’",
    "e4f3ee": "—",
    "e4f3f1": "–",
    "e4f35f": "…",
    "8ca3": "£",
    "8c5f": "\N{SOFT HYPHEN}",
    "eda9": "é",
    "edc2": "è",
    "edc8": "ê",
    "eda2": "â",
    "edb1": "ñ",
    "ed5f": "ü",
    "ed84": "×",
}
_MARK = "M_"
DIRECT_FILE = "vua/direct.tsv"  # optional


def read_vua(data: Path, split: Split) -> list[Example]:
    """Every sentence that has text, in corpus order, unannotated ones included."""
    splits = {"train": _read_sentences(data, "train"), "test": _read_sentences(data, "test")}
    documents = sorted({example.document for part in splits.values() for example in part})
    rated = add_novelties(splits[split], documents, data / "novelty" / "vuamc_novelty.csv")
    examples = [example for example in rated if example.tokens]
    path = data / DIRECT_FILE
    return _add_directs(examples, path) if path.exists() else examples


def read_gold_tokens(data: Path, track: Literal["all_pos", "verb"]) -> list[Example]:
    """The test sentences, labelled only on the tokens that a track of the shared task scores."""
    path = data / "vua" / "shared-task" / f"{track}_tokens_test_gold_labels.csv"
    sentences = {
        f"{e.document}_{e.sentence_id}": replace(e, labels=[None] * len(e.tokens))
        for e in read_vua(data, "test")
    }
    for place, gold in read_table(path, ("id", "label"), lambda id_, cell: (id_, label(cell))):
        key, _, number = place.rpartition("_")
        labels = sentences[key].labels if key in sentences else []
        if not number.isdecimal() or not 1 <= int(number) <= len(labels):
            raise damaged(path, f"vuamc_corpus_test.csv has no token {place}")
        labels[int(number) - 1] = gold
    return list(sentences.values())


def is_annotated(example: Example) -> bool:
    return example.document != _PARTLY_ANNOTATED or example.sentence_id in _ANNOTATED


def _add_directs(examples: list[Example], path: Path) -> list[Example]:
    """The file lists the direct metaphors, by position from 0. The others are indirect."""
    listed = defaultdict(set)
    columns = ("txt_id", "sentence_id", "token")
    for key, token in read_table(path, columns, lambda *cells: (cells[:2], int(cells[2]))):
        listed[key].add(token)

    def directs(example: Example) -> list[float | None]:
        own = listed[example.document, example.sentence_id]
        if not own <= set(range(len(example.tokens))):
            raise damaged(path, f"{example.document} {example.sentence_id} has no such token")
        return [float(i in own) if is_one else None for i, is_one in enumerate(example.labels)]

    return [replace(example, directs=directs(example)) for example in examples]


def _read_sentences(data: Path, split: Split) -> list[Example]:
    def decode(content: bytes) -> str:
        if split == "train":
            for run, character in _DAMAGED_BYTES.items():
                content = content.replace(bytes.fromhex(run), character.encode())
        return content.decode()

    path = data / "vua" / "shared-task" / f"vuamc_corpus_{split}.csv"
    return read_table(path, ("txt_id", "sentence_id", "sentence_txt"), _sentence, decode=decode)


def _sentence(document: str, sentence_id: str, text: str) -> Example:
    marked = text.split()  # the mark can stand inside a token: commonM_sense
    return Example(
        tokens=[token.replace(_MARK, "") for token in marked],
        labels=[float(_MARK in token) for token in marked],
        document=document,
        sentence_id=sentence_id,
        genre="conversation" if document.startswith("k") else _GENRES.get(document[:3], "news"),
    )
