"""From a trained MrBERT network to a checked and calibrated model folder."""

from pathlib import Path
from typing import Literal

import numpy as np

from metaphorist.errors import ModelError
from metaphorist.mrbert.model import GRAPH_FILES, Calibration, Logits, MrBert
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Usage
from metaphorist.tokens import TAG_IDS, Batch
from metaphorist_training.evaluation.calibration import (
    choose_threshold,
    f1_at,
    fit_calibration,
    fit_join,
)
from metaphorist_training.mrbert.graph import MrBertGraph
from metaphorist_training.mrbert.network import OUTPUTS, MrBertNetwork
from metaphorist_training.mrbert.quantisation import int8_weights
from metaphorist_training.mrbert.samples import Sample
from metaphorist_training.mrbert.weights import float_weights, save_network

Precision = Literal["int8", "float32"]

_MAX_MEAN_DIFFERENCE: dict[Precision, float] = {"int8": 0.03, "float32": 1e-4}  # in probability


def export_mrbert(
    network: MrBertNetwork,
    folder: Path,
    manifest: Manifest,
    *,
    held_out: Sample,
    ranges: Batch | None,
    calibrate: bool | Calibration,
) -> None:
    """Write int8 if there are sentences to take its `ranges` from, and otherwise float32.

    The calibration and the threshold are fitted on what the graph itself returns. A calibration
    that is given is kept, with the manifest's threshold.
    """
    precision: Precision = "float32" if ranges is None else "int8"
    weights = float_weights(network) if ranges is None else int8_weights(network, ranges)
    settings = save_network(network, weights, folder)
    MrBertGraph(network, weights, precision).save(folder / GRAPH_FILES["cpu"])
    MrBertGraph(network, weights, "float16").save(folder / GRAPH_FILES["cuda"])

    model = MrBert(folder, manifest.model_copy(update={"settings": settings}), "cpu")
    logits = model.logits(held_out.batch, Usage())
    labels = held_out.labels
    known = ~np.isnan(labels)
    calibration = _fit_heads(logits, held_out) if calibrate is True else calibrate or Calibration()
    is_word = held_out.batch.tags != TAG_IDS["PUNCT"]
    served = logits.probabilities(calibration) * is_word
    original = network.logits(held_out.batch).probabilities(calibration) * is_word
    difference = float(np.abs(served - original).mean())
    if not difference <= _MAX_MEAN_DIFFERENCE[precision]:
        raise ModelError(
            f"The {precision} graph's probabilities differ from torch's by {difference:.4f} on "
            f"average, over the limit of {_MAX_MEAN_DIFFERENCE[precision]}. "
            'Try precision = "float32".'
        )
    threshold = manifest.threshold
    if calibrate is True:
        threshold = choose_threshold(served[known], labels[known])
    settings["calibration"] = calibration.model_dump()
    manifest.model_copy(update={"settings": settings, "threshold": threshold}).write(folder)
    ours, torchs = (100 * f1_at(p[known], labels[known], threshold) for p in (served, original))
    print(
        f"Held-out F1 at threshold {threshold}: {ours:.1f} in {precision}, {torchs:.1f} in torch."
    )


def _fit_heads(logits: Logits, held_out: Sample) -> Calibration:
    """Each output is calibrated on the words that it answers for. On verbs, both heads answer."""
    is_word, labels = held_out.batch.tags != TAG_IDS["PUNCT"], held_out.labels
    known = is_word & ~np.isnan(labels)
    others, verbs = known & np.isnan(logits.relation), known & ~np.isnan(logits.relation)
    relation, token, shift = fit_join([logits.relation[verbs], logits.token[verbs]], labels[verbs])
    kinds = {}
    if logits.columns.shape[1] > (column := OUTPUTS.index("direct")):
        directs = held_out.targets[:, column]
        rated = is_word & ~np.isnan(directs)
        kinds["direct"] = fit_calibration(logits.columns[rated, column], directs[rated])
    return Calibration(
        token=fit_calibration(logits.token[others], labels[others]),
        relation=(relation, shift),
        token_on_verbs=token,
        others=kinds,
    )
