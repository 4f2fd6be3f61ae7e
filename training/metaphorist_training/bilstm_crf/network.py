"""The BiLSTM-CRF of Pramanick, Gupta and Mitra 2018, after Lample et al. 2016.

score(y) = sum over t of (emission[t] * y[t] + transitions[y[t - 1], y[t]]),  P(y) = exp(score) / Z
"""

from collections.abc import Mapping
from typing import Literal, get_args

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from metaphorist.bilstm_crf.crf import EDGE
from metaphorist.bilstm_crf.features import PADDING, RELATION_VECTORS

Feature = Literal["tokens", "lemmas", "tags", "relations"]
SMALL_TABLES = {"tags": "tag_vectors", "relations": "relation_vectors"}


class Architecture(BaseModel):
    """A recipe's `[network]`. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    features: tuple[Feature, ...] = Field(default=get_args(Feature), min_length=1)
    hidden: int = Field(default=100, gt=0)  # in each direction
    dropout: float = Field(default=0.5, ge=0, lt=1)
    reads_punctuation: bool = False
    tunes_vectors: bool = False
    direct: bool = False  # a second output, beside the CRF: whether a metaphor is direct


class BiLstmCrfNetwork(nn.Module):
    def __init__(self, architecture: Architecture, words: Tensor, tags: Tensor) -> None:
        """`words` and `tags` are the tables of word2vec vectors."""
        super().__init__()
        self.architecture = architecture
        self.word_vectors = nn.Parameter(words.clone(), requires_grad=architecture.tunes_vectors)
        self.tag_vectors = nn.Parameter(tags.clone(), requires_grad=architecture.tunes_vectors)
        relations = torch.tensor(RELATION_VECTORS).float()
        self.relation_vectors = nn.Parameter(relations, requires_grad=False)
        widths = {"tokens": words, "lemmas": words, "tags": tags, "relations": relations}
        width = sum(widths[feature].shape[1] for feature in architecture.features)
        # Two LSTMs over padded rows are several times faster on a CPU than one over packed rows.
        self.forwards = nn.LSTM(width, architecture.hidden)
        self.backwards = nn.LSTM(width, architecture.hidden)
        self.emission = nn.Linear(2 * architecture.hidden, 1 + architecture.direct)
        self.transitions = nn.Parameter(torch.zeros(3, 3))

    def forward(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """From `Features.rows` to (time, rows, outputs): emissions, then logits of `direct`."""
        vectors = torch.cat([self._embed(f, inputs[f]) for f in self.architecture.features], -1)
        vectors = self._drop(vectors)  # (time, rows, width)
        # Reverse each row within its length, so that padding comes last in both directions.
        steps = torch.arange(len(vectors), device=vectors.device)[:, None]
        mirror = (inputs["lengths"] - 1 - steps).remainder(len(vectors))
        ahead, _ = self.forwards(vectors)
        behind, _ = self.backwards(_reorder(vectors, mirror))
        states = self._drop(torch.cat([ahead, _reorder(behind, mirror)], -1))
        with torch.autocast(states.device.type, enabled=False):
            emissions: Tensor = self.emission(states.float())
        return emissions

    def loss(self, emissions: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
        """-log P(labels), summed over rows. For a teacher's probabilities, its expectation."""
        with torch.autocast(emissions.device.type, enabled=False):
            inside = torch.arange(len(labels), device=labels.device)[:, None] < lengths
            shares = torch.stack([1 - labels, labels], -1) * inside[..., None]  # (time, rows, 2)
            last = shares[lengths - 1, torch.arange(len(lengths))]
            pairs = torch.einsum("tra,trb->ab", shares[:-1], shares[1:])
            score = (
                (emissions * shares[..., 1]).sum()
                + (pairs * self.transitions[:EDGE, :EDGE]).sum()
                + (shares[0] * self.transitions[EDGE, :EDGE]).sum()
                + (last * self.transitions[:EDGE, EDGE]).sum()
            )
            return self._log_partition(emissions, lengths).sum() - score

    def _log_partition(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """log Z of each row, by the forward algorithm."""
        scores = torch.stack([torch.zeros_like(emissions), emissions], -1)  # (time, rows, 2)
        steps = (self.transitions[:EDGE, :EDGE] + scores[1:, :, None, :]).unbind()
        alphas = [self.transitions[EDGE, :EDGE] + scores[0]]
        for step in steps:
            alphas.append(torch.logaddexp(*(alphas[-1][..., None] + step).unbind(1)))
        final = torch.stack(alphas)[lengths - 1, torch.arange(len(lengths))]
        return (final + self.transitions[:EDGE, EDGE]).logsumexp(-1)

    def _embed(self, feature: Feature, ids: Tensor) -> Tensor:
        if feature in SMALL_TABLES:
            return nn.functional.embedding(ids, self.get_parameter(SMALL_TABLES[feature]))
        parts = ids.flatten(0, 1)
        is_part = parts != PADDING
        counts = is_part.sum(1)
        means = nn.functional.embedding_bag(
            parts[is_part], self.word_vectors, counts.cumsum(0) - counts
        )
        return means.view(*ids.shape[:2], -1)

    def _drop(self, vectors: Tensor) -> Tensor:
        """Dropout with one mask per row for all time steps (Gal and Ghahramani 2016)."""
        mask = torch.ones_like(vectors[0])
        return vectors * nn.functional.dropout(mask, self.architecture.dropout, self.training)


def _reorder(vectors: Tensor, steps: Tensor) -> Tensor:
    """result[t, row] = vectors[steps[t, row], row]"""
    rows = steps.shape[1]
    cells = steps * rows + torch.arange(rows, device=steps.device)
    return vectors.flatten(0, 1).index_select(0, cells.flatten()).view_as(vectors)
