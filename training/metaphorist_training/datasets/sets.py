"""The labelled sets by name, from a folder that `metaphorist data` laid out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.figurative_dev import (
    FIGURATIVE_SETS,
    figurative_path,
    read_figurative,
)
from metaphorist_training.datasets.gao import read_gao, read_gao_verbs
from metaphorist_training.datasets.reddit import read_reddit
from metaphorist_training.datasets.verbs import read_moh_x, read_trofi
from metaphorist_training.datasets.vua import HELD_OUT, is_annotated, read_gold_tokens, read_vua


def _cleaned_vua(data: Path, *, held_out: bool) -> list[Example]:
    annotated = filter(is_annotated, read_vua(data, "train"))
    return [example for example in annotated if (example.document in HELD_OUT) == held_out]


_READERS: dict[str, Callable[[Path], list[Example]]] = {
    "vua-train": partial(_cleaned_vua, held_out=False),
    "vua-held-out": partial(_cleaned_vua, held_out=True),
    "vua-test": partial(read_vua, split="test"),
    "vua-content-words": partial(read_gold_tokens, track="all_pos"),
    "vua-shared-verbs": partial(read_gold_tokens, track="verb"),
    "vua-shared-train": partial(read_vua, split="train"),
    "gao-train": partial(read_gao, split="train"),
    "gao-dev": partial(read_gao, split="val"),
    "gao-test": partial(read_gao, split="test"),
    "gao-dev-verbs": partial(read_gao_verbs, split="val"),
    "gao-test-verbs": partial(read_gao_verbs, split="test"),
    "moh-x": read_moh_x,
    "trofi": read_trofi,
    "reddit": read_reddit,
    **{name: partial(read_figurative, name=name) for name in FIGURATIVE_SETS},
}
SET_NAMES = tuple(_READERS)


def optional_sets(data: Path) -> list[str]:
    """The sets that `metaphorist data` cannot download, and that this folder has."""
    return [name for name in FIGURATIVE_SETS if figurative_path(data, name).exists()]


def scored_sets(data: Path) -> list[str]:
    """Between them, these have every sentence that no model may learn from."""
    return ["vua-held-out", "vua-test", "moh-x", "trofi", "reddit", *optional_sets(data)]


def read_set(name: str, data: Path) -> list[Example]:
    """A missing or damaged file raises an `InputError` that names it."""
    if name not in _READERS:
        raise InputError(f"There is no set {name!r}. Choose from {', '.join(SET_NAMES)}.")
    return _READERS[name](data)
