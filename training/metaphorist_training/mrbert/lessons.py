"""MrBERT's training batches, from gold sentences and teacher labels, and its joint loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from torch.nn import functional

from metaphorist.mrbert.markers import MarkerBuilder
from metaphorist.mrbert.rows import Rows
from metaphorist.mrbert.tensors import Tensors, collate
from metaphorist.tokens import Batch, Floats, Parse
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.shards import Shard
from metaphorist_training.loop import Computed
from metaphorist_training.mrbert.network import MrBertNetwork


class LessonOptions(BaseModel):
    """A recipe's `[lessons]`. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    batch_rows: int = Field(default=16, gt=0)
    batch_tokens: int | None = Field(default=None, gt=0)  # instead, in rows of similar length
    dropout: float = Field(default=0.1, ge=0, lt=1)
    relation_weight: float = 1
    novelty_weight: float = 0.5  # at 10, it costs the teacher more than a point of F1
    temperature: float = Field(default=1, gt=0)  # of the teacher's labels
    gold_repeats: int = 1  # per epoch


class Labelled(NamedTuple):
    rows: Rows
    targets: Floats  # (2, the tokens that the rows count): metaphor and novelty


class Lesson(NamedTuple):
    """Targets are NaN where there is no label."""

    tensors: Tensors
    token_targets: NDArray[np.float32]  # (2, tokens): metaphor and novelty
    verb_targets: NDArray[np.float32]


class Lessons:
    """Items are numbered: the gold rows first, then the shards' sentences."""

    def __init__(
        self,
        builder: MarkerBuilder,
        gold: Sequence[Example],
        parses: Sequence[Parse],
        shards: Sequence[Shard],
        options: LessonOptions,
        *,
        seed: int,
    ) -> None:
        self._builder = builder
        self._shards = shards
        self._options = options
        self._seed = seed
        self._gold = self._labelled(gold, parses)
        gold_sizes = self._gold.rows.tokens.lengths
        self._gold_count = len(gold_sizes)
        groups = [gold_sizes, *(shard.lengths.astype(np.int64) for shard in shards)]
        self._sizes = np.concatenate(groups)
        self._shard_starts = np.cumsum([len(group) for group in groups])

    def epoch(self, number: int) -> Sequence[Lesson]:
        options = self._options
        chance = np.random.default_rng((self._seed, number))
        taught = chance.permutation(np.arange(self._gold_count, len(self._sizes)))
        gold = np.arange(self._gold_count).repeat(options.gold_repeats)
        items = chance.permutation(np.concatenate((gold, taught)))
        if options.batch_tokens is None:
            batch_numbers = np.arange(len(items)) // options.batch_rows
        else:
            # Lengths within a factor of two: little padding, and still a mix of sentences.
            items = items[np.argsort(self._sizes[items] * chance.uniform(1, 2, len(items)))]
            batch_numbers = self._sizes[items].cumsum() // options.batch_tokens
        groups = np.split(items, np.flatnonzero(np.diff(batch_numbers)) + 1)
        return Computed(self._batch, [groups[i] for i in chance.permutation(len(groups))])

    def _batch(self, items: NDArray[np.int64]) -> Lesson:
        shard_numbers = np.searchsorted(self._shard_starts, items, side="right") - 1
        is_gold, temperature = shard_numbers < 0, self._options.temperature
        taught = [
            self._shards[shard].example(item - self._shard_starts[shard], temperature=temperature)
            for item, shard in zip(items[~is_gold], shard_numbers[~is_gold], strict=True)
        ]
        parts = [self._gold._replace(rows=self._gold.rows.take(items[is_gold]))]
        if taught:
            parts.append(self._labelled(taught, [e.targets for e in taught if e.targets]))
        tokens = [targets[:, rows.tokens.values[:, 0]] for rows, targets in parts]
        verbs = [targets[0, rows.verbs.values[:, 0]] for rows, targets in parts]
        return Lesson(
            collate(Rows.join([part.rows for part in parts])),
            np.concatenate(tokens, axis=1),
            np.concatenate([*verbs, [np.nan]], dtype=np.float32),
        )

    def _labelled(self, examples: Sequence[Example], parses: Sequence[Parse]) -> Labelled:
        labels = [label for example in examples for label in example.labels]
        novelties = [n for e in examples for n in e.novelties or [None] * len(e.tokens)]
        rows = self._builder.rows(Batch.of([example.forms for example in examples], parses))
        return Labelled(rows, np.array([labels, novelties], np.float32))


def joint_loss(network: MrBertNetwork, batch: Lesson, options: LessonOptions) -> torch.Tensor:
    """The paper's L0 + L1, cross-entropy on verbs and on tokens; plus novelty's squared error."""
    tokens, relations = network(network.to_batch(batch.tensors))
    (labels, novelties), verb_labels = (
        torch.as_tensor(targets).to(network.device, non_blocking=True)
        for targets in (batch.token_targets, batch.verb_targets)
    )
    loss = _cross_entropy(tokens[:, 0], labels)
    loss = loss + options.relation_weight * _cross_entropy(relations, verb_labels)
    if network.options.novelty:
        # A word's novelty matters as far as it is a metaphor.
        weights = labels.nan_to_num() * ~novelties.isnan()
        errors = (tokens[:, 1].sigmoid() - novelties.nan_to_num()) ** 2
        loss = loss + options.novelty_weight * _mean(errors, weights)
    return loss


def _cross_entropy(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), reduction="none"
    )
    return _mean(losses, ~labels.isnan())


def _mean(values: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
