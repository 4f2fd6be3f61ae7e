"""Static int8 for the embedded parser.

A matrix `NAME.weight` is (inputs, outputs), with a scale for each output. States, and each block's
change to them, are uint8 with a fixed scale.
"""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from metaphorist.parsing.features import COLUMNS, FIRST_TRAIT
from metaphorist_training.onnx_graph import LINEAR_LEVELS, Arrays
from metaphorist_training.parser.labels import Batch
from metaphorist_training.parser.network import IMPOSSIBLE, OFFSETS, Normed, ParserNetwork

SIGNED_ZERO = 128

_KEPT_SHARE = 0.99999  # of the values that a range holds: the rest are clipped


@torch.no_grad()
def int8_weights(network: ParserNetwork, batch: Batch) -> Arrays:
    """The sentences should be typical: ranges are fitted to them."""
    weights = {"arcs.distances": network.arcs.distances + IMPOSSIBLE * torch.tensor(OFFSETS == 0)}
    steps = {}
    for name in ("vectors", "traits"):
        table = network.get_parameter(f"{name}.weight")
        steps[name] = table.abs().amax(0).clamp(min=1e-6) / (SIGNED_ZERO - 1)
        weights[name] = ((table / steps[name]).round() + SIGNED_ZERO).to(torch.uint8)

    def add(name: str, layer: nn.Linear, given: Tensor, *, is_float: bool = False) -> None:
        scales = layer.weight.abs().amax(1).clamp(min=1e-6) / LINEAR_LEVELS
        weights[f"{name}.weight"] = (layer.weight.T / scales).round().to(torch.int8)
        weights[f"{name}.weight_scale"] = scales
        weights[f"{name}.bias"] = (
            layer.bias if is_float else (layer.bias / scales / given).round().int()
        )

    first, *changes = _outputs(network, batch)
    layer = _folded(network.first)
    layer.weight *= torch.cat((steps["vectors"], steps["traits"].tile(COLUMNS - FIRST_TRAIT)))
    add("first", layer, torch.ones(1))
    states = first.relu()
    scale = weights["states.0.scale"] = _reach(states) / 255
    for number, (block, change) in enumerate(zip(network.blocks, changes, strict=True)):
        add(f"blocks.{number}", _folded(cast(Normed, block)), scale)
        weights[f"changes.{number}.scale"] = _reach(change.maximum(-states)) / (SIGNED_ZERO - 1)
        states = (states + change).relu()
        scale = weights[f"states.{number + 1}.scale"] = _reach(states) / 255
    for name in ("tags", "inflections", "arcs.keys", "arcs.queries"):
        add(name, cast(nn.Linear, network.get_submodule(name)), scale, is_float=True)
    return {name: value.detach().numpy() for name, value in weights.items()}


def _folded(layer: Normed) -> nn.Linear:
    return fuse_linear_bn_eval(cast(nn.Linear, layer[0]), cast(nn.BatchNorm1d, layer[1]))


def _reach(values: Tensor) -> Tensor:
    sizes = values.abs().flatten()
    return sizes.kthvalue(round(_KEPT_SHARE * len(sizes))).values.clamp(min=1e-6)[None]


def _outputs(network: ParserNetwork, batch: Batch) -> list[Tensor]:
    """The first layer's, and each block's."""
    seen: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: seen.append(output))
        for layer in (network.first, *network.blocks)
    ]
    network(batch)
    for hook in hooks:
        hook.remove()
    return seen
