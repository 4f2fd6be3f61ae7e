"""What the BiLSTM-CRF learns from: sentences as arrays, in batches of like length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch.nn import functional
from tqdm import tqdm

from metaphorist.bilstm_crf import crf
from metaphorist.bilstm_crf.features import Features, Featuriser, Ids
from metaphorist.files import replacing
from metaphorist.parsing.interface import Parser
from metaphorist.runtime.batches import plan_batches
from metaphorist_training.bilstm_crf.network import BiLstmCrfNetwork
from metaphorist_training.datasets.examples import Example, targets_of
from metaphorist_training.evaluation.calibration import choose_threshold, f1_at
from metaphorist_training.loop import Task

_SENTENCES_PER_PARSE = 2048
_SCORING_BATCH_TOKENS = 4096
_DIRECT_WEIGHT = 0.5


@dataclass(frozen=True)
class Encoded:
    """Labelled sentences. `labels` and `directs` have an item for each token that is read."""

    features: Features
    labels: NDArray[np.float32]
    directs: NDArray[np.float32]  # NaN where there is no label
    starts: Ids

    @classmethod
    def of(cls, examples: Iterable[Example], featuriser: Featuriser, parser: Parser) -> "Encoded":
        parts, targets = [], []
        stream = iter(tqdm(examples, desc="parsing", unit=" sentences", mininterval=2, delay=2))
        while chunk := list(islice(stream, _SENTENCES_PER_PARSE)):
            forms = [example.forms for example in chunk]
            parts.append(featuriser.encode(parser.parse(forms)))
            targets.append(targets_of(chunk)[parts[-1].is_read])
        features = Features(
            **{name: _join([getattr(p, name) for p in parts]) for name in Features.__slots__}
        )
        labels, _, directs = np.concatenate(targets).T.copy()
        starts = features.lengths.cumsum() - features.lengths
        return cls(features, np.nan_to_num(labels), directs, starts)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self.features, name) for name in Features.__slots__}
        with replacing(path) as file:
            np.savez_compressed(
                file, labels=self.labels, directs=self.directs, starts=self.starts, **arrays
            )

    @classmethod
    def load(cls, path: Path) -> "Encoded":
        with np.load(path) as saved:
            features = Features(**{name: saved[name] for name in Features.__slots__})
            return cls(features, saved["labels"], saved["directs"], saved["starts"])

    def sentences(self) -> Ids:
        """The numbers of the sentences that have a token to read."""
        return np.flatnonzero(self.features.lengths)

    def batches(self, sentences: Ids, *, budget: int) -> list[Ids]:
        lengths = self.features.lengths[sentences].tolist()
        return [sentences[batch] for batch in plan_batches(lengths, budget=budget)]

    def tensors(self, batch: Ids, device: torch.device) -> tuple[Ids, dict[str, torch.Tensor]]:
        positions, inputs = self.features.rows(self.starts[batch], self.features.lengths[batch])
        return positions, {name: torch.from_numpy(a).to(device) for name, a in inputs.items()}


Batch = tuple[Encoded, Ids]


def make_task(
    network: BiLstmCrfNetwork,
    sources: Sequence[tuple[Encoded, Ids]],
    *,
    held_out: Encoded | None,
    batch_tokens: int,
    seed: int,
) -> Task[Batch]:
    """Each epoch reads the listed sentences of every source once, in a seeded order."""
    device = network.transitions.device

    def batches(epoch: int) -> list[Batch]:
        random = np.random.default_rng([seed, epoch])
        planned = [
            (source, batch)
            for source, sentences in sources
            for batch in source.batches(random.permutation(sentences), budget=batch_tokens)
        ]
        return [planned[index] for index in random.permutation(len(planned))]

    def loss(batch: Batch) -> torch.Tensor:
        source, sentences = batch
        positions, inputs = source.tensors(sentences, device)
        labels = torch.from_numpy(source.labels[positions]).to(device)
        outputs = network(inputs)
        total = network.loss(outputs[..., 0], labels, inputs["lengths"])
        if network.architecture.direct:  # it matters as far as the word is a metaphor
            directs = torch.from_numpy(source.directs[positions]).to(device)
            inside = torch.arange(len(labels), device=device)[:, None] < inputs["lengths"]
            total = total + _DIRECT_WEIGHT * functional.binary_cross_entropy_with_logits(
                outputs[..., 1],
                directs.nan_to_num(),
                labels * inside * ~directs.isnan(),
                reduction="sum",
            )
        return total / batch_tokens

    def score() -> float:
        assert held_out is not None
        probabilities = expit(log_odds(network, held_out))
        threshold = choose_threshold(probabilities, held_out.labels)
        return f1_at(probabilities, held_out.labels, threshold)

    return Task(batches, loss, None if held_out is None else score)


def log_odds(network: BiLstmCrfNetwork, encoded: Encoded) -> crf.Reals:
    """The CRF's marginal for each token that the model reads."""
    scores = emissions(network, encoded, encoded.sentences())
    return crf.marginal_log_odds(scores, encoded.features.lengths, transitions(network))


def emissions(
    network: BiLstmCrfNetwork, encoded: Encoded, sentences: Ids, *, output: int = 0
) -> crf.Reals:
    """A score for each read token, which is 0 outside the listed sentences."""
    scores = np.zeros(len(encoded.labels), np.float32)
    for batch in encoded.batches(sentences, budget=_SCORING_BATCH_TOKENS):
        positions, inputs = encoded.tensors(batch, network.transitions.device)
        inside = np.arange(len(positions))[:, None] < encoded.features.lengths[batch]
        with torch.no_grad():
            scores[positions[inside]] = network(inputs)[..., output].cpu().numpy()[inside]
    return scores


def transitions(network: BiLstmCrfNetwork) -> crf.Reals:
    return network.transitions.detach().cpu().numpy()


def _join(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if arrays[0].ndim == 2:  # pad to the longest compound
        width = max(array.shape[1] for array in arrays)
        arrays = [np.pad(array, ((0, 0), (0, width - array.shape[1]))) for array in arrays]
    return np.concatenate(arrays)
