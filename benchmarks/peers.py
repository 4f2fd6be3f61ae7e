"""The alternatives to metaphorist, with untrained heads: only their time is of interest.

A peer's `prepare(sentences)` does the work that is not counted, and returns the work that is.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import transformers

from metaphorist.mrbert.model import sort_rows
from metaphorist.mrbert.tensors import collate
from metaphorist.runtime.ragged import Ragged
from metaphorist.tokens import Batch, Parse
from metaphorist_training.mrbert.encoder import EncoderShape
from metaphorist_training.mrbert.graph import MrBertGraph
from metaphorist_training.mrbert.network import NetworkOptions
from metaphorist_training.mrbert.pretrained import from_pretrained
from metaphorist_training.mrbert.quantisation import int8_weights
from metaphorist_training.mrbert.weights import save_network
from metaphorist_training.onnx_graph import Arrays, Graph

BERT, ROBERTA = "google-bert/bert-base-uncased", "FacebookAI/roberta-base"
BUDGETS = (128, 256, 512, 1024)  # of pieces in a batch


@dataclass(frozen=True)
class Text:
    raw: list[str]
    forms: list[list[str]]
    parses: list[Parse]

    @property
    def words(self) -> int:
        return sum(tag != "PUNCT" for parse in self.parses for tag in parse.pos)

    @property
    def batch(self) -> Batch:
        return Batch.of(self.forms, self.parses)

    def __getitem__(self, part: slice) -> "Text":
        return Text(self.raw[part], self.forms[part], self.parses[part])


Peer = Callable[[Text], Callable[[], object]]


def papers_design() -> Peer:
    """A: bert-base in PyTorch, a marked sequence per verb, sorted and batched."""
    network = from_pretrained(NetworkOptions(encoder=BERT, layout="inline")).eval()
    return lambda text: partial(network.logits, text.batch)


def pipeline() -> Peer:
    """B: the transformers token-classification pipeline on roberta-base, batched."""
    tagger = transformers.pipeline("token-classification", ROBERTA, device="cpu", batch_size=8)
    return lambda text: partial(tagger, sorted(text.raw, key=len))


def tuned_taggers(folder: Path, sample: Text, *, cores: int) -> Iterator[tuple[str, str, Peer]]:
    """C: roberta-base in int8, as `(graph, setting, peer)` for every setting worth trying.

    The `dynamic` graph is the usual one. `static` is written by our exporter,
    so it has every trick of our graph: fixed ranges, no padding outside attention, and attention
    by plain products, which on a CPU are quicker than the fused node.
    """
    network = from_pretrained(NetworkOptions(encoder=ROBERTA, layout="none")).eval()
    dynamic, static = folder / "dynamic.onnx", folder / "static.onnx"
    if not static.exists():
        weights = int8_weights(network, sample.batch)
        save_network(network, weights, folder)
        _dynamic_graph(weights, network.encoder.shape).save(dynamic)
        MrBertGraph(network, weights, "int8").save(static)
    builder = network.builder

    def prepare(session: Any, budget: int, streams: int, text: Text) -> Callable[[], object]:
        names = [item.name for item in session.get_inputs()]
        feeds = []
        for rows in sort_rows(builder.rows(text.batch), budget=budget)[1]:
            arrays = collate(rows)._asdict() | _padded(rows.pieces)
            feeds.append({name: arrays[name] for name in names})
        run = partial(session.run, None)
        if streams == 1:
            return lambda: list(map(run, feeds))
        return lambda: list(ThreadPoolExecutor(streams).map(run, feeds))

    graphs = [("dynamic", dynamic), ("static", static)]
    for (name, path), threads in product(graphs, sorted({1, cores})):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls
        options.optimized_model_filepath = str(folder / "optimised.onnx")
        options.log_severity_level = 3
        # Add and LayerNormalization are faster apart, for the peer as for us.
        session = onnxruntime.InferenceSession(
            path, options, disabled_optimizers=["SkipLayerNormFusion"]
        )
        _assert_optimised(folder / "optimised.onnx", network.encoder.shape.layers)
        for budget in BUDGETS:
            setting = f"{cores // threads} streams of {threads} threads, {budget} pieces"
            yield name, setting, partial(prepare, session, budget, cores // threads)


def _padded(pieces: Ragged) -> dict[str, np.ndarray]:
    places = np.arange(pieces.lengths.max())
    ids = np.ones((len(pieces.lengths), len(places)), np.int64)
    ids[places < pieces.lengths[:, None]] = pieces.values
    return {"ids": ids, "places": places, "lengths": pieces.lengths.astype(np.int32)}


def _dynamic_graph(weights: Arrays, shape: EncoderShape) -> Graph:
    """The nodes that ONNX Runtime's optimiser and `quantize_dynamic` aim for.

    They are written out because the optimiser no longer finds attention in a transformers export.
    """
    graph = Graph(weights)
    op, weight = graph.op, graph.weight

    def matrix(name: str) -> tuple[str, str]:
        return op("Transpose", weight(f"{name}.weight")), weight(f"{name}.weight_scale")

    def linear(name: str, value: str) -> str:
        return op("ms.DynamicQuantizeMatMul", value, *matrix(name), "", weight(f"{name}.bias"))

    def norm(name: str, first: str, second: str) -> str:
        affine = weight(f"{name}.weight"), weight(f"{name}.bias")
        return op("LayerNormalization", op("Add", first, second), *affine)

    ids = graph.input("ids", np.int64, ["rows", "width"])
    lengths = graph.input("lengths", np.int32, ["rows"])
    places = graph.input("places", np.int64, ["width"])
    embedded = op("Gather", weight("encoder.pieces.weight"), ids)
    embedded = op("DequantizeLinear", embedded, graph.constant(0.01, np.float32))
    states = norm(
        "encoder.norm", embedded, op("Gather", weight("encoder.positions.weight"), places)
    )
    for number in range(shape.layers):
        name = f"encoder.layers.{number}"
        value, scale, zero = graph.ops("DynamicQuantizeLinear", 3, states)
        packed, scales = matrix(f"{name}.query_key_value")
        inputs = value, packed, weight(f"{name}.query_key_value.bias"), scale, scales, lengths, zero
        mixed = op("ms.QAttention", *inputs, num_heads=shape.heads)
        states = norm(f"{name}.attention_norm", states, linear(f"{name}.attention_output", mixed))
        inner = op("ms.Gelu", linear(f"{name}.up", states))
        states = norm(f"{name}.output_norm", states, linear(f"{name}.down", inner))
    graph.output("logits", op("MatMul", states, op("Transpose", weight("token_head.weight"))))
    return graph


def _assert_optimised(optimised: Path, layers: int) -> None:
    """Every product with weights is in int8, and attention is fused or as in our own graph."""
    nodes = Counter(n.op_type for n in onnx.load(optimised, load_external_data=False).graph.node)
    int8 = nodes["QAttention"] + nodes["DynamicQuantizeMatMul"] + nodes["MatMulIntegerToFloat"]
    assert int8 == 4 * layers, f"not optimised: {nodes}"
    assert nodes["QAttention"] + nodes["FusedMatMul"] == layers, f"not optimised: {nodes}"
