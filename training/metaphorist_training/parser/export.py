"""A parser folder's graph, weights and card."""

from pathlib import Path

import numpy as np
import torch

from metaphorist.errors import ModelError
from metaphorist.parsing.embedded import GRAPH_FILE
from metaphorist.runtime.sessions import open_session
from metaphorist.tokens import NO_TOKEN
from metaphorist_training.onnx_graph import save_weights
from metaphorist_training.parser.graph import ParserGraph
from metaphorist_training.parser.labels import Batch
from metaphorist_training.parser.network import ParserNetwork, Shape
from metaphorist_training.parser.quantisation import int8_weights

_TOLERANCE = 0.1  # of the logits' size, and of the arguments: int8 changes about 0.02 of either
_CARD = """\
# Parser

A parser for metaphorist: load it with `--parser FOLDER`. From English tokens it gives Universal
Dependencies tags, lemmas, and each verb's subject and object, but no whole tree. It has {layers}
layers of convolutions, {shape.width} wide, over word vectors, affixes and letter case, and it runs
in int8. `manifest.json` holds its recipe.

## Scores

In percent, on the gold tokens of EWT dev, on which the epoch was chosen. For the test sets, run
`metaphorist evaluate --set parser`.

| Measure | EWT dev |
|---|---|
{scores}

## Data and licence

The labels are those of UD English EWT (Silveira et al. 2014), under CC BY-SA 4.0. Share these
weights under the same licence. Any other file below is plain text, which gave word counts for
the vectors.{taught}

{sources}
"""
_TAUGHT = """ The parser also learnt a sample of that text, model-labelled by a teacher:
`{teacher}`, fine-tuned on EWT."""


def export_graph(network: ParserNetwork, typical: Batch, folder: Path) -> None:
    weights = int8_weights(network, typical)
    save_weights(weights, folder)
    ParserGraph(network, weights).save(folder / GRAPH_FILE)


@torch.no_grad()
def check_graph(network: ParserNetwork, batch: Batch, folder: Path) -> None:
    """Compare the graph's tags and arguments with torch's."""
    bounds = batch.bounds.numpy()
    inputs = {"features": batch.features.int().numpy(), "bounds": bounds}
    session = open_session(folder / GRAPH_FILE)
    logits, verbs, arguments = session.run(["tag_logits", "verbs", "arguments"], inputs)
    wanted_logits = network.tags(network(batch)).numpy()
    wanted = torch.stack(network.predict(batch)[-2:]).numpy()[:, verbs]
    offsets = np.where(arguments == NO_TOKEN, 0, arguments + bounds[0, verbs] - verbs)
    error = max(
        np.abs(logits - wanted_logits).sum() / np.abs(wanted_logits).sum(),
        (offsets != wanted).sum() / max(1, wanted.size),
    )
    if not error <= _TOLERANCE:
        raise ModelError(f"The parser's graph differs from torch by {error:.1%}.")


def model_card(
    shape: Shape, teacher: str | None, sources: list[str], scores: dict[str, float]
) -> str:
    return _CARD.format(
        shape=shape,
        layers=len(shape.dilations),
        scores="\n".join(f"| `{name}` | {score:.1f} |" for name, score in scores.items()),
        taught=_TAUGHT.format(teacher=teacher) if teacher else "",
        sources="\n".join(f"- `{source}`" for source in sources),
    )
