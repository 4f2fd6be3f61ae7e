"""The embedded parser: dilated convolutions (Strubell et al. 2017), a tagger and an arc scorer.

It reads sentences end to end, with no padding, and nothing passes from one to the next.
"""

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from metaphorist.parsing.features import COLUMNS, FIRST_TRAIT, IS_WORD, VECTOR
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist_training.parser.labels import IGNORED, REACHES, RELATIONS, Batch, Labels

# (role, place): where a subject and an object may be, from their verb. In EWT, 99.9% are there.
OFFSETS = np.array([range(-28, 8), range(-16, 20)])
VERB = WORD_TAGS.index("VERB")
IMPOSSIBLE = -1e4


class Shape(BaseModel):
    """A recipe's `[network]`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    trait_width: int = Field(default=24, gt=0)
    width: int = Field(default=96, gt=0)
    dilations: tuple[PositiveInt, ...] = Field(default=(1, 2, 4, 8, 1, 2), min_length=1)
    arc_width: int = Field(default=32, gt=0)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    word_dropout: float = Field(default=0.05, ge=0, lt=1)


class Normed(nn.Sequential):
    """A linear layer and a batch normalisation, which the export folds into it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs))


class ArcScorer(nn.Module):
    """The log-odds of argument j against none, for each role of verb i:

    arc[i, j] = query(x_i) · key(x_j) + Σ barrier(x_i) · key(x_m) for m between them + bias[j - i]
    """

    mixing: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.queries = nn.Linear(inputs, 2 * width * 2)  # by role, then with the barrier's
        self.keys = nn.Linear(inputs, 2 * width)
        self.distances = nn.Parameter(torch.zeros(OFFSETS.shape))
        self.queries.weight.data *= 0.1
        # (role, place × 2, place): from each place's two products to its score
        own, other = OFFSETS[:, None, :], OFFSETS[:, :, None]
        is_between = (other * own > 0) & (abs(other) < abs(own))
        mixing = np.stack((own == other, is_between), axis=2).reshape(2, -1, OFFSETS.shape[1])
        self.register_buffer("mixing", torch.tensor(mixing).float(), persistent=False)

    def forward(self, states: Tensor, verbs: Tensor, bounds: Tensor) -> tuple[Tensor, Tensor]:
        """(verbs, role, place) each: the scores, and the tokens at those places."""
        places = verbs[:, None, None] + torch.as_tensor(OFFSETS, device=verbs.device)
        starts, ends = bounds[:, verbs, None, None]
        tokens = places.clamp(starts, ends - 1)
        roles = torch.arange(2, device=verbs.device)[:, None]
        keys = self.keys(states).view(2 * len(states), -1)
        queries = self.queries(states[verbs]).unflatten(1, (2, -1, 2))
        products = (functional.embedding(2 * tokens + roles, keys) @ queries).flatten(2)
        arcs = torch.einsum("vrp,rpq->vrq", products, self.mixing) + self.distances
        return arcs.where((tokens == places) & (places != verbs[:, None, None]), IMPOSSIBLE), tokens


