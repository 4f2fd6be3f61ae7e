"""A model folder's `weights.safetensors`, which its graphs point into."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnxruntime import OrtValue

WEIGHTS_FILE = "weights.safetensors"

_TYPES = {"I8": np.int8, "F32": np.float32}  # of a table of embeddings


class Place(NamedTuple):
    """Where a tensor is in the file, in bytes."""

    offset: int
    length: int
    shape: list[int]
    dtype: str


def places(folder: Path) -> dict[str, Place]:
    with (folder / WEIGHTS_FILE).open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(header_size))
    header.pop("__metadata__", None)
    found = {}
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        found[name] = Place(8 + header_size + start, end - start, entry["shape"], entry["dtype"])
    return found


def mapped(folder: Path, name: str) -> OrtValue:
    """A table that sessions can share. Each would map it again, and count it as resident again."""
    offset, _, shape, dtype = places(folder)[name]
    table = np.memmap(folder / WEIGHTS_FILE, _TYPES[dtype], "r", offset, tuple(shape))
    return OrtValue.ortvalue_from_numpy(table)
