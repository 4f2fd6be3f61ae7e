"""Digests read back, some thousands of tokens at a time, as flat arrays."""

from binascii import a2b_base64
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from metaphorist.corpus.study.digest import TOKEN, Digest
from metaphorist.tokens import Indices, Mask, edges_of

_CHUNK_BYTES = 400_000
_LEMMAS = Digest._fields.index("lemmas")


class Lemmas(dict[str, int]):
    """Numbers each lemma and tag, as a digest spells them, when it is first asked for."""

    def __init__(self) -> None:
        self.lemmas: list[str] = []
        self.tags: list[str] = []

    def __missing__(self, key: str) -> int:
        tag, _, lemma = key.partition(" ")
        self.lemmas.append(lemma)
        self.tags.append(tag)
        number = self[key] = len(self)
        return number

    def since(self, count: int) -> Iterator[tuple[str, str]]:
        """Each lemma after the first `count`, with its tag."""
        return zip(self.lemmas[count:], self.tags[count:], strict=True)


@dataclass(frozen=True)
class Chunk:
    """Passages end to end. Offsets point into `text`, which is theirs joined."""

    text: str
    # For each passage:
    files: Sequence[str]
    ids: Sequence[str]
    columns: Sequence[dict[str, Any]]
    is_last: Mask
    tallies: Indices  # (passages, 4)
    # For each token:
    passages: Indices
    lemmas: NDArray[np.int32]
    starts: Indices
    ends: Indices
    probabilities: NDArray[np.float32]
    is_metaphor: Mask
    # Sentence n has the tokens `edges[n]:edges[n + 1]`.
    edges: Indices
    arguments: Indices  # (pairs, 2): a verb, and its subject or object
    # For each metaphor:
    rows: list[str]
    novelties: NDArray[np.float32]


def read_chunks(digests: Iterable[tuple[str, bytes]], lemmas: Lemmas) -> Iterator[Chunk]:
    """`digests` come with the name of their input."""
    waiting, size = [], 0
    for item in digests:
        waiting.append(item)
        size += len(item[1])
        if size > _CHUNK_BYTES:
            yield _chunk(waiting, lemmas)
            waiting, size = [], 0
    if waiting:
        yield _chunk(waiting, lemmas)


def _chunk(digests: list[tuple[str, bytes]], lemmas: Lemmas) -> Chunk:
    files, lines = zip(*digests, strict=True)
    numbers: list[int] = []

    def read(line: bytes) -> list[Any]:
        """Lemmas are numbered at once, while their strings are still in the processor's cache."""
        fields: list[Any] = orjson.loads(line)
        numbers.extend(map(lemmas.__getitem__, fields[_LEMMAS]))
        fields[_LEMMAS] = len(fields[_LEMMAS])
        return fields

    own = Digest._make(zip(*map(read, lines), strict=True))._asdict()  # each field's values
    tokens = np.frombuffer(b"".join(map(a2b_base64, own["tokens"])), TOKEN)
    passages = np.arange(len(lines)).repeat(own["lemmas"])
    shifts = (edges_of(map(len, own["text"]))[:-1] - own["offset"])[passages]
    firsts = edges_of(own["lemmas"])[:-1].repeat(list(map(len, own["arguments"])))
    return Chunk(
        text="".join(own["text"]),
        files=files,
        ids=own["id"],
        columns=own["columns"],
        is_last=np.array(own["is_last"]),
        tallies=_flat(own["tally"]).reshape(len(lines), -1),
        passages=passages,
        lemmas=np.fromiter(numbers, np.int32, len(numbers)),
        starts=tokens["start"] + shifts,
        ends=tokens["end"] + shifts,
        probabilities=tokens["probability"].copy(),
        is_metaphor=tokens["metaphor"].copy(),
        edges=np.r_[0, _flat(own["sentence_lengths"]).cumsum()],
        arguments=(_flat(own["arguments"]) + firsts).reshape(-1, 2),
        rows=list(chain.from_iterable(own["rows"])),
        novelties=np.array(list(chain.from_iterable(own["novelties"])), np.float32),
    )


def _flat(lists: Iterable[list[int]]) -> Indices:
    return np.fromiter(chain.from_iterable(lists), np.int64)