class ParserNetwork(nn.Module):
    """Each block is x = relu(x + W·[x to the left; x; x to the right]).

    `relations` and `reaches` learn about whole trees, which sharpens the rest, and are not
    exported. A teacher's `reader` adds a pretrained encoder's states to the input.
    """

    def __init__(
        self, shape: Shape, vectors: Tensor, *, traits: int, reader: nn.Module | None = None
    ) -> None:
        super().__init__()
        self.shape = shape
        self.reader = reader
        self.vectors = nn.Embedding.from_pretrained(vectors.clone(), freeze=False)
        self.traits = nn.Embedding(traits + 1, shape.trait_width)
        nn.init.normal_(self.traits.weight, std=0.1)
        inputs = vectors.shape[1] + (COLUMNS - FIRST_TRAIT) * shape.trait_width
        self.first = Normed(inputs + getattr(reader, "width", 0), shape.width)
        self.blocks = nn.ModuleList(Normed(3 * shape.width, shape.width) for _ in shape.dilations)
        self.tags = nn.Linear(shape.width, len(WORD_TAGS))
        self.inflections = nn.Linear(shape.width, len(INFLECTIONS))
        self.arcs = ArcScorer(shape.width, shape.arc_width)
        self.relations = nn.Linear(shape.width, len(RELATIONS))
        self.reaches = nn.Linear(shape.width, len(REACHES))

    def forward(self, batch: Batch) -> Tensor:
        """(tokens, width)"""
        features = batch.features
        if self.training:  # forget some words, so that affixes and context learn to stand in
            features = features.clone()
            chance = torch.rand(len(features), device=features.device)
            features[:, VECTOR] *= chance > self.shape.word_dropout / 2
            features[:, FIRST_TRAIT] *= chance > self.shape.word_dropout * 2
        parts = [self.vectors(features[:, VECTOR]), self.traits(features[:, FIRST_TRAIT:])]
        parts += [self.reader(batch)] if self.reader else []
        inputs = torch.cat([part.flatten(1) for part in parts], dim=1)
        states: Tensor = self.first(self._dropout(inputs)).relu()
        places = torch.arange(len(states), device=states.device)[:, None]
        starts, ends = batch.bounds[..., None]
        for block, step in zip(self.blocks, self.shape.dilations, strict=True):
            seen = self._dropout(states)
            left = seen.roll(step, 0) * (places - step >= starts).to(seen.dtype)
            right = seen.roll(-step, 0) * (places + step < ends).to(seen.dtype)
            states = (states + block(torch.cat((left, seen, right), dim=1))).relu()
        return states

    def loss(self, batch: Batch, labels: Labels, *, tree_weight: float) -> Tensor:
        """Summed over tokens."""
        states = self._dropout(self(batch)).float()
        with torch.autocast(states.device.type, enabled=False):
            tags, inflections, relations, reaches = (
                functional.cross_entropy(head(states), wanted, reduction="sum")
                for head, wanted in zip(self._classifiers, labels, strict=False)
            )
            [verbs] = torch.nonzero(labels.tags == VERB, as_tuple=True)
            arcs, tokens = self.arcs(states, verbs, batch.bounds)
            wanted = torch.stack((labels.subjects, labels.objects), dim=1)[verbs]
            arguments = _argument_loss(arcs, tokens, wanted, len(states))
        return tags + inflections + arguments + tree_weight * (relations + reaches)

    @torch.no_grad()
    def predict(self, batch: Batch) -> Labels:
        states = self(batch).float()
        is_word = batch.features[:, IS_WORD] == 1
        with torch.autocast(states.device.type, enabled=False):
            classes = [head(states).argmax(1).where(is_word, IGNORED) for head in self._classifiers]
            [verbs] = torch.nonzero(classes[0] == VERB, as_tuple=True)
            arcs, tokens = self.arcs(states, verbs, batch.bounds)
        odds, places = arcs.max(2)
        chosen = tokens.gather(2, places[..., None])[..., 0]
        claims = odds.new_zeros(len(states))
        claims.scatter_reduce_(0, chosen.flatten(), odds.flatten(), "amax")
        is_found = (odds == claims[chosen]) & is_word[chosen]  # a token is an argument only once
        offsets = chosen.new_zeros(len(states), 2)
        offsets[verbs] = (chosen - verbs[:, None]) * is_found
        return Labels(*classes, *offsets.T)

    @property
    def _classifiers(self) -> tuple[nn.Module, ...]:
        return self.tags, self.inflections, self.relations, self.reaches

    def _dropout(self, states: Tensor) -> Tensor:
        return functional.dropout(states, self.shape.dropout, self.training)


def _argument_loss(arcs: Tensor, tokens: Tensor, wanted: Tensor, count: int) -> Tensor:
    """Each verb chooses one argument per role or none, and each token one verb and role or none."""
    is_gold = wanted[..., None] == torch.as_tensor(OFFSETS, device=arcs.device)
    arcs = arcs.clamp(-30, 30)
    odds = arcs.exp()
    by_token = odds.new_zeros(count).index_add(0, tokens.flatten(), odds.flatten())
    gold = (arcs * (is_gold & (wanted != 0)[..., None])).sum()
    return odds.sum(2).log1p().sum() + by_token.log1p().sum() - 2 * gold
