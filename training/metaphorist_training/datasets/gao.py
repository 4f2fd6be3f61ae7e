"""VUA as Gao et al. 2018 split it, on which the MrBERT paper reports. Tokens are not repaired."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal

from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.tables import label, read_table
from metaphorist_training.datasets.verbs import (
    VERB_COLUMNS,
    Target,
    VerbRow,
    as_labels,
    as_parse,
    find_targets,
    read_roles,
    split_tokens,
)

Split = Literal["train", "val", "test"]
_Key = tuple[str, str]  # document, sentence

_TAG = re.compile("[A-Z]+")


def read_gao(data: Path, split: Split) -> list[Example]:
    """All tokens' labels. A sentence that only the verb track has is labelled on its verbs."""
    sentences, targets = _read_tracks(data, split)
    return [
        replace(example, targets=as_parse(example.tokens, targets[key]))
        for key, example in sentences.items()
    ]


def read_gao_verbs(data: Path, split: Split) -> list[Example]:
    """A label per row of the verb track. A verb that it lists twice gets its sentence twice."""
    sentences, targets = _read_tracks(data, split)
    examples = []
    for key, example in sentences.items():
        left = targets[key]
        while left:
            distinct = list({target.index: target for target in left}.values())
            labels, parse = as_labels(example.tokens, distinct), as_parse(example.tokens, distinct)
            examples.append(replace(example, labels=labels, targets=parse))
            left = [target for target in left if not any(target is kept for kept in distinct)]
    return examples


def _read_tracks(data: Path, split: Split) -> tuple[dict[_Key, Example], dict[_Key, list[Target]]]:
    def decode(content: bytes) -> str:
        return content.decode("utf-8" if split == "test" else "latin-1")

    folder, name = data / "vua", "train_noVAL" if split == "train" else split
    sequences = read_table(
        folder / "gao-sequence" / f"VUA_seq_formatted_{split}.csv",
        ("txt_id", "sen_ix", "sentence", "label_seq", "pos_seq", "genre"),
        _sentence,
        decode=decode,
    )
    sentences = {(example.document, example.sentence_id): example for example in sequences}

    def verb(document: str, sentence_id: str, *cells: str) -> tuple[_Key, VerbRow]:
        key, row = (document, sentence_id), VerbRow.from_cells(*cells)
        if key in sentences and len(sentences[key].tokens) != len(row.tokens):
            raise ValueError("the sentence is not the one in gao-sequence")
        return key, row

    verbs = read_table(
        folder / "gao-verb" / f"VUA_formatted_{name}.csv",
        ("text_idx", "sentence_idx", *VERB_COLUMNS),
        verb,
        decode=decode,
    )
    roles_path = folder / "mrbert-arguments" / f"VUA_{name}_labels.csv"
    found = find_targets([row for _, row in verbs], read_roles(roles_path), roles_path)
    targets: dict[_Key, list[Target]] = defaultdict(list)
    lacking = {key: row.tokens for key, row in verbs if key not in sentences}
    for (key, _), target in zip(verbs, found, strict=True):
        targets[key].append(target)
    for key, tokens in lacking.items():
        sentences[key] = Example(tokens, as_labels(tokens, targets[key]), *key)
    return sentences, targets


def _sentence(
    document: str, sentence_id: str, text: str, labels: str, tags: str, genre: str
) -> Example:
    tokens, pos = split_tokens(text), _TAG.findall(tags)
    gold: list[float | None] = [label(cell) for cell in json.loads(labels)]
    if not len(tokens) == len(gold) == len(pos):
        raise ValueError(f"{len(tokens)} tokens have {len(gold)} labels and {len(pos)} tags")
    return Example(tokens, gold, document, sentence_id, genre, pos)
