"""Writing ONNX graphs by hand, over weights that live in one safetensors file.

The graphs of a model folder point into that file, and torch can load it, so the weights are
stored once and a change of graph leaves them as they are.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import save_file

from metaphorist.runtime.weights import WEIGHTS_FILE, places

LINEAR_LEVELS = 63  # 7-bit weights: 8-bit ones saturate on AVX2 without VNNI

_OPSETS = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
_IR_VERSION = 9

Arrays = dict[str, NDArray[Any]]


def save_weights(weights: Arrays, folder: Path) -> None:
    path = folder / WEIGHTS_FILE
    save_file({name: np.ascontiguousarray(array) for name, array in weights.items()}, path)
    path.chmod(0o644)  # safetensors makes it readable by its owner alone


def onnx_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """Values are named by strings. ONNX Runtime folds operations on weights when it loads."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self._used_weights: set[str] = set()
        self._constants: list[onnx.TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: DTypeLike, shape: list[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, onnx_type(dtype), shape))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike = np.float32) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, onnx_type(dtype), None))

    def weight(self, name: str) -> str:
        self._used_weights.add(name)
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.int64) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return its first output. `ms.` marks ONNX Runtime's own operators."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, output_count: int, *inputs: str, **attributes: Any) -> list[str]:
        domain = "com.microsoft" if kind.startswith("ms.") else ""
        kind = kind.removeprefix("ms.")
        name = f"{kind}_{len(self._nodes)}"
        outputs = [f"{name}_{number}" for number in range(output_count)]
        self._nodes.append(
            helper.make_node(kind, inputs, outputs, name, None, domain, **attributes)
        )
        return outputs

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.op("Cast", value, to=onnx_type(dtype))

    def save(self, path: Path) -> None:
        """Write the graph into a folder where `save_weights` has put the weights."""
        stored = places(path.parent)
        initializers = list(self._constants)
        for name in sorted(self._used_weights):
            offset, length, shape, _ = stored[name]
            tensor = onnx.TensorProto(
                name=name,
                data_type=onnx_type(self.weights[name].dtype),
                dims=shape,
                data_location=onnx.TensorProto.EXTERNAL,
            )
            for key, value in (("location", WEIGHTS_FILE), ("offset", offset), ("length", length)):
                tensor.external_data.add(key=key, value=str(value))
            initializers.append(tensor)
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, initializers)
        model = helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)
        path.write_bytes(model.SerializeToString())
