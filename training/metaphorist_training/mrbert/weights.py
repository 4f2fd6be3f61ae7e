"""A MrBERT network in a folder: saved, and loaded back into torch from float or int8."""

from pathlib import Path
from typing import Any

from safetensors.numpy import load_file
from tokenizers import Tokenizer

from metaphorist.errors import ModelError
from metaphorist.mrbert.markers import MarkerBuilder
from metaphorist.mrbert.model import MrBertSettings
from metaphorist.mrbert.pieces import TOKENIZER_FILE
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.weights import WEIGHTS_FILE
from metaphorist_training.mrbert.encoder import EncoderShape
from metaphorist_training.mrbert.network import MrBertNetwork, NetworkOptions
from metaphorist_training.mrbert.quantisation import restore
from metaphorist_training.onnx_graph import Arrays, save_weights


def float_weights(network: MrBertNetwork) -> Arrays:
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def save_network(network: MrBertNetwork, weights: Arrays, folder: Path) -> dict[str, Any]:
    """Write the weights and the vocabulary, and return the manifest's settings."""
    folder.mkdir(parents=True, exist_ok=True)
    save_weights(weights, folder)
    network.builder.pieces.tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)
    served = MrBertSettings(markers=network.builder.settings, outputs=network.options.outputs)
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
    network.load_state_dict({name: restore(stored, name) for name in network.state_dict()})
    return network.eval()
