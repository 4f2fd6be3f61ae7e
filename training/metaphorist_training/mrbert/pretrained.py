"""A new MrBERT on a pretrained BERT or RoBERTa encoder, from the hub or a folder."""

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from metaphorist.errors import ModelError
from metaphorist.mrbert.markers import MARKER_COUNT, MAX_ROW_SIZE, MarkerBuilder, MarkerSettings
from metaphorist_training.mrbert.encoder import EncoderShape
from metaphorist_training.mrbert.network import MrBertNetwork, NetworkOptions

_FAMILIES = ("bert", "roberta", "xlm-roberta")
_LAYER_PARTS = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


def from_pretrained(options: NetworkOptions, *, dropout: float = 0.0) -> MrBertNetwork:
    try:
        model = AutoModel.from_pretrained(options.encoder, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(options.encoder)
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the encoder {options.encoder}: {error}") from error
    config = model.config
    if config.model_type not in _FAMILIES:
        raise ModelError(f"{options.encoder} is a {config.model_type}; use a BERT or a RoBERTa.")
    layers = options.layers or config.num_hidden_layers
    marker_layers = (options.marker_layers or layers) if options.layout == "packed" else 0
    if not marker_layers <= layers <= config.num_hidden_layers:
        raise ModelError(
            f"The recipe asks for {layers} layers with markers in {marker_layers}, "
            f"and {options.encoder} has {config.num_hidden_layers}."
        )
    shape = EncoderShape(
        vocabulary=config.vocab_size + (MARKER_COUNT if options.layout == "inline" else 0),
        width=config.hidden_size,
        layers=layers,
        heads=config.num_attention_heads,
        feed_forward=config.intermediate_size,
        activation=options.activation or config.hidden_act,
        epsilon=config.layer_norm_eps,
        marker_layers=marker_layers,
    )
    settings = MarkerSettings(
        layout=options.layout,
        component=options.component,
        start_id=tokenizer.cls_token_id,
        end_id=tokenizer.sep_token_id,
        unknown_id=tokenizer.unk_token_id,
        first_marker_id=config.vocab_size,
    )
    builder = MarkerBuilder(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), settings)
    network = MrBertNetwork(options, shape, builder, dropout=dropout)
    first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
    weights = _rename(model.state_dict(), shape, first_position=first_position)
    network.encoder.load_state_dict(weights | {"markers.weight": network.encoder.markers.weight})
    return network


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
