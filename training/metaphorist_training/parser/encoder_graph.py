"""The parser's embeddings, LSTMs and hidden layer as ONNX operators that multiply in int8.

ONNX Runtime's int8 LSTM scales its inputs and states by their range in the batch, which would let
a sentence's neighbours change its parse. So each of those tensors carries two *pins*: columns that
always hold the least and the greatest value that it can have, and whose weights are 0.
"""

import numpy as np
from numpy.typing import NDArray

from metaphorist.parsing.features import COLUMNS, FIRST_TRAIT, VECTOR
from metaphorist_training.onnx_graph import Graph
from metaphorist_training.parser.network import VECTOR_SCALE, Shape

_LEVELS = 63  # 7-bit weights, as MrBERT's: 8-bit ones saturate on AVX2
_INT8_PINS = [-128, 127]
_SIGNS = [-1, 1]
_SATURATED = 30  # a sigmoid or a tanh of this is 1
_ZERO = -1  # as an index: a row or column of zeros


def encode(graph: Graph, shape: Shape, features: str, lengths: str) -> str:
    """(sentences, tokens, hidden_width)"""
    width = shape.lstm_width
    states = _embed(graph, features)  # tokens first, here and below
    columns = np.r_[
        : shape.vector_width, _ZERO, _ZERO, shape.vector_width + np.r_[: shape.trait_width]
    ]
    # In each direction, two more units hold their cells at the ends of tanh's range.
    cell = graph.constant([[np.r_[[0] * width, _SIGNS] * _SATURATED]] * 2, np.float32)
    size = graph.op(
        "Concat", graph.constant([1]), graph.op("Shape", lengths), graph.constant([1]), axis=0
    )
    cells = graph.op("Expand", cell, size)
    for number in range(shape.layers):
        output = _lstm(graph, f"lstms.{number}", width, states, columns, lengths, cells)
        states = graph.op("Add", output, states) if number else output
        columns = np.r_[:width, _ZERO, _ZERO, width : 2 * width, _ZERO, _ZERO]
    weight, scales = _narrow(
        graph, _pick(graph, "hidden.weight", np.r_[: shape.hidden_width], columns)
    )
    hidden = graph.op(
        "ms.DynamicQuantizeMatMul", states, weight, scales, "", graph.weight("hidden.bias")
    )
    return graph.op("Relu", graph.op("Transpose", hidden, perm=[1, 0, 2]))


def _embed(graph: Graph, features: str) -> str:
    """A word's vector, the pins, and the sum of its traits' vectors."""
    columns = graph.op("Transpose", features, perm=[2, 1, 0])
    repeats = graph.constant([len(graph.weights["vectors"]), 1])
    pins = graph.op("Tile", graph.constant([_INT8_PINS], np.int8), repeats)
    table = graph.op("Concat", graph.weight("vectors"), pins, axis=1)
    vectors = graph.op("Gather", table, graph.op("Gather", columns, graph.constant(VECTOR)))
    vectors = graph.op(
        "Mul", graph.cast(vectors, np.float32), graph.constant(VECTOR_SCALE, np.float32)
    )
    rows = graph.op("Gather", columns, graph.constant(range(FIRST_TRAIT, COLUMNS)))
    traits = graph.op("Gather", graph.cast(graph.weight("traits.weight"), np.float32), rows)
    ones = graph.constant(np.ones((1, COLUMNS - FIRST_TRAIT)), np.float32)  # ReduceSum is slower
    sums = graph.op("MatMul", ones, graph.op("Flatten", traits, axis=1))
    traits = graph.op("Reshape", sums, graph.op("Shape", traits, start=1))
    limits = (graph.constant(pin * VECTOR_SCALE, np.float32) for pin in _INT8_PINS)
    return graph.op("Concat", vectors, graph.op("Clip", traits, *limits), axis=2)


def _lstm(
    graph: Graph,
    name: str,
    width: int,
    states: str,
    columns: NDArray[np.int64],
    lengths: str,
    cells: str,
) -> str:
    # torch orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
    gates = np.arange(4 * width).reshape(4, width)[[0, 3, 1, 2]]
    rows = np.pad(gates, [(0, 0), (0, len(_SIGNS))], constant_values=_ZERO).ravel()

    def stacked(part: str, *indices: NDArray[np.int64]) -> str:
        ways = (_pick(graph, f"{name}.{part}_l0{way}", *indices) for way in ("", "_reverse"))
        return graph.op(
            "Concat", *(graph.op("Unsqueeze", w, graph.constant([0])) for w in ways), axis=0
        )

    inputs, input_scales = _narrow(graph, stacked("weight_ih", rows, columns))
    recurrent, recurrent_scales = _narrow(
        graph, stacked("weight_hh", rows, np.r_[:width, _ZERO, _ZERO])
    )
    pinned = np.zeros((4, width + len(_SIGNS)))
    pinned[:, width:] = np.array([[1, 1]] * 3 + [_SIGNS]) * _SATURATED
    biases = graph.op("Add", stacked("bias_ih", rows), graph.constant(pinned.ravel(), np.float32))
    biases = graph.op("Concat", biases, stacked("bias_hh", rows), axis=1)
    zeros = graph.constant(np.zeros((2, len(rows))), np.int8)
    output = graph.op(
        "ms.DynamicQuantizeLSTM",
        *(states, inputs, recurrent, biases, lengths, "", cells, ""),
        *(input_scales, zeros, recurrent_scales, zeros),
        hidden_size=width + len(_SIGNS),
        direction="bidirectional",
    )
    output = graph.op("Transpose", output, perm=[0, 2, 1, 3])
    return graph.op("Reshape", output, graph.constant([0, 0, -1]))


def _pick(graph: Graph, name: str, *indices: NDArray[np.int64]) -> str:
    """A weight's entries at these indices, one list an axis."""
    picked = graph.op(
        "Pad", graph.weight(name), graph.constant([0] * len(indices) + [1] * len(indices))
    )
    for axis, own in enumerate(indices):
        picked = graph.op("Gather", picked, graph.constant(own), axis=axis)
    return picked


def _narrow(graph: Graph, weight: str) -> tuple[str, str]:
    """From (..., outputs, inputs) to int8 (..., inputs, outputs), and a scale for each output."""
    largest = graph.op("ReduceMax", graph.op("Abs", weight), graph.constant([-1]), keepdims=0)
    largest = graph.op("Max", largest, graph.constant(1e-6, np.float32))
    scales = graph.op("Div", largest, graph.constant(_LEVELS, np.float32))
    levels = graph.op("Div", weight, graph.op("Unsqueeze", scales, graph.constant([-1])))
    turned = graph.op("Einsum", graph.op("Round", levels), equation="...oi->...io")
    return graph.cast(turned, np.int8), scales
