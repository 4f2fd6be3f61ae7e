"""The BiLSTM-CRF's word and tag vectors, trained with gensim."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from tqdm import tqdm

from metaphorist.bilstm_crf.features import FIRST_WORD, UNKNOWN, parts_of
from metaphorist.errors import InputError, SetupError
from metaphorist.files import replacing
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import TAGS

Table = NDArray[np.float32]

_DIGIT = re.compile(r"\d")


class VectorSettings(BaseModel):
    """A recipe's `[word2vec]`: continuous bag of words. Sizes and window are the paper's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str = "unlabelled"  # a folder, within the data folder unless absolute
    with_training_set: bool = False  # learn from the training sentences too, the teachers' included
    dimensions: int = Field(default=200, gt=0)
    tag_dimensions: int = Field(default=20, gt=0)
    window: int = Field(default=8, gt=0)
    epochs: int = Field(default=10, gt=0)
    min_count: int = Field(default=3, gt=0)
    max_words: int | None = Field(default=None, gt=0)


@dataclass(frozen=True)
class WordVectors:
    """`table` has the rows PADDING and UNKNOWN, then a row for each of `words`."""

    words: list[str]
    table: Table

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            np.savez(file, words="\n".join(self.words), table=self.table)

    @classmethod
    def load(cls, path: Path) -> "WordVectors":
        with np.load(path) as saved:
            return cls(str(saved["words"]).split("\n"), saved["table"])


def train_words(
    sentences: Iterable[Sequence[str]], settings: VectorSettings, *, scratch: Path, seed: int
) -> WordVectors:
    """Learn from sentences of forms, by way of the file `scratch`. Numbers become words."""
    with scratch.open("w", encoding="utf-8") as file:
        for forms in tqdm(sentences, desc="word2vec text", unit=" sentences", mininterval=2):
            words = " ".join(forms).lower().split()
            spelt = (part for w in words for part in (parts_of(w) if _DIGIT.search(w) else [w]))
            print(*spelt, file=file)
    model = _model(settings, settings.dimensions, seed, min_count=settings.min_count)
    model.build_vocab(corpus_file=str(scratch))
    if all(map(is_punctuation, model.wv.index_to_key)):
        raise InputError(f"No word occurs {settings.min_count} times in {settings.text}.")
    model.train(corpus_file=str(scratch), total_words=model.corpus_total_words, epochs=model.epochs)
    scratch.unlink()
    vectors = _standardise(model.wv.vectors[: settings.max_words])
    table = np.vstack([np.zeros((FIRST_WORD, settings.dimensions), np.float32), vectors])
    table[UNKNOWN] = vectors[len(vectors) // 2 :].mean(axis=0)  # like a typical rare word
    return WordVectors(model.wv.index_to_key[: settings.max_words], table)


def train_tags(sentences: Sequence[list[str]], settings: VectorSettings, *, seed: int) -> Table:
    """A row for each of TAGS, from sentences of tags alone."""
    model = _model(settings, settings.tag_dimensions, seed, min_count=1)
    corpus = [*sentences, TAGS]
    model.build_vocab(corpus)
    model.train(corpus, total_examples=len(corpus), epochs=model.epochs)
    return _standardise(model.wv[TAGS])


def _model(settings: VectorSettings, dimensions: int, seed: int, *, min_count: int) -> Any:
    try:
        from gensim.models import Word2Vec  # slow to import, and a resumed run has its vectors
    except ImportError as error:
        raise SetupError(
            "Training word vectors needs gensim, which is in the train extra on Python 3.13 "
            "or older."
        ) from error

    return Word2Vec(
        vector_size=dimensions,
        window=settings.window,
        epochs=settings.epochs,
        min_count=min_count,
        alpha=0.05,  # word2vec's own rate for this model
        seed=seed,
        workers=1,  # more would race, and no two runs would agree
    )


def _standardise(vectors: Table) -> Table:
    """Centre, and give all one length: word2vec's lengths mostly reflect frequency."""
    centred = vectors - vectors.mean(axis=0)
    spread = np.sqrt((centred**2).mean(axis=1, keepdims=True))
    return np.asarray(centred / np.maximum(spread, 1e-9), np.float32)
