"""A new MrBERT on a pretrained encoder: a BERT or a RoBERTa, or that of a trained MrBERT."""

from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from metaphorist.errors import ModelError
from metaphorist.mrbert.markers import MARKER_COUNT, MAX_ROW_SIZE, MarkerBuilder, MarkerSettings
from metaphorist.runtime.manifest import MANIFEST_FILE
from metaphorist_training.mrbert.encoder import EncoderShape
from metaphorist_training.mrbert.network import MrBertNetwork, NetworkOptions
from metaphorist_training.mrbert.weights import load_network

_MARKER_OPTIONS = {"layout", "component", "closing_markers"}
_FAMILIES = ("bert", "roberta", "xlm-roberta")
_LAYER_PARTS = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


def load_pretrained(source: str) -> tuple[Any, Any]:
    """A Hugging Face encoder and its tokenizer."""
    from transformers import AutoModel, AutoTokenizer  # slow, and not every recipe needs it

    try:
        model = AutoModel.from_pretrained(source, dtype=torch.float32)
        return model, AutoTokenizer.from_pretrained(source)
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the encoder {source}: {error}") from error


def marker_builder(tokenizer: Any, options: NetworkOptions, vocabulary: int) -> MarkerBuilder:
    ids = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
    if None in ids:
        raise ModelError(f"{options.encoder} lacks a start, end or unknown piece. Use an encoder.")
    settings = MarkerSettings(
        **options.model_dump(include=_MARKER_OPTIONS),
        start_id=ids[0],
        end_id=ids[1],
        unknown_id=ids[2],
        first_marker_id=vocabulary,
        tight_punctuation=True,
    )
    return MarkerBuilder(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), settings)


def from_pretrained(options: NetworkOptions, *, dropout: float = 0.0) -> MrBertNetwork:
    if (Path(options.encoder) / MANIFEST_FILE).exists():
        return _from_trained(options, dropout=dropout)
    model, tokenizer = load_pretrained(options.encoder)
    config = model.config
    if config.model_type not in _FAMILIES:
        raise ModelError(f"{options.encoder} is a {config.model_type}; use a BERT or a RoBERTa.")
    layers, heads = options.layers or config.num_hidden_layers, options.heads
    if layers > config.num_hidden_layers or (heads and config.hidden_size % heads):
        raise ModelError(
            f"{options.encoder} has {config.num_hidden_layers} layers of width "
            f"{config.hidden_size}. Ask for no more layers, and for heads that divide the width."
        )
    shape = EncoderShape(
        vocabulary=config.vocab_size + (MARKER_COUNT if options.layout == "inline" else 0),
        width=config.hidden_size,
        layers=layers,
        heads=heads or config.num_attention_heads,
        feed_forward=config.intermediate_size,
        activation=options.activation or config.hidden_act,
        epsilon=config.layer_norm_eps,
        marker_layers=_marker_layers(options, layers),
    )
    builder = marker_builder(tokenizer, options, config.vocab_size)
    network = MrBertNetwork(options, shape, builder, dropout=dropout)
    first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
    weights = _rename(model.state_dict(), shape, first_position=first_position)
    network.encoder.load_state_dict(weights | {"markers.weight": network.encoder.markers.weight})
    return network


def _from_trained(options: NetworkOptions, *, dropout: float) -> MrBertNetwork:
    """Its encoder and token head, with markers and a relation head that begin by agreeing."""
    trained = load_network(Path(options.encoder))
    shape = trained.encoder.shape
    if options.layers or options.heads or options.activation or options.layout == "inline":
        raise ModelError(
            f"{options.encoder} is trained already, so its layers, heads and activation stay, "
            "and it has no pieces for inline markers."
        )
    if len(options.outputs) > len(trained.options.outputs):
        raise ModelError(f"{options.encoder} has only {' and '.join(trained.options.outputs)}.")
    changes = options.model_dump(include=_MARKER_OPTIONS)
    settings = trained.builder.settings.model_copy(update=changes)
    network = MrBertNetwork(
        options,
        shape.model_copy(update={"marker_layers": _marker_layers(options, shape.layers)}),
        MarkerBuilder(trained.builder.pieces.tokenizer, settings),
        dropout=dropout,
    )
    markers = {"markers.weight": torch.zeros_like(network.encoder.markers.weight)}
    network.encoder.load_state_dict(trained.encoder.state_dict() | markers)
    columns = network.token_head.out_features
    head = {name: value[:columns] for name, value in trained.token_head.state_dict().items()}
    network.token_head.load_state_dict(head)
    network.relation_head.start_as(network.token_head)
    return network


def _marker_layers(options: NetworkOptions, layers: int) -> int:
    count = (options.marker_layers or layers) if options.layout == "packed" else 0
    if count > layers:
        raise ModelError(f"The recipe asks for markers in {count} layers of {layers}.")
    return count


def _rename(
    source: dict[str, torch.Tensor], shape: EncoderShape, *, first_position: int
) -> dict[str, torch.Tensor]:
    pieces = source["embeddings.word_embeddings.weight"]
    markers = 0.02 * torch.randn(shape.vocabulary - len(pieces), shape.width)
    positions = source["embeddings.position_embeddings.weight"][first_position:][:MAX_ROW_SIZE]
    weights = {
        "pieces.weight": torch.cat((pieces, markers)),
        # Every piece has token type 0, so that embedding is folded into the positions.
        "positions.weight": positions + source["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = source[f"embeddings.LayerNorm.{kind}"]
        for number in range(shape.layers):
            for ours, theirs in _LAYER_PARTS.items():
                parts = [source[f"encoder.layer.{number}.{part}.{kind}"] for part in theirs]
                weights[f"layers.{number}.{ours}.{kind}"] = torch.cat(parts)
    return weights
