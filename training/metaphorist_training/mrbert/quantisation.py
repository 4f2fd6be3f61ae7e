"""Static int8 for MrBERT's encoder.

An int8 matrix `NAME.weight` has a scale per row, `NAME.weight_scale`. A linear layer's input is
multiplied by `NAME.input_gain`, if there is one, and rounded to 8 bits with `NAME.input_scale` and
`NAME.input_zero`. These are fixed here, as ranges taken per batch would tie scores to the batch.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from metaphorist.tokens import Batch
from metaphorist_training.mrbert.network import MrBertNetwork
from metaphorist_training.onnx_graph import LINEAR_LEVELS, Arrays

_EMBEDDING_LEVELS = 127
_DAMPING = 0.01


@dataclass
class _Inputs:
    """What a layer has been given: each channel's extremes, and the sum of x·xᵀ."""

    low: Tensor
    high: Tensor
    moments: Tensor


@torch.no_grad()
def int8_weights(network: MrBertNetwork, batch: Batch) -> Arrays:
    """The sentences should be typical: ranges and rounding are fitted to them."""
    weights = dict(network.state_dict())
    pieces = weights["encoder.pieces.weight"]
    scales = _row_scales(pieces, _EMBEDDING_LEVELS)
    weights["encoder.pieces.weight"] = (pieces / scales[:, None]).round().to(torch.int8)
    weights["encoder.pieces.weight_scale"] = scales
    for name, inputs in _observe(network, batch).items():
        gain = torch.ones_like(inputs.low)
        if name.endswith(".up"):
            # A few of its channels are ten times the rest, and would take all 8 bits. The gain
            # moves half of that excess into the weights (SmoothQuant: Xiao et al. 2023).
            peaks = torch.maximum(-inputs.low, inputs.high)
            gain = weights[f"{name}.input_gain"] = (peaks.median() / peaks).clamp(max=1) ** 0.5
        low, high = (inputs.low * gain).min(), (inputs.high * gain).max()
        step = (high - low).clamp(min=1e-6)[None] / 255
        weights[f"{name}.input_scale"] = step
        weights[f"{name}.input_zero"] = (-low / step).round().to(torch.uint8)
        matrix = weights[f"{name}.weight"] / gain
        scales = weights[f"{name}.weight_scale"] = _row_scales(matrix, LINEAR_LEVELS)
        moments = inputs.moments * gain * gain[:, None]
        weights[f"{name}.weight"] = _round(matrix / scales[:, None], moments)
    return {name: value.numpy() for name, value in weights.items()}


def restore(stored: Arrays, name: str) -> Tensor:
    """A parameter as float, whether or not it was stored as int8."""
    value = stored[name]
    if f"{name}_scale" in stored:
        gain = stored.get(name.removesuffix("weight") + "input_gain", 1)
        value = value * stored[f"{name}_scale"][:, None] * gain
    return torch.from_numpy(value)


def _row_scales(matrix: Tensor, levels: int) -> Tensor:
    return matrix.abs().amax(1).clamp(min=1e-9) / levels


def _round(matrix: Tensor, moments: Tensor) -> Tensor:
    """Round column by column; later ones make up for each error (GPTQ: Frantar et al. 2023)."""
    damping = _DAMPING * moments.diagonal().median() + 1e-6
    inverse = torch.linalg.inv(moments.double() + damping * torch.eye(len(moments)))
    factor = torch.linalg.cholesky(inverse, upper=True).float()
    columns = matrix.T.clone(memory_format=torch.contiguous_format)
    for number, (column, shares) in enumerate(zip(columns, factor, strict=True)):
        rounded = column.round().clamp(-LINEAR_LEVELS, LINEAR_LEVELS)
        columns[number + 1 :].addr_(shares[number + 1 :], (rounded - column) / shares[number])
        column.copy_(rounded)
    return columns.T.to(torch.int8)


def _observe(network: MrBertNetwork, batch: Batch) -> dict[str, _Inputs]:
    seen = {}
    hooks = []
    for name, module in network.encoder.named_modules(prefix="encoder"):
        if isinstance(module, nn.Linear):
            size = module.in_features
            seen[name] = _Inputs(torch.zeros(size), torch.zeros(size), torch.zeros(size, size))

            def note(_: nn.Module, given: tuple[Tensor], inputs: _Inputs = seen[name]) -> None:
                inputs.low = torch.minimum(inputs.low, given[0].amin(0))
                inputs.high = torch.maximum(inputs.high, given[0].amax(0))
                inputs.moments.addmm_(given[0].T, given[0])

            hooks.append(module.register_forward_pre_hook(note))
    network.logits(batch)
    for hook in hooks:
        hook.remove()
    return seen
