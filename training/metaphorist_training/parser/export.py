"""The embedded parser's ONNX graph. Embeddings are stored narrow; all arithmetic is float32."""

from pathlib import Path

import numpy as np
import torch

from metaphorist.errors import ModelError
from metaphorist.parsing.embedded import GRAPH_FILE
from metaphorist.parsing.features import COLUMNS, FIRST_TRAIT, IS_WORD, VECTOR, FeatureExtractor
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.runtime.sessions import open_session
from metaphorist_training.onnx_graph import Graph, save_weights
from metaphorist_training.parser.network import (
    IMPOSSIBLE,
    MAX_DISTANCE,
    VECTOR_SCALE,
    ParserNetwork,
    Shape,
)

_TOLERANCE = 0.01  # in logits
_CARD = """\
# Parser

A parser for metaphorist: load it with `--parser FOLDER`. From English tokens it gives Universal
Dependencies tags, lemmas, and each verb's subject and object, but no whole tree. It is a
{shape.layers}-layer BiLSTM, {shape.lstm_width} wide in each direction, over word vectors, affixes
and letter case. `manifest.json` holds its recipe.

## Scores

In percent, on the gold tokens of EWT dev, on which the epoch was chosen. For the test sets, run
`metaphorist evaluate --set parser`.

| Measure | EWT dev |
|---|---|
{scores}

## Data and licence

The labels are those of UD English EWT (Silveira et al. 2014), under CC BY-SA 4.0. Share these
weights under the same licence. Any other file below is unlabelled text, which gave only word
counts for the vectors.

{sources}
"""


def export_graph(network: ParserNetwork, folder: Path) -> None:
    """Write the graph and its weights. This rounds `network`'s trait embeddings to float16."""
    network.traits.half().float()
    weights = {k: v.numpy() for k, v in network.state_dict().items() if not k.startswith("tree_")}
    weights["traits.weight"] = weights["traits.weight"].astype(np.float16)
    save_weights(weights, folder)

    graph = Graph(weights)
    features = graph.input("features", np.int32, ["sentences", "tokens", COLUMNS])
    lengths = graph.input("lengths", np.int32, ["sentences"])
    is_word = graph.cast(graph.op("Gather", features, graph.constant(IS_WORD), axis=2), np.bool_)
    states = graph.op("Transpose", _embed(graph, features), perm=[1, 0, 2])  # tokens first
    for number in range(network.shape.layers):
        output = _lstm(graph, f"lstms.{number}", states, lengths, network.shape.lstm_width)
        states = graph.op("Add", output, states) if number else output
    states = graph.op("Transpose", states, perm=[1, 0, 2])
    hidden = graph.op("Relu", _linear(graph, "hidden", states))

    tag_logits = _linear(graph, "tags", hidden)
    tags = graph.op("ArgMax", tag_logits, axis=2, keepdims=0)
    tags = graph.op("Where", is_word, tags, graph.constant(len(WORD_TAGS)))
    inflections = graph.op("ArgMax", _linear(graph, "inflections", hidden), axis=2, keepdims=0)
    classes = graph.op("Add", graph.op("Mul", tags, graph.constant(len(INFLECTIONS))), inflections)
    arcs = _arcs(graph, hidden, is_word)
    graph.output("classes", classes, np.int64)
    graph.output("arguments", _best_arguments(graph, arcs, tags), np.int64)
    graph.output("tag_logits", tag_logits)
    graph.output("arc_logits", arcs)
    graph.save(folder / GRAPH_FILE)


@torch.no_grad()
def check_graph(
    network: ParserNetwork, folder: Path, extract: FeatureExtractor, sentences: list[list[str]]
) -> None:
    """Compare the graph, on one padded batch, with torch on each sentence alone."""
    lengths = np.array([len(forms) for forms in sentences], np.int32)
    inputs = {"features": extract(sentences), "lengths": lengths}
    tags, arcs = open_session(folder / GRAPH_FILE).run(["tag_logits", "arc_logits"], inputs)
    for row, count in enumerate(lengths):
        expected = network(torch.from_numpy(extract([sentences[row]])))
        difference = max(
            np.abs(tags[row, :count] - expected.tags[0].numpy()).max(),
            np.abs(arcs[row, :, :count, :count] - expected.arcs[0].numpy()).max(),
        )
        if not difference <= _TOLERANCE:
            raise ModelError(f"The parser's graph differs from torch by {difference:.3g}.")


