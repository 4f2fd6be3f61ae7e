"""MrBERT's ONNX graphs. They compute what `network.py` does, less the states that no head reads.

States are two-dimensional, which also keeps ONNX Runtime from fusing Add and LayerNormalization
into SkipLayerNormalization: on a CPU the pair is about eight times faster than the fused node.
In the float16 graph no node reads a shape, so on CUDA none is left on the CPU.
"""

from typing import Literal, NamedTuple

import numpy as np

from metaphorist.mrbert.rows import SPANS_PER_VERB
from metaphorist_training.mrbert.encoder import MASKED
from metaphorist_training.mrbert.network import MrBertNetwork
from metaphorist_training.onnx_graph import Arrays, Graph

Arithmetic = Literal["int8", "float32", "float16"]


class _Layout(NamedTuple):
    """How attention reads the list of states."""

    grids: list[str]  # of queries, keys and values
    bias: str
    cells: str  # the way back from a grid


class MrBertGraph(Graph):
    """`arithmetic` is the encoder's. Either float type also works on int8 weights."""

    def __init__(self, network: MrBertNetwork, weights: Arrays, arithmetic: Arithmetic) -> None:
        super().__init__(weights)
        self._shape = network.encoder.shape
        self._is_int8 = arithmetic == "int8"
        self._float = np.float16 if arithmetic == "float16" else np.float32
        # On a CPU, plain products over gathered heads take a third less time than the fused
        # attention node, which transposes. On CUDA, that node is the quick one.
        self._is_fused = arithmetic == "float16"
        pieces = self.input("pieces", np.int64, ["pieces"])
        states = self.cast(self._encode(pieces), np.float32)
        self._places = self.input("read_places", np.int64, ["states"])
        tokens = self._read(states, self.input("tokens", np.int64, ["tokens"]))
        head = self.weight("token_head.weight"), self.weight("token_head.bias")
        self.output("token_outputs", self.op("Gemm", tokens, *head, transB=1))
        self.output("relation_logits", self._relate(self._components(pieces, states), network))

    def _encode(self, pieces: str) -> str:
        positions = self.input("positions", np.int64, ["pieces"])
        placed = self.op("Gather", self._parameter("encoder.positions.weight"), positions)
        states = self._norm("encoder.norm", self.cast(self._embed(pieces), self._float), placed)
        first_marked = self._shape.layers - self._shape.marker_layers
        layout = self._layout("") if first_marked else None
        for number in range(self._shape.layers):
            if number == first_marked or layout is None:
                states, layout = self._add_markers(states), self._layout("marked_")
            name = f"encoder.layers.{number}"
            projected = self._linear(f"{name}.query_key_value", states)
            if number == self._shape.layers - 1:
                read = self.input("read", np.int64, ["read"])
                states = self.op("Gather", states, read)
                layout = layout._replace(cells=self.op("Gather", layout.cells, read))
            mixed = self._attend(projected, layout)
            update = self._linear(f"{name}.attention_output", mixed)
            states = self._norm(f"{name}.attention_norm", states, update)
            update = self._linear(
                f"{name}.down", self._activate(self._linear(f"{name}.up", states))
            )
            states = self._norm(f"{name}.output_norm", states, update)
        return states

    def _read(self, states: str, indices: str) -> str:
        return self.op("Gather", states, self.op("Gather", self._places, indices))

    def _embed(self, pieces: str) -> str:
        vectors = self.op("Gather", self.weight("encoder.pieces.weight"), pieces)
        if "encoder.pieces.weight_scale" not in self.weights:
            return vectors
        scales = self.op("Gather", self._row_scales("encoder.pieces"), pieces)
        return self.op("Mul", self.cast(vectors, np.float32), scales)

    def _add_markers(self, states: str) -> str:
        kinds = self.input("marker_kinds", np.int64, ["markers"])
        anchors = self.op("Gather", states, self.input("marker_anchors", np.int64, ["markers"]))
        markers = self.op("Gather", self._parameter("encoder.markers.weight"), kinds)
        return self.op("Concat", states, self.op("Add", anchors, markers), axis=0)

    def _layout(self, prefix: str) -> _Layout:
        grid = self.input(f"{prefix}grid", np.int64, ["rows", f"{prefix}width"])
        groups = self.input(f"{prefix}groups", np.int64, ["rows", f"{prefix}width"])
        cells = self.input(f"{prefix}cells", np.int64, [f"{prefix}states"])
        keys = self.op("Unsqueeze", groups, self.constant([1, 2]))
        visible = self.op("Equal", keys, self.constant(0))
        if prefix or self._is_fused:  # otherwise every query sees the same keys
            queries = self.op("Unsqueeze", groups, self.constant([1, 3]))
            visible = self.op("Or", visible, self.op("Equal", keys, queries))
        hidden = self.cast(self.op("Not", visible), self._float)
        bias = self.op("Mul", hidden, self.constant(MASKED, self._float))
        if self._is_fused:
            first = self.op("Mul", grid, self.constant(3))
            return _Layout([self.op("Add", first, self.constant(n)) for n in range(3)], bias, cells)

        # Grids are (rows, heads, columns) and cells (states, heads), both of single heads' vectors.
        heads = self._shape.heads
        first = self.op("Unsqueeze", grid, self.constant([1]))
        first = self.op("Mul", first, self.constant(3 * heads))
        offsets = np.arange(3 * heads).reshape(3, heads, 1)
        columns = self.op("Shape", grid, start=1)
        cells = self.op("Unsqueeze", cells, self.constant([1]))
        row_starts = self.op("Sub", cells, self.op("Mod", cells, columns))
        cells = self.op("Add", cells, self.op("Mul", row_starts, self.constant(heads - 1)))
        cells = self.op("Add", cells, self.op("Mul", columns, self.constant(np.arange(heads))))
        return _Layout([self.op("Add", first, self.constant(own)) for own in offsets], bias, cells)

    def _attend(self, projected: str, layout: _Layout) -> str:
        width, heads = self._shape.width, self._shape.heads
        flat = self.constant([-1, width if self._is_fused else width // heads])
        vectors = self.op("Reshape", projected, flat)
        queries, keys, values = (self.op("Gather", vectors, grid) for grid in layout.grids)
        if self._is_fused:
            inputs = queries, keys, values, "", "", layout.bias
            mixed = self.op("ms.MultiHeadAttention", *inputs, num_heads=heads)
        else:
            scale = (width // heads) ** -0.5
            scores = self.op("ms.FusedMatMul", queries, keys, transB=1, alpha=scale)
            shares = self.op("Softmax", self.op("Add", scores, layout.bias))
            mixed = self.op("MatMul", shares, values)
        mixed = self.op("Gather", self.op("Reshape", mixed, flat), layout.cells)
        return self.op("Reshape", mixed, self.constant([-1, width]))

    def _activate(self, value: str) -> str:
        if self._shape.activation == "gelu":
            return self.op("ms.Gelu", value)
        # The next layer's input range starts at 0, so quantising it is a ReLU already.
        return value if self._is_int8 else self.op("Relu", value)

    def _linear(self, name: str, value: str) -> str:
        matrix = self.weight(f"{name}.weight")
        bias = self._parameter(f"{name}.bias")
        if f"{name}.input_gain" in self.weights:
            value = self.op("Mul", value, self._parameter(f"{name}.input_gain"))
        if self._is_int8:
            scale, zero = (
                self.op("Squeeze", self.weight(f"{name}.input_{part}"))
                for part in ("scale", "zero")
            )
            value = self.op("QuantizeLinear", value, scale, zero)
            matrix, scales = self.op("Transpose", matrix), self.weight(f"{name}.weight_scale")
            return self.op("ms.MatMulIntegerToFloat", value, matrix, scale, scales, zero, "", bias)
        if f"{name}.weight_scale" in self.weights:
            matrix = self.op("Mul", self.cast(matrix, np.float32), self._row_scales(name))
        return self.op("Gemm", value, self._narrow(matrix), bias, transB=1)

    def _norm(self, name: str, first: str, second: str) -> str:
        affine = self._parameter(f"{name}.weight"), self._parameter(f"{name}.bias")
        total = self.op("Add", first, second)
        return self.op("LayerNormalization", total, *affine, epsilon=self._shape.epsilon)

    def _components(self, pieces: str, states: str) -> str:
        """(verbs, spans, width): the mean of each span's states, or of its pieces' embeddings."""
        dimensions: list[int | str] = ["verbs", SPANS_PER_VERB, "members"]
        spans = self.input("spans", np.int64, dimensions)
        in_context, own = self.ops(
            "Split", 2, spans, self.constant([SPANS_PER_VERB - 1, 1]), axis=1
        )
        basic = self._embed(self.op("Gather", pieces, own))
        members = self.op("Concat", self._read(states, in_context), basic, axis=1)
        weights = self.input("span_weights", np.float32, dimensions)
        means = self.op("MatMul", self.op("Unsqueeze", weights, self.constant([2])), members)
        return self.op("Squeeze", means, self.constant([2]))

    def _relate(self, components: str, network: MrBertNetwork) -> str:
        head = network.relation_head
        verb = self.op("Gather", components, self.constant([0]), axis=1)
        contexts = self.op("Gather", components, self.constant(head.spans), axis=1)
        if head.integration == "concatenation":
            contexts = self.op("Reshape", contexts, self.constant([0, 1, -1]))
        elif head.integration == "average":
            contexts = self.op("ReduceMean", contexts, self.constant([1]))
        logits = self.weight("relation_head.bias")  # becomes (verbs, contexts, 1)
        if head.matrix is not None:
            matrix = self.op("Transpose", self.weight("relation_head.matrix.weight"))
            matrix = self.op("Mul", matrix, self.constant(head.scale, np.float32))
            products = self.op("Mul", self.op("MatMul", verb, matrix), contexts)
            logits = self.op("Add", logits, self.op("ReduceSum", products, self.constant([2])))
        if head.vector is not None:
            vector = self.op("Transpose", self.weight("relation_head.vector.weight"))
            sizes = self.constant([self._shape.width, head.vector.in_features - self._shape.width])
            for value, part in zip(
                (verb, contexts), self.ops("Split", 2, vector, sizes), strict=True
            ):
                logits = self.op("Add", logits, self.op("MatMul", value, part))
        return self.op("ReduceMax", logits, self.constant([1, 2]), keepdims=0)

    def _row_scales(self, name: str) -> str:
        return self.op("Unsqueeze", self.weight(f"{name}.weight_scale"), self.constant([1]))

    def _parameter(self, name: str) -> str:
        return self._narrow(self.weight(name))

    def _narrow(self, value: str) -> str:
        return value if self._float is np.float32 else self.cast(value, self._float)
