"""MrBERT in ONNX Runtime: verbs are scored by the relation head, other tokens by the token head."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.markers import MarkerBuilder, MarkerSettings
from metaphorist.mrbert.pieces import TOKENIZER_FILE
from metaphorist.mrbert.tensors import Tensors, collate
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Usage
from metaphorist.runtime.sessions import Device, open_session
from metaphorist.tokens import Parse, Scores

GRAPH_FILES: dict[Device, str] = {"cpu": "model.onnx", "cuda": "model-float16.onnx"}
# On a CPU, larger batches multiply no faster and pad attention more.
MAX_BATCH_PIECES: dict[Device, int] = {"cpu": 256, "cuda": 16384}

Floats = NDArray[np.float32]
Forward = Callable[[Tensors], Sequence[Floats]]  # gives token outputs, then relation logits


class Calibration(BaseModel):
    """For each head, the scale and the shift of its logit."""

    model_config = ConfigDict(frozen=True)

    token: tuple[float, float] = (1, 0)
    relation: tuple[float, float] = (1, 0)


class MrBertSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    markers: MarkerSettings
    novelty: bool
    calibration: Calibration = Calibration()


class Logits(NamedTuple):
    """An item per token of all the sentences. `relation` is NaN where no verb was marked."""

    token: Floats
    relation: Floats
    novelty: Floats

    def probabilities(self, calibration: Calibration) -> Floats:
        token = self.token * calibration.token[0] + calibration.token[1]
        relation = self.relation * calibration.relation[0] + calibration.relation[1]
        return sigmoid(np.where(np.isnan(relation), token, relation))


class MrBert:
    def __init__(self, folder: Path, manifest: Manifest, device: Device) -> None:
        self.manifest = manifest
        self.device = device
        self._settings = MrBertSettings.model_validate(manifest.settings)
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._builder = MarkerBuilder(tokenizer, self._settings.markers)
        self._session = open_session(folder / GRAPH_FILES[device], device=device)
        self._inputs = [(i.name, Tensors._fields.index(i.name)) for i in self._session.get_inputs()]

    def score(
        self, sentences: Sequence[list[str]], parses: Sequence[Parse], usage: Usage
    ) -> list[Scores]:
        logits = self.logits(sentences, parses, usage)
        probabilities = logits.probabilities(self._settings.calibration).tolist()
        novelties = None
        if self._settings.novelty:
            novelties = sigmoid(logits.novelty).astype(float).round(4).tolist()
        scores = []
        end = 0
        for forms in sentences:
            start, end = end, end + len(forms)
            scores.append(Scores(probabilities[start:end], novelties and novelties[start:end]))
        return scores

    def logits(
        self, sentences: Sequence[list[str]], parses: Sequence[Parse], usage: Usage
    ) -> Logits:
        budget = MAX_BATCH_PIECES[self.device]
        return run_rows(self._forward, self._builder, sentences, parses, budget=budget, usage=usage)

    def _forward(self, tensors: Tensors) -> list[Floats]:
        return list(self._session.run(None, {name: tensors[i] for name, i in self._inputs}))


def run_rows(
    forward: Forward,
    builder: MarkerBuilder,
    sentences: Sequence[list[str]],
    parses: Sequence[Parse],
    *,
    budget: int,
    usage: Usage,
) -> Logits:
    """Mark the sentences, run their rows in batches, and put each output at its token."""
    rows = []
    places: list[tuple[Sequence[int], int]] = []  # where each row's tokens and verbs go
    offset = 0
    spare = sum(map(len, sentences))  # receives what an earlier row has answered for already
    for forms, parse in zip(sentences, parses, strict=True):
        answered = None
        for row in builder.rows(forms, parse):
            own = range(offset + row.tokens.start, offset + row.tokens.stop)
            rows.append(row)
            places.append(([spare] * len(own) if own == answered else own, offset))
            answered = own
        offset += len(forms)
    token_outputs = np.empty((spare + 1, 2), np.float32)
    relation = np.full(spare + 1, np.nan, np.float32)
    sizes = [row.size for row in rows]
    for batch in plan_batches(sizes, budget=budget):
        tokens: list[int] = []
        verbs: list[int] = []
        for index in batch:
            own_tokens, offset = places[index]
            tokens += own_tokens
            verbs += [offset + verb for verb in rows[index].verbs]
        tensors = collate([rows[index] for index in batch])
        token_outputs[tokens], relation[[*verbs, spare]] = forward(tensors)
        used = len(tensors.marked_cells)
        usage.batches.append((used, tensors.marked_grid.size - used))
    return Logits(token_outputs[:-1, 0], relation[:-1], token_outputs[:-1, 1])


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)  # tanh cannot overflow
