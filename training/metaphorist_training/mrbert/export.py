"""From a trained MrBERT network to a checked and calibrated model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from metaphorist.errors import ModelError
from metaphorist.mrbert.model import GRAPH_FILES, Calibration, Logits, MrBert
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Usage
from metaphorist.tokens import Batch, Floats, Parse
from metaphorist_training.datasets.examples import Example
from metaphorist_training.evaluation.calibration import choose_threshold, f1_at, fit_calibration
from metaphorist_training.mrbert.graph import MrBertGraph
from metaphorist_training.mrbert.network import MrBertNetwork
from metaphorist_training.mrbert.quantisation import int8_weights
from metaphorist_training.mrbert.weights import float_weights, save_network

Precision = Literal["int8", "float32"]

_MAX_MEAN_DIFFERENCE: dict[Precision, float] = {"int8": 0.03, "float32": 1e-4}  # in probability


class Sample(NamedTuple):
    """Labelled sentences with their parses."""

    examples: Sequence[Example]
    parses: Sequence[Parse]

    @property
    def batch(self) -> Batch:
        return Batch.of([example.forms for example in self.examples], self.parses)

    @property
    def labels(self) -> Floats:
        """One per token, NaN where there is none."""
        return np.array([label for e in self.examples for label in e.labels], np.float32)


def export_mrbert(
    network: MrBertNetwork,
    folder: Path,
    manifest: Manifest,
    *,
    held_out: Sample,
    ranges: Sample | None,
    calibrate: bool,
) -> None:
    """Write int8 if there are sentences to take its `ranges` from, and otherwise float32.

    The calibration and the threshold are fitted on what the graph itself returns.
    """
    precision: Precision = "float32" if ranges is None else "int8"
    weights = float_weights(network) if ranges is None else int8_weights(network, ranges.batch)
    settings = save_network(network, weights, folder)
    MrBertGraph(network, weights, precision).save(folder / GRAPH_FILES["cpu"])
    MrBertGraph(network, weights, "float16").save(folder / GRAPH_FILES["cuda"])

    model = MrBert(folder, manifest.model_copy(update={"settings": settings}), "cpu")
    logits = model.logits(held_out.batch, Usage())
    labels = held_out.labels
    known = ~np.isnan(labels)
    calibration = _fit_heads(logits, labels, held_out.parses) if calibrate else Calibration()
    served = logits.probabilities(calibration)
    original = network.logits(held_out.batch).probabilities(calibration)
    difference = float(np.abs(served - original).mean())
    if not difference <= _MAX_MEAN_DIFFERENCE[precision]:
        raise ModelError(
            f"The {precision} graph's probabilities differ from torch's by {difference:.4f} on "
            f"average, over the limit of {_MAX_MEAN_DIFFERENCE[precision]}. "
            'Try precision = "float32".'
        )
    threshold = choose_threshold(served[known], labels[known]) if calibrate else 0.5
    settings["calibration"] = calibration.model_dump()
    manifest.model_copy(update={"settings": settings, "threshold": threshold}).write(folder)
    ours, torchs = (100 * f1_at(p[known], labels[known], threshold) for p in (served, original))
    print(
        f"Held-out F1 at threshold {threshold}: {ours:.1f} in {precision}, {torchs:.1f} in torch."
    )


def _fit_heads(logits: Logits, labels: Floats, parses: Sequence[Parse]) -> Calibration:
    """Each head is calibrated on the words that it answers for."""
    is_word = np.array([tag != "PUNCT" for parse in parses for tag in parse.pos])
    known = is_word & ~np.isnan(labels)
    others, verbs = known & np.isnan(logits.relation), known & ~np.isnan(logits.relation)
    return Calibration(
        token=fit_calibration(logits.token[others], labels[others]),
        relation=fit_calibration(logits.relation[verbs], labels[verbs]),
    )
