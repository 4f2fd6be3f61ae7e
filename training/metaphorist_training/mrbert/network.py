"""MrBERT (Song et al. 2021): an encoder, a relation head for verbs, and a token head."""

from collections.abc import Mapping

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from metaphorist.mrbert.markers import Component, Layout, MarkerBuilder
from metaphorist.mrbert.model import Logits, run_rows
from metaphorist.mrbert.tensors import Tensors
from metaphorist.runtime.model import Usage
from metaphorist.tokens import Batch, Floats
from metaphorist_training.mrbert.encoder import Activation, Encoder, EncoderShape
from metaphorist_training.mrbert.relation import Context, Integration, Relation, RelationHead


class NetworkOptions(BaseModel):
    """A recipe's `[network]`. The defaults are the paper's best setting."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    encoder: str  # a hub name or a folder
    layers: int | None = Field(default=None, gt=0)  # keep only the lowest ones
    activation: Activation | None = None  # instead of the encoder's own
    layout: Layout = "inline"
    marker_layers: int | None = Field(default=None, gt=0)  # for `packed`; default: all
    component: Component = "average"
    relation: Relation = "bilinear"
    integration: Integration = "average"
    contexts: list[Context] = Field(default=["global", "local", "distant"], min_length=1)
    novelty: bool = False


class MrBertNetwork(nn.Module):
    def __init__(
        self,
        options: NetworkOptions,
        shape: EncoderShape,
        builder: MarkerBuilder,
        *,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.options = options
        self.builder = builder
        self.encoder = Encoder(shape, dropout=dropout)
        self.dropout = nn.Dropout(dropout)
        self.token_head = nn.Linear(shape.width, 2)  # logits of metaphor and of novelty
        self.relation_head = RelationHead(
            shape.width,
            relation=options.relation,
            integration=options.integration,
            contexts=options.contexts,
        )

    @property
    def device(self) -> torch.device:
        return self.token_head.weight.device

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Return the token head's (tokens, 2) and the relation head's (verbs,)."""
        states, embeddings = self.encoder(batch)
        with torch.autocast(self.device.type, enabled=False):
            states = self.dropout(states).float()
            spans = batch["spans"]
            in_context = nn.functional.embedding(spans[:, :-1], states)
            basic = nn.functional.embedding(spans[:, -1:], embeddings)
            members = torch.cat((in_context, basic), dim=1)  # (verbs, spans, members, width)
            components = (members * batch["span_weights"][..., None]).sum(2)
            tokens = self.token_head(states.index_select(0, batch["tokens"]))
            return tokens, self.relation_head(components)

    def to_batch(self, tensors: Tensors) -> dict[str, Tensor]:
        return {
            name: torch.as_tensor(array).to(self.device, non_blocking=True)
            for name, array in tensors._asdict().items()
        }

    @torch.no_grad()
    def logits(self, batch: Batch) -> Logits:
        """Run sentences exactly as the service does."""

        def forward(tensors: Tensors) -> list[Floats]:
            return [output.cpu().numpy() for output in self(self.to_batch(tensors))]

        budget = 32_768 if self.device.type == "cuda" else 1024
        return run_rows(forward, self.builder.rows(batch), budget=budget, usage=Usage())
