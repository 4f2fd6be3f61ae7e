"""Text that a teacher model has labelled, in compact files of a few thousand sentences each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from metaphorist.errors import InputError
from metaphorist.files import replacing
from metaphorist.tokens import Parse
from metaphorist_training.datasets.examples import Example

_LOGIT_STEPS = 8  # per unit, in an int8
_NOVELTY_STEPS = 255


@dataclass(frozen=True)
class Shard:
    """But for `vocabulary` and `lengths`, each array has an item per token."""

    vocabulary: NDArray[np.uint8]  # the forms and the tags, as lines of UTF-8
    lengths: NDArray[np.int32]  # of the sentences
    forms: NDArray[np.int32]
    tags: NDArray[np.int32]
    subjects: NDArray[np.int16]  # the distance from the verb, or 0
    objects: NDArray[np.int16]
    logits: NDArray[np.int8]
    novelties: NDArray[np.uint8]

    @classmethod
    def pack(
        cls,
        sentences: Sequence[list[str]],
        parses: Sequence[Parse],
        *,
        logits: NDArray[np.float32],
        novelties: NDArray[np.float32],
    ) -> "Shard":
        numbers: dict[str, int] = {}
        tags = [numbers.setdefault(tag, len(numbers)) for parse in parses for tag in parse.pos]
        ids = [numbers.setdefault(form, len(numbers)) for forms in sentences for form in forms]
        return cls(
            vocabulary=np.frombuffer("\n".join(numbers).encode(), np.uint8),
            lengths=np.array([len(forms) for forms in sentences], np.int32),
            forms=np.array(ids, np.int32),
            tags=np.array(tags, np.int32),
            subjects=_distances([parse.subjects for parse in parses]),
            objects=_distances([parse.objects for parse in parses]),
            logits=np.rint(logits * _LOGIT_STEPS).clip(-127, 127).astype(np.int8),
            novelties=np.rint(novelties * _NOVELTY_STEPS).astype(np.uint8),
        )

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        with replacing(path) as file:
            np.savez_compressed(file, **arrays)

    def example(self, number: int, *, temperature: float = 1) -> Example:
        """A higher `temperature` softens the labels. `targets` is the parse, without lemmas."""
        start = int(self._starts[number])
        own = slice(start, start + int(self.lengths[number]))
        forms, tags = (
            [self._words[i] for i in ids[own].tolist()] for ids in (self.forms, self.tags)
        )
        subjects, objects = (
            [i + distance if distance else None for i, distance in enumerate(column[own].tolist())]
            for column in (self.subjects, self.objects)
        )
        return Example(
            tokens=forms,
            labels=expit(self.logits[own] / (_LOGIT_STEPS * temperature)).tolist(),
            novelties=(self.novelties[own] / _NOVELTY_STEPS).tolist(),
            targets=Parse(tags, forms, subjects, objects),
        )

    @cached_property
    def _words(self) -> list[str]:
        return self.vocabulary.tobytes().decode().split("\n")

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.concatenate(([0], self.lengths.cumsum()))


def load_shards(folder: Path) -> list[Shard]:
    """Every shard in a folder and below it."""
    paths = sorted(folder.rglob("*.npz"))
    if not paths:
        raise InputError(f"{folder} holds no teacher labels. Make them with `metaphorist label`.")
    shards = []
    for path in paths:
        with np.load(path) as arrays:
            shards.append(Shard(**arrays))
    return shards


def read_shards(folder: Path) -> Iterator[Example]:
    for shard in load_shards(folder):
        yield from map(shard.example, range(len(shard.lengths)))


def _distances(columns: list[list[int | None]]) -> NDArray[np.int16]:
    distances = [0 if to is None else to - i for column in columns for i, to in enumerate(column)]
    return np.array(distances, np.int16)
