"""The embedded parser: a BiLSTM tagger that also scores arcs from heads to their arguments."""

from typing import NamedTuple

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from metaphorist.parsing.features import FIRST_TRAIT, IS_WORD, VECTOR
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS

MAX_DISTANCE = 24  # longer arcs share a bias
VECTOR_SCALE = 1 / 32  # of the int8 word vectors
IMPOSSIBLE = -1e4
IGNORED = -100


class Shape(BaseModel):
    """A recipe's `[network]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    vector_width: int = Field(default=48, gt=1)
    trait_width: int = Field(default=48, gt=0)
    lstm_width: int = Field(default=80, gt=0)  # per direction
    layers: int = Field(default=2, gt=0)
    hidden_width: int = Field(default=128, gt=0)
    arc_width: int = Field(default=32, gt=0)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    word_dropout: float = Field(default=0.1, ge=0, lt=1)


class Batch(NamedTuple):
    """Sentences of one length, so that no padding reaches the LSTM."""

    features: Tensor  # (sentences, tokens, COLUMNS); the others are (sentences, tokens)
    tags: Tensor
    inflections: Tensor
    heads: Tensor
    relations: Tensor
    roles: Tensor  # what the token is to its head: 0 subject, 1 object, -1 neither


class Outputs(NamedTuple):
    states: Tensor  # (sentences, tokens, 2 * lstm_width)
    tags: Tensor  # (sentences, tokens, WORD_TAGS)
    inflections: Tensor  # (sentences, tokens, INFLECTIONS)
    arcs: Tensor  # (sentences, role, head, argument): log-odds against having no such arc


class ArcScorer(nn.Module):
    """arc[kind, i, j] = query_kind(x_i) · key_kind(x_j) + bias[j - i, kind]"""

    def __init__(self, inputs: int, *, kinds: int, width: int) -> None:
        super().__init__()
        self.kinds = kinds
        self.query = nn.Linear(inputs, kinds * width)
        self.key = nn.Linear(inputs, kinds * width)
        self.distances = nn.Parameter(torch.zeros(2 * MAX_DISTANCE + 1, kinds))

    def forward(self, hidden: Tensor) -> Tensor:
        queries = self.query(hidden).unflatten(2, (self.kinds, -1)).transpose(1, 2)
        keys = self.key(hidden).unflatten(2, (self.kinds, -1)).permute(0, 2, 3, 1)
        places = torch.arange(hidden.shape[1], device=hidden.device)
        distances = (places - places[:, None]).clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        products: Tensor = queries @ keys
        return products.float() + self.distances[distances].permute(2, 0, 1)


class ParserNetwork(nn.Module):
    """The `tree_` layers learn whole trees, which sharpens the LSTM; they are not exported."""

    vectors: Tensor

    def __init__(self, shape: Shape, vectors: Tensor, *, traits: int, relations: int) -> None:
        super().__init__()
        self.shape = shape
        states = 2 * shape.lstm_width
        self.register_buffer("vectors", vectors)  # (words + 1, vector_width), int8, frozen
        self.traits = nn.EmbeddingBag(traits + 1, shape.trait_width, mode="sum")
        nn.init.normal_(self.traits.weight, std=0.05)
        widths = [shape.vector_width + shape.trait_width] + [states] * (shape.layers - 1)
        self.lstms = nn.ModuleList(
            nn.LSTM(width, shape.lstm_width, batch_first=True, bidirectional=True)
            for width in widths
        )
        self.hidden = nn.Linear(states, shape.hidden_width)
        self.tags = nn.Linear(shape.hidden_width, len(WORD_TAGS))
        self.inflections = nn.Linear(shape.hidden_width, len(INFLECTIONS))
        self.arcs = ArcScorer(shape.hidden_width, kinds=2, width=shape.arc_width)
        self.tree_hidden = nn.Linear(states, shape.hidden_width)
        self.tree_arcs = ArcScorer(shape.hidden_width, kinds=1, width=2 * shape.arc_width)
        self.tree_relations = nn.Linear(shape.hidden_width, relations)

    def forward(self, features: Tensor) -> Outputs:
        if self.training:  # forget some words, so that affixes and context learn to stand in
            features = features.clone()
            chance = torch.rand(features.shape[:2], device=features.device)
            features[..., VECTOR] *= chance > self.shape.word_dropout / 2
            features[..., FIRST_TRAIT] *= chance > self.shape.word_dropout * 2
        vectors = self.vectors[features[..., VECTOR]] * VECTOR_SCALE
        traits = self.traits(features[..., FIRST_TRAIT:].flatten(0, 1))
        states = torch.cat([vectors, traits.unflatten(0, features.shape[:2])], dim=2)
        for number, lstm in enumerate(self.lstms):
            output = lstm(self._dropout(states))[0]
            states = output + states if number else output
        states = self._dropout(states)
        hidden = self.hidden(states).relu()
        barred = (1 - features[..., IS_WORD]) * IMPOSSIBLE
        arcs = self.arcs(hidden) + barred[:, None, :, None] + barred[:, None, None, :]
        return Outputs(states, self.tags(hidden), self.inflections(hidden), arcs)

    def loss(self, batch: Batch) -> Tensor:
        """Summed over tokens."""
        outputs = self(batch.features)
        hidden = self.tree_hidden(outputs.states).relu()
        labelled = [
            (outputs.tags, batch.tags),
            (outputs.inflections, batch.inflections),
            (self.tree_arcs(hidden)[:, 0], batch.heads),
            (self.tree_relations(hidden), batch.relations),
        ]
        losses = [cross_entropy(x.flatten(0, 1), y.flatten(), reduction="sum") for x, y in labelled]
        return torch.stack(losses).sum() + argument_loss(outputs.arcs, batch.heads, batch.roles)

    def _dropout(self, states: Tensor) -> Tensor:
        """One mask for all of a sentence's tokens (Gal and Ghahramani 2016)."""
        return states * torch.dropout(
            torch.ones_like(states[:, :1]), self.shape.dropout, self.training
        )


def argument_loss(arcs: Tensor, heads: Tensor, roles: Tensor) -> Tensor:
    """Each head chooses one argument per role or none, and each token one head and role or none."""
    sentence, token = torch.nonzero(roles >= 0, as_tuple=True)
    gold = arcs[sentence, roles[sentence, token], heads[sentence, token], token]
    odds = arcs.clamp(-30, 30).exp()
    by_head, by_token = odds.sum(3).log1p().sum(), odds.sum((1, 2)).log1p().sum()
    return by_head + by_token - 2 * gold.clamp(max=30).sum()


def best_arguments(arcs: Tensor) -> Tensor:
    """(sentences, role, head): the argument's index, or -1. A token is an argument only once."""
    best = arcs.where(arcs == arcs.amax((1, 2), keepdim=True), IMPOSSIBLE).max(3)
    return best.indices.where(best.values > 0, -1)
