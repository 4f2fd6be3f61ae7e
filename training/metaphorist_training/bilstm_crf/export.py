"""From a trained BiLSTM-CRF to a model folder: int8 word vectors and a float LSTM."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from metaphorist.bilstm_crf.features import Features
from metaphorist.bilstm_crf.model import GRAPH_FILE, VOCABULARY_FILE
from metaphorist.errors import ModelError
from metaphorist.runtime.sessions import open_session
from metaphorist_training.bilstm_crf.network import SMALL_TABLES, BiLstmCrfNetwork, Feature
from metaphorist_training.onnx_graph import Arrays, Graph, save_weights

_TOLERANCE = 1e-3
_CHECKED_SENTENCES = 64
_GATE_ORDER = [0, 3, 1, 2]  # torch has input, forget, cell, output; ONNX puts output second
_CARD = """\
# BiLSTM-CRF

A metaphor model for metaphorist, after Pramanick, Gupta and Mitra 2018: load it with
`--model FOLDER`, and score it with `metaphorist evaluate --model FOLDER`. It reads English, and
marks what MIPVU counts as metaphor. `manifest.json` holds its recipe.

It learnt from {sources}. {calibration}

The gold labels are those of the VU Amsterdam Metaphor Corpus (Steen et al. 2010), whose terms
conflict: its archive allows non-commercial use only, and the shared task's copy says CC BY-SA 3.0.
The stricter terms may bind these weights.
"""


def write_card(folder: Path, sources: Sequence[str], *, held_out_f1: float | None) -> None:
    calibration = (
        "No documents were held out, so its probabilities are not calibrated."
        if held_out_f1 is None
        else f"F1 is {100 * held_out_f1:.1f} on `vua-held-out`, where it was calibrated."
    )
    text = _CARD.format(sources=", ".join(f"`{s}`" for s in sources), calibration=calibration)
    (folder / "README.md").write_text(text, "utf-8")


def write_network(
    network: BiLstmCrfNetwork, words: Sequence[str], folder: Path, *, sample: Features
) -> None:
    """Write all but the manifest, and check the graph against torch on `sample`."""
    weights: Arrays = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    vectors = weights["word_vectors"]
    scales = np.abs(vectors).max(axis=1, keepdims=True) / 127
    weights["word_vectors"] = np.round(vectors / np.maximum(scales, 1e-12)).astype(np.int8)
    weights["word_scales"] = scales
    save_weights(weights, folder)
    _build(Graph(weights), network).save(folder / GRAPH_FILE)
    (folder / VOCABULARY_FILE).write_text("\n".join(words) + "\n", "utf-8", newline="\n")

    rounded = copy.deepcopy(network).cpu().eval()
    rounded.word_vectors.data = torch.from_numpy(weights["word_vectors"] * scales)
    _check(rounded, folder, sample)


def _build(graph: Graph, network: BiLstmCrfNetwork) -> Graph:
    hidden = network.architecture.hidden
    vectors = graph.op("Concat", *(_embed(graph, f) for f in network.architecture.features), axis=2)

    def both_ways(name: str, *shape: int) -> str:
        """torch's two LSTMs as ONNX's (directions, 4 * hidden, ...)."""
        both = graph.op("Concat", *(graph.weight(f"{way}.{name}") for way in ways), axis=0)
        gates = graph.op("Reshape", both, graph.constant([2, 4, -1]))
        ordered = graph.op("Gather", gates, graph.constant(_GATE_ORDER), axis=1)
        return graph.op("Reshape", ordered, graph.constant([2, 4 * hidden, *shape]))

    ways = ("forwards", "backwards")
    states = graph.op(
        "LSTM",
        vectors,
        both_ways("weight_ih_l0", -1),
        both_ways("weight_hh_l0", -1),
        graph.op("Concat", both_ways("bias_ih_l0"), both_ways("bias_hh_l0"), axis=1),
        graph.cast(graph.input("lengths", np.int64, ["rows"]), np.int32),
        direction="bidirectional",
        hidden_size=hidden,
    )  # (time, directions, rows, hidden)
    by_row = graph.op("Transpose", states, perm=[0, 2, 1, 3])
    joined = graph.op("Reshape", by_row, graph.constant([0, 0, -1]))
    for number, name in enumerate(["emissions", "direct"][: network.emission.out_features]):
        weight, bias = (
            graph.op("Gather", graph.weight(f"emission.{part}"), graph.constant(number))
            for part in ("weight", "bias")
        )
        graph.output(name, graph.op("Add", graph.op("MatMul", joined, weight), bias))
    return graph


def _embed(graph: Graph, feature: Feature) -> str:
    """(time, rows, width)"""
    if feature in SMALL_TABLES:
        ids = graph.input(feature, np.int64, ["time", "rows"])
        return graph.op("Gather", graph.weight(SMALL_TABLES[feature]), ids)
    ids = graph.input(feature, np.int64, ["time", "rows", f"{feature}_parts"])
    last_axis = graph.constant([2])
    counts = graph.op("ReduceSum", graph.cast(graph.op("Sign", ids), np.float32), last_axis)
    parts = graph.cast(graph.op("Gather", graph.weight("word_vectors"), ids), np.float32)
    scales = graph.op("Gather", graph.weight("word_scales"), ids)  # 0 for PADDING
    total = graph.op("ReduceSum", graph.op("Mul", parts, scales), last_axis, keepdims=0)
    return graph.op("Div", total, counts)


def _check(network: BiLstmCrfNetwork, folder: Path, sample: Features) -> None:
    chosen = np.flatnonzero(sample.lengths)[:_CHECKED_SENTENCES]
    lengths = sample.lengths[chosen]
    positions, inputs = sample.rows(sample.lengths.cumsum()[chosen] - lengths, lengths)
    session = open_session(folder / GRAPH_FILE)
    found = np.stack(session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()}), -1)
    with torch.no_grad():
        expected = network({name: torch.from_numpy(ids) for name, ids in inputs.items()}).numpy()
    inside = np.arange(len(positions))[:, None] < lengths
    gap = np.abs(found - expected)[inside].max()
    if not gap <= _TOLERANCE:
        raise ModelError(f"The exported graph differs from torch by {gap:.4f}, over {_TOLERANCE}.")