def model_card(shape: Shape, sources: list[str], scores: dict[str, float]) -> str:
    return _CARD.format(
        shape=shape,
        scores="\n".join(f"| `{name}` | {score:.1f} |" for name, score in scores.items()),
        sources="\n".join(f"- `{source}`" for source in sources),
    )


def _embed(graph: Graph, features: str) -> str:
    words = graph.op("Gather", features, graph.constant(VECTOR), axis=2)
    vectors = graph.cast(graph.op("Gather", graph.weight("vectors"), words), np.float32)
    vectors = graph.op("Mul", vectors, graph.constant(VECTOR_SCALE, np.float32))
    rows = graph.op("Gather", features, graph.constant(range(FIRST_TRAIT, COLUMNS)), axis=2)
    table = graph.cast(graph.weight("traits.weight"), np.float32)
    traits = graph.op("Gather", table, graph.op("Transpose", rows, perm=[2, 0, 1]))
    traits = graph.op("ReduceSum", traits, graph.constant([0]), keepdims=0)
    return graph.op("Concat", vectors, traits, axis=2)


def _lstm(graph: Graph, name: str, states: str, lengths: str, width: int) -> str:
    # torch orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
    order = graph.constant(np.arange(4 * width).reshape(4, width)[[0, 3, 1, 2]].reshape(1, -1))

    def stacked(part: str) -> str:
        directions = [graph.weight(f"{name}.{part}_l0{way}") for way in ("", "_reverse")]
        return graph.op("Concat", *(graph.op("Gather", d, order) for d in directions), axis=0)

    biases = graph.op("Concat", stacked("bias_ih"), stacked("bias_hh"), axis=1)
    inputs = states, stacked("weight_ih"), stacked("weight_hh"), biases, lengths
    output = graph.op("LSTM", *inputs, hidden_size=width, direction="bidirectional")
    output = graph.op("Transpose", output, perm=[0, 2, 1, 3])
    return graph.op("Reshape", output, graph.constant([0, 0, -1]))


def _linear(graph: Graph, name: str, inputs: str) -> str:
    weight = graph.op("Transpose", graph.weight(f"{name}.weight"), perm=[1, 0])
    return graph.op("Add", graph.op("MatMul", inputs, weight), graph.weight(f"{name}.bias"))


def _arcs(graph: Graph, hidden: str, is_word: str) -> str:
    by_role = graph.constant([0, 0, 2, -1])
    queries = graph.op("Reshape", _linear(graph, "arcs.query", hidden), by_role)
    keys = graph.op("Reshape", _linear(graph, "arcs.key", hidden), by_role)
    arcs = graph.op(
        "MatMul",
        graph.op("Transpose", queries, perm=[0, 2, 1, 3]),
        graph.op("Transpose", keys, perm=[0, 2, 3, 1]),
    )
    count = graph.op("Gather", graph.op("Shape", is_word), graph.constant(1))
    places = graph.op("Range", graph.constant(0), count, graph.constant(1))
    shifted = graph.op("Add", places, graph.constant(MAX_DISTANCE))
    distances = graph.op("Sub", shifted, graph.op("Unsqueeze", places, graph.constant([1])))
    distances = graph.op("Clip", distances, graph.constant(0), graph.constant(2 * MAX_DISTANCE))
    biases = graph.op("Transpose", graph.weight("arcs.distances"), perm=[1, 0])
    arcs = graph.op("Add", arcs, graph.op("Gather", biases, distances, axis=1))
    open_and_barred = graph.constant(0, np.float32), graph.constant(IMPOSSIBLE, np.float32)
    barred = graph.op("Where", is_word, *open_and_barred)
    for axes in ([1, 3], [1, 2]):
        arcs = graph.op("Add", arcs, graph.op("Unsqueeze", barred, graph.constant(axes)))
    return arcs


def _best_arguments(graph: Graph, arcs: str, tags: str) -> str:
    """As `networks.parser.best_arguments`, for verbs only."""
    is_best = graph.op("Equal", arcs, graph.op("ReduceMax", arcs, graph.constant([1, 2])))
    arcs = graph.op("Mul", arcs, graph.cast(is_best, np.float32))
    odds = graph.op("ReduceMax", arcs, graph.constant([3]), keepdims=0)
    is_verb = graph.op("Equal", tags, graph.constant(WORD_TAGS.index("VERB")))
    found = graph.op(
        "And",
        graph.op("Greater", odds, graph.constant(0, np.float32)),
        graph.op("Unsqueeze", is_verb, graph.constant([1])),
    )
    best = graph.op("ArgMax", arcs, axis=3, keepdims=0)
    return graph.op("Where", found, best, graph.constant(-1))
