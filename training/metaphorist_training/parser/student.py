"""A quicker parser: narrower LSTMs that learn a trained parser's answers on unlabelled text."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from metaphorist.parsing.features import IS_WORD, FeatureExtractor
from metaphorist_training.loop import Computed, Schedule, Task, fit
from metaphorist_training.parser.batches import TreeBatcher, by_length, recased
from metaphorist_training.parser.network import Batch, Outputs, ParserNetwork, held_out_score

_MAX_SENTENCE_TOKENS = 80
_UNSTOPPED_SHARE = 0.1

Pair = tuple[Tensor, Tensor]  # features: the teacher's, and the student's, which may be recased


class Student(BaseModel):
    """A recipe's `[student]`. An epoch is the treebank and `epoch_sentences` of unlabelled text."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    lstm_width: int = Field(gt=0)
    epoch_sentences: int = Field(default=60_000, gt=0)
    batch_tokens: int = Field(default=1000, gt=0)
    schedule: Schedule


def distil(
    teacher: ParserNetwork,
    settings: Student,
    *,
    sentences: Sequence[list[str]],
    treebank: TreeBatcher,
    held_out: list[Batch],
    extract: FeatureExtractor,
    checkpoint: Path,
) -> ParserNetwork:
    """The student keeps the teacher's embeddings, and starts from its most used units."""
    device = teacher.vectors.device
    student = narrowed(teacher, settings.lstm_width).to(device)
    student.traits.requires_grad_(False)
    short = [forms for forms in sentences if len(forms) <= _MAX_SENTENCE_TOKENS]

    def batches(epoch: int) -> Sequence[Batch | Pair]:
        random = Random(f"{settings.schedule.seed} {epoch}")
        drawn = random.sample(short, min(len(short), settings.epoch_sentences))
        whole = [_perhaps_unstopped(forms, random) for forms in drawn]
        pairs = [(forms, recased(forms, random)) for forms in whole]
        items = [*treebank.varied(random), *by_length(pairs, settings.batch_tokens)]
        random.shuffle(items)
        return Computed(features, items)

    def features(item: Batch | list[tuple[list[str], list[str]]]) -> Batch | Pair:
        if isinstance(item, Batch):
            return item
        plain, varied = (torch.from_numpy(extract(forms)) for forms in zip(*item, strict=True))
        return plain, varied

    def loss(batch: Batch | Pair) -> Tensor:
        if isinstance(batch, Batch):
            return student.loss(batch.to(device), whole_trees=False) / settings.batch_tokens
        plain, varied = (part.to(device) for part in batch)
        with torch.no_grad():
            wanted = teacher(plain)
        return _disagreement(student(varied), wanted, plain[..., IS_WORD]) / settings.batch_tokens

    task = Task(batches, loss, lambda: held_out_score(student, held_out))
    fit(student, task, settings.schedule, checkpoint=checkpoint)
    return student


@torch.no_grad()
def narrowed(teacher: ParserNetwork, width: int) -> ParserNetwork:
    """A copy without dropout, which has the `width` units a direction that weigh most."""
    wide = teacher.shape.lstm_width
    shape = teacher.shape.model_copy(update={"lstm_width": width, "dropout": 0, "word_dropout": 0})
    student = ParserNetwork(
        shape,
        teacher.vectors,
        traits=teacher.traits.num_embeddings - 1,
        relations=teacher.tree_relations.out_features,
    )
    units = teacher.hidden.weight.norm(dim=0).view(2, wide).topk(width).indices  # (way, width)
    states = torch.cat([units[0], wide + units[1]])
    weights = dict(teacher.state_dict())
    for name, weight in weights.items():
        if name.startswith("lstms."):
            own = units[int(name.endswith("_reverse"))]
            weight = weight.unflatten(0, (4, wide))[:, own].flatten(0, 1)  # of the four gates
            if "weight_hh" in name:
                weight = weight[:, own]
            elif "weight_ih" in name and not name.startswith("lstms.0."):
                weight = weight[:, states]
        elif name.endswith("hidden.weight"):
            weight = weight[:, states]
        weights[name] = weight
    student.load_state_dict(weights)
    return student


def _perhaps_unstopped(forms: list[str], random: Random) -> list[str]:
    is_unstopped = random.random() < _UNSTOPPED_SHARE and len(forms) > 1 and forms[-1] == "."
    return forms[:-1] if is_unstopped else forms


def _disagreement(found: Outputs, wanted: Outputs, is_word: Tensor) -> Tensor:
    """Cross-entropy with the teacher's probabilities, for each choice that `loss` teaches."""
    choices = zip(_choices(found), _choices(wanted), strict=True)
    losses = [
        cross_entropy(own.flatten(0, -2), other.flatten(0, -2).softmax(1), reduction="none")
        for own, other in choices
    ]
    return torch.stack(
        [(loss.view(*is_word.shape, -1).sum(2) * is_word).sum() for loss in losses]
    ).sum()


def _choices(outputs: Outputs) -> list[Tensor]:
    """Logits, as (sentences, tokens, ..., options). Among arcs, "none" has the logit 0."""
    arcs = outputs.arcs.clamp(min=-30)  # (sentences, role, head, argument)
    by_head, by_argument = arcs.transpose(1, 2), arcs.permute(0, 3, 1, 2).flatten(2)
    return [
        outputs.tags.float(),
        outputs.inflections.float(),
        pad(by_head, (0, 1)),
        pad(by_argument, (0, 1)),
    ]
