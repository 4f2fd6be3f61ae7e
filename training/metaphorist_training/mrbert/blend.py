"""Several teachers as one: a weighted mean of families, whose members take turns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from metaphorist.errors import InputError
from metaphorist.tokens import Floats
from metaphorist_training.datasets.shards import Shard
from metaphorist_training.loop import mixed_precision, training_device
from metaphorist_training.mrbert.network import OUTPUTS
from metaphorist_training.mrbert.samples import unparsed
from metaphorist_training.mrbert.teacher import Teacher


class Blend:
    """Taking turns shows a student every teacher, for the price of one from each family.

    With `components`, shards also hold that many principal components of the first family's
    states at `layer`. The components are those of its first member on the `typical` sentences.
    """

    def __init__(
        self,
        families: Sequence[Sequence[Path]],
        weights: Sequence[float],
        *,
        components: int = 0,
        layer: int | None = None,
        typical: Sequence[list[str]] = (),
    ) -> None:
        if len(weights) != len(families) or not all(0 < weight < np.inf for weight in weights):
            raise InputError(f"Give {len(families)} weights above 0, one for each family.")
        self._device = training_device()
        self._families = [[Teacher.load(f).to(self._device) for f in own] for own in families]
        self._weights = weights
        self._projection = self._principal(components, layer, typical) if components else None

    def label(self, sentences: Sequence[list[str]], *, turn: int) -> Shard:
        batch = unparsed(sentences)
        first, *others = (family[turn % len(family)] for family in self._families)
        with mixed_precision(self._device):
            columns = first.logits(batch, read_states=self._projection).columns
            logits = [columns[:, : len(OUTPUTS)], *(t.logits(batch).columns for t in others)]
        states = columns[:, len(OUTPUTS) :] if self._projection else None
        return Shard.pack(sentences, np.average(logits, 0, self._weights), states)

    def _principal(
        self, count: int, layer: int | None, typical: Sequence[list[str]]
    ) -> torch.nn.Linear:
        """From states to their top components, each centred and of unit variance."""
        shapes = {(t.head.in_features, t.layers_above("embed")) for t in self._families[0]}
        width, layers = shapes.pop()
        layer = round(0.75 * layers) if layer is None else layer
        if shapes or not (0 < count <= width and 0 < layer <= layers):
            raise InputError(
                f"{count} components of layer {layer} were asked for. The first family's teachers "
                f"must have one shape, and its first has {layers} layers of width {width}."
            )
        for teacher in self._families[0]:
            teacher.state_layer = layer
        logits = self._families[0][0].logits(unparsed(typical), read_states=torch.nn.Identity())
        states: Floats = logits.columns[:, len(OUTPUTS) :]
        variances, axes = np.linalg.eigh(np.cov(states.T))
        axes = axes[:, -count:] / np.sqrt(np.maximum(variances[-count:], 1e-9))
        axes *= np.sign(axes.sum(0))  # so that every run of the command gives the same signs
        projection = torch.nn.Linear(width, count)
        parts = {"weight": axes.T, "bias": -states.mean(0) @ axes}
        projection.load_state_dict({name: torch.tensor(part) for name, part in parts.items()})
        return projection.to(self._device)
