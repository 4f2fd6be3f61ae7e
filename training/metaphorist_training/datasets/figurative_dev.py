"""Checks on striking metaphors, from outside VUA. Not for training.

`a-is-b` is by Jankowiak 2020 (Boisson et al. 2024), `similes` by Niculae and
Danescu-Niculescu-Mizil 2014, and `lcc` by Mohler et al. 2016 (Aghazadeh et al. 2022).
"""

from itertools import groupby
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.tables import damaged, label, reading

FIGURATIVE_SETS = ("a-is-b", "similes", "lcc")


def figurative_path(data: Path, name: str) -> Path:
    return data / "figurative-dev" / f"{name}.tsv"


def read_figurative(data: Path, name: str) -> list[Example]:
    """A line has a token and 1, 0 or _. A blank line ends a sentence, which is a document."""
    path = figurative_path(data, name)
    if not path.exists():
        raise InputError(f"There is no {path}. It cannot be downloaded: see docs/data.md.")
    examples: list[Example] = []
    with reading(path):
        lines = path.read_text("utf-8-sig").split("\n")
        for has_text, rows in groupby((line.split() for line in lines), bool):
            if has_text:
                tokens, cells = zip(*rows, strict=True)
                labels = [None if cell == "_" else label(cell) for cell in cells]
                examples.append(Example(list(tokens), labels, f"{name}-{len(examples) + 1}"))
    if not examples:
        raise damaged(path, "it has no rows")
    return examples
