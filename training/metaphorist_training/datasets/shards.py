"""Text that teachers have labelled, in compact files of a few thousand sentences each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from metaphorist.errors import InputError
from metaphorist.files import replacing
from metaphorist.tokens import Floats, edges_of

STATE_STEPS = 24  # per standard deviation, in an int8

_LOGIT_STEPS = 8  # per unit, in an int8
_PLAINLY_LITERAL = -4  # below this logit, novelty and directness mean nothing and are not kept


@dataclass(frozen=True)
class Shard:
    vocabulary: NDArray[np.uint8]  # the forms, as lines of UTF-8
    lengths: NDArray[np.int32]  # (sentences,)
    forms: NDArray[np.int32]  # (tokens,)
    logits: NDArray[np.int8]  # (3, tokens): metaphor, novelty, direct
    states: NDArray[np.int8] | None = None  # (tokens, components) of a teacher's layer

    @classmethod
    def pack(
        cls, sentences: Sequence[list[str]], logits: Floats, states: Floats | None = None
    ) -> "Shard":
        """`logits` is (tokens, 3). `states` should have about unit variance."""
        numbers: dict[str, int] = {}
        ids = [numbers.setdefault(form, len(numbers)) for forms in sentences for form in forms]
        steps = _round(logits.T * _LOGIT_STEPS)
        steps[1:] *= steps[0] >= _PLAINLY_LITERAL * _LOGIT_STEPS
        return cls(
            vocabulary=np.frombuffer("\n".join(numbers).encode(), np.uint8),
            lengths=np.array([len(forms) for forms in sentences], np.int32),
            forms=np.array(ids, np.int32),
            logits=steps,
            states=None if states is None else _round(states * STATE_STEPS),
        )

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {k: v for k, v in vars(self).items() if v is not None}
        with replacing(path) as file:
            np.savez_compressed(file, **arrays)

    def sentences(self) -> list[list[str]]:
        words = np.array(self.vocabulary.tobytes().decode().split("\n"), object)
        forms = words[self.forms].tolist()
        return [forms[a:b] for a, b in pairwise(edges_of(self.lengths.tolist()).tolist())]

    def targets(self, *, temperature: float = 1) -> Floats:
        """(tokens, 3) probabilities, or NaN. A higher `temperature` softens all but novelty."""
        logits = self.logits.T.astype(np.float32, order="C") / _LOGIT_STEPS
        logits[logits[:, 0] < _PLAINLY_LITERAL, 1:] = np.nan
        return np.asarray(expit(logits / np.array((temperature, 1, temperature), np.float32)))


def read_shards(folder: Path) -> Iterator[Shard]:
    """Every shard in a folder and below it."""
    paths = sorted(folder.rglob("*.npz"))
    if not paths:
        raise InputError(f"{folder} holds no teacher labels. Make them with `metaphorist label`.")
    for path in paths:
        try:
            with np.load(path) as arrays:
                shard = Shard(**arrays)
        except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
            raise InputError(
                f"{path} is damaged, or from an earlier release. "
                "Delete it, and run `metaphorist label` again."
            ) from error
        yield shard


def _round(values: NDArray[Any]) -> NDArray[np.int8]:
    return np.asarray(np.rint(values).clip(-127, 127), np.int8)
