"""Teaching a served MrBERT a few labels, while it keeps its other answers.

The loss is on the calibrated logit that the service gives, so the calibration and the threshold
still hold afterwards. Wherever there is no label, the target is the model's own answer from
before: on the other words of the labelled sentences, and on anchor sentences in every batch.
"""

from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor
from torch.nn import functional

from metaphorist.mrbert.model import Calibration
from metaphorist.mrbert.rows import Rows
from metaphorist.mrbert.tensors import collate
from metaphorist.tokens import TAG_IDS, Indices
from metaphorist_training.loop import Schedule, Task, fit, training_device
from metaphorist_training.mrbert.lessons import LessonOptions, plan_rows
from metaphorist_training.mrbert.network import MrBertNetwork
from metaphorist_training.mrbert.samples import Sample

_USUAL_WORDS = 100  # in a batch. It scales the loss, so that each word counts alike in any batch


class HoldOptions(BaseModel):
    """A fine-tuning recipe's `[hold]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    anchor_rows: int = Field(default=16, ge=0)  # in each batch
    weight: float = Field(default=0.3, ge=0)  # of a word without a label, against one with


def adapt(
    network: MrBertNetwork,
    calibration: Calibration,
    sample: Sample,
    *,
    own_sentences: int,
    hold: HoldOptions,
    lessons: LessonOptions,
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Train in place. After the user's `own_sentences`, the sample holds the anchors."""
    batch, device = sample.batch, training_device()
    start = network.to(device).eval().logits(batch)
    weights = np.where(np.isnan(start.relation), 1, lessons.relation_weight)
    before, labels, word_weights = (
        torch.as_tensor(array, dtype=torch.float32, device=device)
        for array in (
            np.column_stack((start.calibrated(calibration), start.columns[:, 1:])),
            sample.labels,
            weights * (batch.tags != TAG_IDS["PUNCT"]),
        )
    )
    rows = network.builder.rows(batch)
    is_own = rows.tokens.values[rows.tokens.starts, 0] < batch.edges[own_sentences]
    anchors = np.flatnonzero(~is_own)

    def batches(epoch: int) -> list[Indices]:
        chance = np.random.default_rng((schedule.seed, epoch))
        passes = is_own * float(max(1, lessons.gold_repeats))
        count = min(hold.anchor_rows, len(anchors))
        return [
            np.append(own, chance.choice(anchors, count, replace=False))
            for own in plan_rows(rows.tokens.lengths, passes, lessons, chance)
        ]

    def loss(chosen: Indices) -> Tensor:
        tokens, logits = _served_logits(network, rows.take(chosen), calibration)
        losses = _losses(logits, before[tokens], labels[tokens], hold, lessons)
        return (losses * word_weights[tokens]).sum() / _USUAL_WORDS

    # Most of the weights are these, and a few labels would hardly move them.
    network.encoder.pieces.requires_grad_(False)
    fit(network, Task(batches, loss), schedule, checkpoint=checkpoint)


def _served_logits(
    network: MrBertNetwork, rows: Rows, calibration: Calibration
) -> tuple[Tensor, Tensor]:
    """The rows' tokens, each once, and their logits: the first as `Logits.calibrated` has it."""
    columns, relations, _ = network(network.to_batch(collate(rows)))
    found, places = np.unique(rows.tokens.values[:, 0], return_index=True)
    tokens, firsts, verbs = (
        torch.as_tensor(array, device=columns.device)
        for array in (found, places, found.searchsorted(rows.verbs.values[:, 0]))
    )
    columns = columns[firsts]
    joined = relations[:-1] * calibration.relation[0] + calibration.relation[1]
    joined = joined + columns[verbs, 0] * calibration.token_on_verbs
    metaphor = columns[:, 0] * calibration.token[0] + calibration.token[1]
    return tokens, torch.column_stack((metaphor.index_put((verbs,), joined), columns[:, 1:]))


def _losses(
    logits: Tensor, before: Tensor, labels: Tensor, hold: HoldOptions, lessons: LessonOptions
) -> Tensor:
    """For each token. Its novelty and its kind are held as far as it is a metaphor."""
    heat = lessons.temperature  # above 1, sure answers pull too
    held = hold.weight * heat**2 * _cross_entropy(logits / heat, (before / heat).sigmoid())
    learnt = _cross_entropy(logits[:, 0], labels.nan_to_num())
    weights = held.new_tensor([lessons.novelty_weight, lessons.direct_weight])
    others = (held[:, 1:] * weights[: held.shape[1] - 1]).sum(1)
    is_metaphor = torch.fmax(before[:, 0].sigmoid(), labels)
    return torch.where(labels.isnan(), held[:, 0], learnt) + others * is_metaphor


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
