"""MrBERT's relation between a verb and its contexts (Song et al. 2021, sections 3.2 and 3.3)."""

from typing import Literal

import torch
from torch import Tensor, nn

Relation = Literal["linear", "bilinear", "neural-tensor"]
Integration = Literal["concatenation", "average", "maxout"]
Context = Literal["global", "local", "distant"]

# Where a verb's spans hold each context: subject and object, the sentence, the basic meaning.
CONTEXT_SPANS: dict[Context, list[int]] = {"local": [1, 2], "global": [3], "distant": [4]}


class RelationHead(nn.Module):
    """The logit of a metaphorical relation between v and c.

    linear         V·[v; c] + b
    bilinear       v·A·c + b
    neural-tensor  v·A·c + V·[v; c] + b
    """

    def __init__(
        self, width: int, *, relation: Relation, integration: Integration, contexts: list[Context]
    ) -> None:
        super().__init__()
        self.integration = integration
        self.spans = sorted(span for context in set(contexts) for span in CONTEXT_SPANS[context])
        context_width = width * (len(self.spans) if integration == "concatenation" else 1)
        self.matrix = None if relation == "linear" else nn.Linear(width, context_width, bias=False)
        self.vector = (
            None if relation == "bilinear" else nn.Linear(width + context_width, 1, bias=False)
        )
        # A is `scale` times `matrix`: unscaled, one step of Adam moves width² products at once.
        self.scale = width**-0.5
        self.bias = nn.Parameter(torch.zeros(1))
        if self.matrix is not None:
            nn.init.normal_(self.matrix.weight, std=0.1 * self.scale)

    @torch.no_grad()
    def start_as(self, token_head: nn.Linear) -> None:
        """Begin by reading the verb as a trained token head does, if there is a linear term."""
        if self.vector is not None:
            self.vector.weight.zero_()
            self.vector.weight[0, : token_head.in_features] = token_head.weight[0]
            self.bias.copy_(token_head.bias[:1])
            if self.matrix is not None:
                self.matrix.weight.zero_()

    def forward(self, components: Tensor) -> Tensor:
        """From (verbs, spans, width) to (verbs,)."""
        parts = components.split(1, dim=1)
        verb = parts[0]
        contexts = torch.cat([parts[span] for span in self.spans], dim=1)
        if self.integration == "concatenation":
            contexts = contexts.flatten(1)[:, None]
        elif self.integration == "average":
            contexts = contexts.mean(1, keepdim=True)
        logits: Tensor = self.bias  # becomes (verbs, contexts)
        if self.matrix is not None:
            logits = logits + (self.matrix(verb) * contexts).sum(-1) * self.scale
        if self.vector is not None:
            pairs = torch.cat((verb.expand(-1, contexts.shape[1], -1), contexts), dim=-1)
            logits = logits + self.vector(pairs)[..., 0]
        return logits.amax(1)
