"""A BERT or RoBERTa encoder (Devlin et al. 2019) over unpadded states, with packed markers."""

from collections.abc import Mapping
from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from metaphorist.mrbert.markers import MARKER_COUNT, MAX_ROW_SIZE
from metaphorist_training.dropout import drop

Activation = Literal["gelu", "relu"]
MASKED = -10_000.0  # added to attention scores; within float16's range
_WIDTH_STEP = 16


class EncoderShape(BaseModel):
    model_config = ConfigDict(frozen=True)

    vocabulary: int
    width: int
    layers: int
    heads: int
    feed_forward: int
    activation: Activation
    epsilon: float
    marker_layers: int  # packed markers join for this many of the top layers


class Layer(nn.Module):
    """x = norm(x + attention(x)), then x = norm(x + down(activation(up(x))))."""

    def __init__(self, shape: EncoderShape, dropout: float) -> None:
        super().__init__()
        self.heads = shape.heads
        self.dropout = dropout
        self.query_key_value = nn.Linear(shape.width, 3 * shape.width)
        self.attention_output = nn.Linear(shape.width, shape.width)
        self.attention_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.up = nn.Linear(shape.width, shape.feed_forward)
        self.activation = nn.GELU() if shape.activation == "gelu" else nn.ReLU()
        self.down = nn.Linear(shape.feed_forward, shape.width)
        self.output_norm = nn.LayerNorm(shape.width, shape.epsilon)

    def forward(self, states: Tensor, cells: Tensor, biases: list[Tensor]) -> Tensor:
        dropout = self.dropout if self.training else 0.0
        projected = self.query_key_value(states)  # (states, 3 * width)
        sizes = [len(bias) * bias.shape[2] for bias in biases]
        padded = projected.new_zeros(sum(sizes), projected.shape[1])
        grids = padded.index_copy_(0, cells, projected).split(sizes)
        attended = [self._attend(*pair, dropout) for pair in zip(grids, biases, strict=True)]
        mixed = torch.cat(attended).index_select(0, cells)
        update = drop(self.attention_output(mixed), dropout)
        states = self.attention_norm(states + update)
        update = drop(self.down(self.activation(self.up(states))), dropout)
        return torch.as_tensor(self.output_norm(states + update))

    def _attend(self, grid: Tensor, bias: Tensor, dropout: float) -> Tensor:
        rows, _, columns, _ = bias.shape
        grid = grid.view(rows, columns, 3, self.heads, -1)
        with torch.autocast("cpu", enabled=False):  # on short rows, bf16 is 3 times slower there
            parts = (grid.float() if grid.is_cpu else grid).unbind(2)
            query, key, value = (part.transpose(1, 2) for part in parts)
            if dropout and grid.is_cpu:
                scores = query @ key.mT * query.shape[-1] ** -0.5 + bias
                mixed = drop(scores.softmax(-1), dropout) @ value
            else:
                mixed = functional.scaled_dot_product_attention(query, key, value, bias, dropout)
        return mixed.transpose(1, 2).reshape(rows * columns, -1)


class Encoder(nn.Module):
    def __init__(self, shape: EncoderShape, *, dropout: float) -> None:
        super().__init__()
        self.shape = shape
        self.pieces = nn.Embedding(shape.vocabulary, shape.width)
        self.positions = nn.Embedding(MAX_ROW_SIZE, shape.width)
        self.norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(Layer(shape, dropout) for _ in range(shape.layers))
        self.markers = nn.Embedding(MARKER_COUNT, shape.width)
        nn.init.normal_(self.markers.weight, std=0.1)

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """From the arrays of `Tensors` to the states of pieces and markers, and the embeddings."""
        embeddings = self.pieces(batch["pieces"])
        states = self.dropout(self.norm(embeddings + self.positions(batch["positions"])))
        cells, biases = _grids(batch["cells"], batch["groups"])
        for number, layer in enumerate(self.layers):
            if number == self.shape.layers - self.shape.marker_layers:
                anchors = states.index_select(0, batch["marker_anchors"])
                states = torch.cat((states, anchors + self.markers(batch["marker_kinds"])))
                cells, biases = _grids(batch["marked_cells"], batch["marked_groups"])
            states = layer(states, cells, biases)
        return states, embeddings


def _grids(cells: Tensor, groups: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Each state's cell in grids that lie end to end, and each grid's bias.

    On a CPU, padding would cost more than the rest, so rows of like length get a grid of their own.
    """
    if not groups.is_cpu:
        return cells, [_attention_bias(groups)]
    columns = groups.shape[1]
    widths = ((groups >= 0).sum(1) / _WIDTH_STEP).ceil().long().mul(_WIDTH_STEP).clamp(max=columns)
    ordered, order = widths.sort(stable=True)
    starts = torch.empty_like(widths).index_copy_(0, order, ordered.cumsum(0) - ordered)
    biases = [_attention_bias(groups[widths == w, :w]) for w in sorted(set(widths.tolist()))]
    return starts[cells // columns] + cells % columns, biases


def _attention_bias(groups: Tensor) -> Tensor:
    """(rows, 1, queries, keys): everything sees the sentence and its own group."""
    keys, queries = groups[:, None, None, :], groups[:, None, :, None]
    return torch.where((keys == 0) | (keys == queries), 0.0, MASKED)
