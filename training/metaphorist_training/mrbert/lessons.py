"""Training batches from gold sentences and teachers' labels, and their joint loss.

Every sentence is turned into pieces and markers once, and kept in flat arrays. A batch is then a
few gathers, with no loop over its sentences, so that one process can feed a GPU.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor
from torch.nn import functional

from metaphorist.mrbert.markers import MarkerBuilder
from metaphorist.mrbert.rows import Rows
from metaphorist.mrbert.tensors import Tensors, collate
from metaphorist.tokens import Batch, Floats, Indices
from metaphorist_training.datasets.shards import STATE_STEPS
from metaphorist_training.loop import Computed, Schedule
from metaphorist_training.mrbert.network import Answers


class LessonOptions(BaseModel):
    """A recipe's `[lessons]`. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    batch_rows: int = Field(default=16, gt=0)
    batch_tokens: int | None = Field(default=None, gt=0)  # instead, in rows of similar length
    dropout: float = Field(default=0.1, ge=0, lt=1)
    relation_weight: float = 1
    novelty_weight: float = 0.5  # at 10, it costs the teacher more than a point of F1
    direct_weight: float = 0.1
    state_weights: tuple[float, float] = (0.3, 0.03)  # at the run's start and at its end
    temperature: float = Field(default=1, gt=0)  # of the teachers' labels
    gold_repeats: int = Field(default=1, ge=0)  # per epoch


class Source(NamedTuple):
    """Labelled sentences. An epoch reads them `passes` times; a fraction is a fresh sample."""

    batch: Batch
    targets: Floats  # (tokens, 3): metaphor, novelty and direct, from 0 to 1, or NaN
    passes: float = 1
    temperature: float = 1  # that the targets were softened by
    states: NDArray[np.int8] | None = None  # (tokens, components), as in a shard


class Lesson(NamedTuple):
    """One batch. Targets are NaN where there is no label."""

    tensors: Tensors
    targets: Floats  # (tokens, 4): a source's three, then the temperature
    verb_targets: Floats  # (verbs + 1, 4)
    state_tokens: Indices  # the tokens that have `states`
    states: NDArray[np.int8]
    progress: float  # of the run, from 0 to 1


class Lessons:
    def __init__(
        self,
        builder: MarkerBuilder,
        sources: Iterable[Source],
        options: LessonOptions,
        schedule: Schedule,
    ) -> None:
        self._options, self._schedule = options, schedule
        parts, targets, passes, states, has_state = [], [], [], [], []
        offset = 0
        for source in sources:  # one at a time, since a `Batch` is larger than its rows
            rows, count = builder.rows(source.batch), len(source.targets)
            rows.tokens.values[:, 0] += offset
            rows.verbs.values[:, 0] += offset
            offset += count
            parts.append(rows)
            targets.append(np.insert(source.targets, 3, source.temperature, axis=1))
            passes.append(np.full(len(rows.sizes), source.passes, np.float64))
            has_state.append(np.full(count, source.states is not None))
            states += [] if source.states is None else [source.states]
        self._rows = Rows.join(parts)
        self._passes = np.concatenate(passes)
        self._targets = np.concatenate([*targets, [[np.nan] * 3 + [1]]], dtype=np.float32)
        self._states = np.concatenate(states or [np.zeros((0, 0), np.int8)])
        self._has_state = np.concatenate(has_state)
        self._state_rows = self._has_state.cumsum() - 1

    @property
    def state_components(self) -> int:
        return int(self._states.shape[1])

    def epoch(self, number: int) -> Sequence[Lesson]:
        chance = np.random.default_rng((self._schedule.seed, number))
        groups = plan_rows(self._rows.tokens.lengths, self._passes, self._options, chance)
        plan = [
            (group, (number + step / len(groups)) / self._schedule.epochs)
            for step, group in enumerate(groups)
        ]
        return Computed(lambda item: self._lesson(*item), plan)

    def _lesson(self, chosen: Indices, progress: float) -> Lesson:
        rows = self._rows.take(chosen)
        tokens = rows.tokens.values[:, 0]
        verbs = np.append(rows.verbs.values[:, 0], -1)  # `collate` adds one, which has no label
        (state_tokens,) = self._has_state[tokens].nonzero()
        return Lesson(
            collate(rows),
            self._targets.take(tokens, 0),
            self._targets.take(verbs, 0),
            state_tokens,
            self._states.take(self._state_rows[tokens[state_tokens]], 0),
            progress,
        )


def plan_rows(
    sizes: Indices, passes: NDArray[np.float64], options: LessonOptions, chance: np.random.Generator
) -> list[Indices]:
    """An epoch's batches, in order, from each row's number of tokens and of passes."""
    repeats = (passes + chance.random(len(sizes))).astype(np.int64)
    rows = chance.permutation(np.arange(len(sizes)).repeat(repeats))
    if options.batch_tokens is None:
        batch_numbers = np.arange(len(rows)) // options.batch_rows
    else:
        # Lengths within a factor of two: little padding, and still a mix of sentences.
        rows = rows[np.argsort(sizes[rows] * chance.uniform(1, 2, len(rows)))]
        batch_numbers = sizes[rows].cumsum() // options.batch_tokens
    groups = np.split(rows, np.flatnonzero(np.diff(batch_numbers)) + 1)
    return [groups[group] for group in chance.permutation(len(groups))]


def joint_loss(answers: Answers, lesson: Lesson, options: LessonOptions) -> Tensor:
    """The paper's L0 + L1, cross-entropy on verbs and on tokens; plus the other outputs' losses."""
    tokens, relations, _ = answers
    (labels, novelties, directs, temperatures), (verb_labels, *_, verb_temperatures) = (
        _beside(tokens, targets).T for targets in (lesson.targets, lesson.verb_targets)
    )
    metaphors = labels.nan_to_num()  # a word's novelty and kind matter as far as it is one
    errors = (tokens[:, 1].sigmoid() - novelties.nan_to_num()) ** 2
    loss = (
        _cross_entropy(tokens[:, 0] / temperatures, labels)
        + options.relation_weight * _cross_entropy(relations / verb_temperatures, verb_labels)
        + options.novelty_weight * _mean(errors, metaphors * ~novelties.isnan())
    )
    if tokens.shape[1] > 2:
        direct = _cross_entropy(tokens[:, 2] / temperatures, directs, metaphors)
        loss = loss + options.direct_weight * direct
    return loss


def state_loss(
    answers: Answers, probe: torch.nn.Module, lesson: Lesson, options: LessonOptions
) -> Tensor:
    """How badly a linear `probe` of the top layer predicts a teacher's states."""
    states = answers.states[_beside(answers.states, lesson.state_tokens)]
    errors = (probe(states).float() - _beside(states, lesson.states) / STATE_STEPS) ** 2
    first, last = options.state_weights
    weight = first + (last - first) * lesson.progress
    return torch.as_tensor(weight * errors.sum() / max(1, errors.numel()))


def _beside(tensor: Tensor, array: NDArray[np.generic]) -> Tensor:
    return torch.as_tensor(array).to(tensor.device, non_blocking=True)


def _cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor | float = 1) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), reduction="none"
    )
    return _mean(losses, weights * ~labels.isnan())


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
