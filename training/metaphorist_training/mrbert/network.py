"""MrBERT (Song et al. 2021): an encoder, a relation head for verbs, and a token head."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import torch
from pydantic import BaseModel, ConfigDict, Field, model_validator
from torch import Tensor, nn

from metaphorist.mrbert.markers import Component, Layout, MarkerBuilder
from metaphorist.mrbert.model import Logits, run_rows
from metaphorist.mrbert.tensors import Tensors
from metaphorist.runtime.model import Usage
from metaphorist.tokens import Batch, Floats
from metaphorist_training.mrbert.encoder import Activation, Encoder, EncoderShape
from metaphorist_training.mrbert.relation import Context, Integration, Relation, RelationHead

OUTPUTS = ["metaphor", "novelty", "direct"]  # the token head's columns


class NetworkOptions(BaseModel):
    """A recipe's `[network]`. The defaults are the paper's best setting."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoder: str  # a hub name or folder, or a model folder, which brings its token head too
    layers: int | None = Field(default=None, gt=0)  # keep only the lowest ones
    heads: int | None = Field(default=None, gt=0)  # instead of the encoder's own
    activation: Activation | None = None  # likewise
    layout: Layout = "inline"
    marker_layers: int | None = Field(default=None, gt=0)  # for `packed`; default: all
    closing_markers: bool = True  # `packed` can do without
    component: Component = "average"
    relation: Relation = "bilinear"
    integration: Integration = "average"
    contexts: list[Context] = Field(default=["global", "local", "distant"], min_length=1)
    novelty: bool = False
    direct: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.direct and not self.novelty:
            raise ValueError("direct needs novelty too")
        if self.layout == "inline" and not self.closing_markers:
            raise ValueError("the inline layout needs its closing markers")
        return self

    @property
    def outputs(self) -> list[str]:
        return OUTPUTS[: 1 + self.novelty + self.direct]


class Answers(NamedTuple):
    tokens: Tensor  # (tokens, columns): logits, in the order of OUTPUTS
    relations: Tensor  # (verbs + 1,)
    states: Tensor  # (tokens, width)


class Tagger(nn.Module):
    """A network from the arrays of `Tensors` to `Answers`: a MrBERT, or a teacher."""

    def __init__(self, builder: MarkerBuilder) -> None:
        super().__init__()
        self.builder = builder

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def to_batch(self, tensors: Tensors) -> dict[str, Tensor]:
        return {
            name: torch.as_tensor(array).to(self.device, non_blocking=True)
            for name, array in tensors._asdict().items()
        }

    @torch.no_grad()
    def logits(self, batch: Batch, *, read_states: nn.Module | None = None) -> Logits:
        """Run sentences as the service does. What `read_states` returns becomes further columns."""

        def forward(tensors: Tensors) -> list[Floats]:
            tokens, relations, states = self(self.to_batch(tensors))
            if read_states is not None:
                with torch.autocast(self.device.type, enabled=False):
                    tokens = torch.cat((tokens, read_states(states)), dim=1)
            return [tokens.cpu().numpy(), relations.cpu().numpy()]

        budget = 32_768 if self.device.type == "cuda" else 1024
        return run_rows(forward, self.builder.rows(batch), budget=budget, usage=Usage())


class MrBertNetwork(Tagger):
    def __init__(
        self,
        options: NetworkOptions,
        shape: EncoderShape,
        builder: MarkerBuilder,
        *,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(builder)
        self.options = options
        self.encoder = Encoder(shape, dropout=dropout)
        self.dropout = nn.Dropout(dropout)
        self.token_head = nn.Linear(shape.width, 2 + options.direct)  # novelty's, even if unused
        self.relation_head = RelationHead(
            shape.width,
            relation=options.relation,
            integration=options.integration,
            contexts=options.contexts,
        )

    def forward(self, batch: Mapping[str, Tensor]) -> Answers:
        states, embeddings = self.encoder(batch)
        with torch.autocast(self.device.type, enabled=False):
            states = self.dropout(states).float()
            spans = batch["spans"]
            in_context = nn.functional.embedding(spans[:, :-1], states)
            basic = nn.functional.embedding(spans[:, -1:], embeddings)
            members = torch.cat((in_context, basic), dim=1)  # (verbs, spans, members, width)
            components = (members * batch["span_weights"][..., None]).sum(2)
            tokens = states.index_select(0, batch["tokens"])
            return Answers(self.token_head(tokens), self.relation_head(components), tokens)

    def freeze_tagger(self) -> None:
        """Only the markers and the relation head learn. Packed, that moves no other output."""
        self.requires_grad_(False)
        self.encoder.markers.requires_grad_(True)
        self.relation_head.requires_grad_(True)
