"""A MrBERT network's weights in a folder: saved as float or int8, and loaded back into torch.

An int8 matrix `NAME.weight` has a scale per row, `NAME.weight_scale`. A quantised linear layer
also has the fixed `NAME.input_scale` and `NAME.input_zero` of its 8-bit input.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from metaphorist.errors import ModelError
from metaphorist.inference.manifest import Manifest
from metaphorist.inference.markers import MarkerBuilder
from metaphorist.inference.mrbert import MrBertSettings
from metaphorist.inference.pieces import TOKENIZER_FILE
from metaphorist.text.sentence import Parse
from metaphorist.training.export.graph import WEIGHTS_FILE, Arrays, save_weights
from metaphorist.training.networks.encoder import EncoderShape
from metaphorist.training.networks.mrbert import MrBertNetwork, NetworkOptions

_LINEAR_LEVELS = 63  # 7-bit weights: 8-bit ones saturate on AVX2 without VNNI
_EMBEDDING_LEVELS = 127


def float_weights(network: MrBertNetwork) -> Arrays:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def int8_weights(
    network: MrBertNetwork, sentences: Sequence[list[str]], parses: Sequence[Parse]
) -> Arrays:
    """Input ranges are fixed from the sentences, as ranges per batch would tie scores to it."""
    weights = float_weights(network)
    weights |= _quantise("encoder.pieces", weights, _EMBEDDING_LEVELS)
    for name, (low, high) in _input_ranges(network, sentences, parses).items():
        weights |= _quantise(name, weights, _LINEAR_LEVELS)
        scale = max(high - low, 1e-6) / 255
        weights[f"{name}.input_scale"] = np.array([scale], np.float32)
        weights[f"{name}.input_zero"] = np.array([round(-low / scale)], np.uint8)
    return weights


def save_network(network: MrBertNetwork, weights: Arrays, folder: Path) -> dict[str, Any]:
    """Write the weights and the vocabulary, and return the manifest's settings."""
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(weights, folder)
    network.builder.pieces.tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    served = MrBertSettings(markers=network.builder.settings, novelty=network.options.novelty)
    return served.model_dump() | {
        "network": network.options.model_dump(),
        "shape": network.encoder.shape.model_dump(),
    }


def load_network(folder: Path, *, dropout: float = 0.0) -> MrBertNetwork:
    manifest = Manifest.read(folder)
    if manifest.kind != "mrbert":
        raise ModelError(f"{folder} holds a {manifest.kind}, and this needs a mrbert.")
    markers = MrBertSettings.model_validate(manifest.settings).markers
    network = MrBertNetwork(
        NetworkOptions.model_validate(manifest.settings["network"]),
        EncoderShape.model_validate(manifest.settings["shape"]),
        MarkerBuilder(Tokenizer.from_file(str(folder / TOKENIZER_FILE)), markers),
        dropout=dropout,
    )
    stored = load_file(folder / WEIGHTS_FILE)
    weights = {}
    for name in network.state_dict():
        scale = stored.get(f"{name}_scale")
        value = stored[name] if scale is None else stored[name] * scale[:, None]
        weights[name] = torch.from_numpy(value)
    network.load_state_dict(weights)
    return network.eval()


def _quantise(name: str, weights: Arrays, levels: int) -> Arrays:
    matrix = weights[f"{name}.weight"]
    scale = np.maximum(np.abs(matrix).max(axis=1), 1e-9) / levels
    rounded = np.rint(matrix / scale[:, None]).astype(np.int8)
    return {f"{name}.weight": rounded, f"{name}.weight_scale": scale.astype(np.float32)}


def _input_ranges(
    network: MrBertNetwork, sentences: Sequence[list[str]], parses: Sequence[Parse]
) -> dict[str, tuple[float, float]]:
    names: dict[torch.nn.Module, str] = {
        module: name
        for name, module in network.encoder.named_modules(prefix="encoder")
        if isinstance(module, torch.nn.Linear)
    }
    ranges = dict.fromkeys(names.values(), (0.0, 0.0))

    def observe(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        low, high = ranges[names[module]]
        seen = inputs[0].aminmax()
        ranges[names[module]] = min(low, float(seen.min)), max(high, float(seen.max))

    hooks = [module.register_forward_pre_hook(observe) for module in names]
    network.logits(sentences, parses)
    for hook in hooks:
        hook.remove()
    return ranges
