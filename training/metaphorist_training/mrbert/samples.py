"""What a recipe learns from: labelled sets, marked sentences and teachers' labels, parsed."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from metaphorist.detector import Detector
from metaphorist.parsing.loader import load_parser
from metaphorist.text.form_tables import Forms
from metaphorist.tokens import NO_TOKEN, Batch, Floats, edges_of
from metaphorist_training.datasets.examples import Example, targets_of
from metaphorist_training.datasets.marked import WRITTEN, label_marked, read_marked
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import read_shards
from metaphorist_training.datasets.verbs import as_parse
from metaphorist_training.mrbert.lessons import Source


class MarkedOptions(BaseModel):
    """A recipe's `[marked]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    prior: str  # a model that has learnt from the gold labels alone
    shares: dict[str, PositiveFloat] = {WRITTEN: 0.5}  # of each file, per pass over the gold


class Sample(NamedTuple):
    """Labelled sentences, parsed."""

    batch: Batch
    targets: Floats  # as `targets_of` gives them

    @classmethod
    def of(cls, examples: Sequence[Example], parser: str) -> "Sample":
        """The parser `given` stands for the verbs and arguments that the examples bring."""
        sentences = [example.forms for example in examples]
        if parser == "given":
            batch = Batch.of(sentences, [e.targets or as_parse(e.tokens, []) for e in examples])
        else:
            batch = load_parser(parser).parse(sentences)
        return cls(batch, targets_of(examples))

    @property
    def labels(self) -> Floats:
        return self.targets[:, 0]


def unparsed(sentences: Sequence[list[str]]) -> Batch:
    """For a network that has no markers: every tag is X."""
    forms = Forms(chain.from_iterable(sentences))
    tags, arguments = np.zeros(len(forms), np.int64), np.full((2, len(forms)), NO_TOKEN)
    return Batch(edges_of(map(len, sentences)), forms, forms, tags, arguments)


def gold_sources(
    sets: Sequence[str], marked: MarkedOptions | None, *, data: Path, parser: str, passes: int
) -> Iterator[Source]:
    gold = [example for name in sets for example in read_set(name, data)]
    yield Source(*Sample.of(gold, parser), passes)
    if marked is not None:
        prior = Detector.load(marked.prior)
        for name, share in marked.shares.items():
            examples = label_marked(read_marked(name, data), prior=prior, gold=gold)
            yield Source(*Sample.of(examples, parser), passes * share)


def taught_sources(folder: Path, *, parser: str | None, temperature: float) -> Iterator[Source]:
    """Without a `parser`, no verb is marked."""
    parse = unparsed if parser in (None, "given") else load_parser(str(parser)).parse
    for shard in read_shards(folder):
        targets = shard.targets(temperature=temperature)
        yield Source(parse(shard.sentences()), targets, 1, temperature, shard.states)
