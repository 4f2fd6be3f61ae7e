"""The embedded parser's ONNX graph. Its heads, from the hidden layer on, are float32."""

from pathlib import Path

import numpy as np
import torch

from metaphorist.errors import ModelError
from metaphorist.parsing.embedded import GRAPH_FILE, MAX_WINDOW_TOKENS
from metaphorist.parsing.features import COLUMNS, IS_WORD, FeatureExtractor
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.runtime.sessions import open_session
from metaphorist_training.onnx_graph import Graph, save_weights
from metaphorist_training.parser.encoder_graph import encode
from metaphorist_training.parser.network import (
    IMPOSSIBLE,
    MAX_DISTANCE,
    ParserNetwork,
    Shape,
)

_TOLERANCE = 0.05  # of the logits' size: int8 changes them by about 0.01
_CARD = """\
# Parser

A parser for metaphorist: load it with `--parser FOLDER`. From English tokens it gives Universal
Dependencies tags, lemmas, and each verb's subject and object, but no whole tree. It is a
{shape.layers}-layer BiLSTM, {shape.lstm_width} wide in each direction, over word vectors, affixes
and letter case, and it runs in int8. `manifest.json` holds its recipe.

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
    hidden = encode(graph, network.shape, features, lengths)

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
    sentences = [forms[:MAX_WINDOW_TOKENS] for forms in sentences]
    lengths = np.array([len(forms) for forms in sentences], np.int32)
    inputs = {"features": extract(sentences), "lengths": lengths}
    tags, arcs = open_session(folder / GRAPH_FILE).run(["tag_logits", "arc_logits"], inputs)
    errors, sizes = np.zeros((2, 2))
    for row, count in enumerate(lengths):
        expected = network(torch.from_numpy(extract([sentences[row]])))
        pairs = (tags[row, :count], expected.tags), (arcs[row, :, :count, :count], expected.arcs)
        for output, (found, wanted) in enumerate((a, b[0].numpy()) for a, b in pairs):
            errors[output] += np.abs(found - wanted).sum()
            sizes[output] += np.abs(wanted[wanted > IMPOSSIBLE / 2]).sum()
    if not (errors <= _TOLERANCE * sizes).all():
        raise ModelError(f"The parser's graph differs from torch by {max(errors / sizes):.1%}.")


def model_card(shape: Shape, sources: list[str], scores: dict[str, float]) -> str:
    return _CARD.format(
        shape=shape,
        scores="\n".join(f"| `{name}` | {score:.1f} |" for name, score in scores.items()),
        sources="\n".join(f"- `{source}`" for source in sources),
    )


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
    places = np.arange(MAX_WINDOW_TOKENS)
    distances = (places - places[:, None]).clip(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
    biases = graph.op("Transpose", graph.weight("arcs.distances"), perm=[1, 0])
    biases = graph.op(
        "Gather", biases, graph.cast(graph.constant(distances, np.int8), np.int64), axis=1
    )
    corner = graph.constant([0, 0]), graph.op("Shape", arcs, start=2), graph.constant([1, 2])
    arcs = graph.op("Add", arcs, graph.op("Slice", biases, *corner))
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
