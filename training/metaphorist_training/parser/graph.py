"""The embedded parser's ONNX graph. It computes what `ParserNetwork.predict` does.

Up to the heads it is all integers, with fixed ranges, so a parse does not depend on its batch.
"""

import numpy as np

from metaphorist.parsing.features import COLUMNS, FIRST_TRAIT, IS_WORD, VECTOR
from metaphorist.parsing.lemmas import INFLECTIONS
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.tokens import NO_TOKEN
from metaphorist_training.onnx_graph import Arrays, Graph
from metaphorist_training.parser.network import IMPOSSIBLE, OFFSETS, VERB, ParserNetwork
from metaphorist_training.parser.quantisation import SIGNED_ZERO


class ParserGraph(Graph):
    """`weights` are those of `int8_weights`."""

    def __init__(self, network: ParserNetwork, weights: Arrays) -> None:
        super().__init__(weights)
        self._network = network
        op, constant = self.op, self.constant
        features = self.input("features", np.int32, ["tokens", COLUMNS])
        bounds = self.input("bounds", np.int64, [2, "tokens"])
        sizes = constant(np.diff([IS_WORD, VECTOR, FIRST_TRAIT, COLUMNS]))
        is_word, *rows = self.ops("Split", 3, features, sizes, axis=1)
        is_word = self.cast(op("Squeeze", is_word, constant([1])), np.bool_)
        states = self._encode(rows, bounds)

        logits = self._head("tags", states)
        tags = op("ArgMax", logits, axis=1, keepdims=0)
        tags = op("Where", is_word, tags, constant(len(WORD_TAGS)))
        inflections = op("ArgMax", self._head("inflections", states), axis=1, keepdims=0)
        classes = op("Add", op("Mul", tags, constant(len(INFLECTIONS))), inflections)
        self.output("classes", classes, np.int64)
        self.output("tag_logits", logits)

        verbs = op("Squeeze", op("NonZero", op("Equal", tags, constant(VERB))), constant([0]))
        column = op("Unsqueeze", verbs, constant([1]))
        starts, ends = self.ops("Split", 2, op("Gather", bounds, column, axis=1), num_outputs=2)
        places = op("Add", column, constant(OFFSETS[:, None]))  # (role, verbs, place)
        tokens = op("Min", op("Max", places, starts), op("Sub", ends, constant(1)))
        arcs = self._arcs(states, verbs, tokens)
        arcs = op("Where", op("Equal", tokens, places), arcs, constant(IMPOSSIBLE, np.float32))
        chosen, is_found = self._choose(arcs, tokens, is_word)
        found = op("Where", is_found, op("Sub", chosen, starts), constant(NO_TOKEN))
        self.output("verbs", verbs, np.int64)
        self.output("arguments", op("Squeeze", found, constant([2])), np.int64)  # (role, verbs)

    def _encode(self, rows: list[str], bounds: str) -> str:
        """(tokens, width), in uint8."""
        op, shape = self.op, self._network.shape
        tables = self.weight("vectors"), self.weight("traits")
        parts = (op("Flatten", op("Gather", *pair)) for pair in zip(tables, rows, strict=True))
        one = self.constant(1, np.float32), self.constant(SIGNED_ZERO, np.uint8)
        states = self._product("first", op("Concat", *parts, axis=1), one, self._range("states.0"))
        steps = sorted(set(shape.dilations))
        neighbours = self._neighbours(bounds, steps)
        outside = self.constant(np.zeros((1, shape.width)), np.uint8)
        for number, step in enumerate(shape.dilations):
            before, after = self._range(f"states.{number}"), self._range(f"states.{number + 1}")
            change = self._range(f"changes.{number}", SIGNED_ZERO)
            padded = op("Concat", outside, states, axis=0)
            seen = op("Flatten", op("Gather", padded, neighbours[steps.index(step)]), axis=2)
            update = self._product(f"blocks.{number}", seen, before, change)
            # A range that starts at 0 is a ReLU already.
            states = op("ms.QLinearAdd", states, *before, update, *change, *after)
        return states

    def _neighbours(self, bounds: str, steps: list[int]) -> list[str]:
        """For each step, (1, tokens, 3): tokens counted from 1, or 0 outside the sentence."""
        op, one = self.op, self.constant(1)
        starts, ends = self.ops("Split", 2, bounds, num_outputs=2)
        places = op("Range", one, op("Add", op("Size", starts), one), one)
        places = op("Add", places, self.constant(np.multiply.outer(steps, [[-1], [0], [1]])))
        is_inside = op("And", op("Greater", places, starts), op("LessOrEqual", places, ends))
        places = op("Transpose", op("Mul", places, self.cast(is_inside, np.int64)), perm=[0, 2, 1])
        return self.ops("Split", len(steps), places, num_outputs=len(steps))

    def _arcs(self, states: str, verbs: str, tokens: str) -> str:
        """(role, verbs, place), as `tokens` are."""
        op, constant, width = self.op, self.constant, self._network.shape.arc_width
        keys = op("Reshape", self._head("arcs.keys", states), constant([-1, width]))
        rows = op("Add", op("Add", tokens, tokens), constant([[[0]], [[1]]]))
        queries = self._head("arcs.queries", op("Gather", states, verbs))
        queries = op("Reshape", queries, constant([0, 2, width, 2]))
        products = op(
            "MatMul", op("Gather", keys, rows), op("Transpose", queries, perm=[1, 0, 2, 3])
        )
        products = op("Reshape", products, constant([0, 0, 2 * OFFSETS.shape[1]]))
        arcs = op("MatMul", products, constant(self._network.arcs.mixing, np.float32))
        return op("Add", arcs, op("Unsqueeze", self.weight("arcs.distances"), constant([1])))

    def _choose(self, arcs: str, tokens: str, is_word: str) -> tuple[str, str]:
        """(role, verbs, 1) each: the best token, and whether it beats none and all other claims."""
        op = self.op
        odds = op("ReduceMax", arcs, self.constant([2]))
        chosen = op("GatherElements", tokens, op("ArgMax", arcs, axis=2), axis=2)
        zeros = op("ConstantOfShape", op("Shape", is_word))
        flat = (op("Reshape", value, self.constant([-1])) for value in (chosen, odds))
        claims = op("ScatterElements", zeros, *flat, reduction="max")
        is_best = op("Equal", odds, op("Gather", claims, chosen))
        return chosen, op("And", is_best, op("Gather", is_word, chosen))

    def _range(self, name: str, zero: int = 0) -> tuple[str, str]:
        return self.op("Squeeze", self.weight(f"{name}.scale")), self.constant(zero, np.uint8)

    def _product(self, name: str, value: str, given: tuple[str, str], made: tuple[str, str]) -> str:
        matrix, scales = self.weight(f"{name}.weight"), self.weight(f"{name}.weight_scale")
        zeros = self.constant(np.zeros(self.weights[scales].shape), np.int8)
        return self.op(
            "ms.QGemm", value, *given, matrix, scales, zeros, self.weight(f"{name}.bias"), *made
        )

    def _head(self, name: str, states: str) -> str:
        scale, zero = self._range(f"states.{len(self._network.blocks)}")
        matrix, scales = self.weight(f"{name}.weight"), self.weight(f"{name}.weight_scale")
        bias = self.weight(f"{name}.bias")
        return self.op("ms.MatMulIntegerToFloat", states, matrix, scale, scales, zero, "", bias)
