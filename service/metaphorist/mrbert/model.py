"""MrBERT in ONNX Runtime: a token head scores every token, and a relation head the verbs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.markers import MarkerBuilder, MarkerSettings
from metaphorist.mrbert.pieces import TOKENIZER_FILE
from metaphorist.mrbert.rows import Rows
from metaphorist.mrbert.tensors import Tensors, collate
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Outputs, Usage, sigmoid
from metaphorist.runtime.sessions import Device, open_session
from metaphorist.tokens import TAG_IDS, Batch, Floats

GRAPH_FILES: dict[Device, str] = {"cpu": "model.onnx", "cuda": "model-float16.onnx"}
# On a CPU, larger batches multiply no faster and pad attention more.
MAX_BATCH_PIECES: dict[Device, int] = {"cpu": 384, "cuda": 16384}

Forward = Callable[[Tensors], Sequence[Floats]]  # gives token outputs, then relation logits


class Calibration(BaseModel):
    """For each logit, its scale and its shift.

    A verb's logit is its scaled and shifted `relation`, plus `token_on_verbs` times the token's.
    """

    model_config = ConfigDict(frozen=True)

    token: tuple[float, float] = (1, 0)
    relation: tuple[float, float] = (1, 0)
    token_on_verbs: float = 0
    others: dict[str, tuple[float, float]] = {}  # by the output's name


class MrBertSettings(BaseModel):
    """`outputs` names the token head's columns, of which the first is `metaphor`."""

    model_config = ConfigDict(frozen=True)

    markers: MarkerSettings
    outputs: list[str]
    calibration: Calibration = Calibration()


class Logits(NamedTuple):
    columns: Floats  # (tokens, the token head's columns)
    relation: Floats  # (tokens,), NaN where no verb was marked

    @property
    def token(self) -> Floats:
        return self.columns[:, 0]

    def probabilities(self, calibration: Calibration) -> Floats:
        return sigmoid(self.calibrated(calibration))

    def calibrated(self, calibration: Calibration) -> Floats:
        token = self.token * calibration.token[0] + calibration.token[1]
        verb = self.relation * calibration.relation[0] + calibration.relation[1]
        verb += self.token * calibration.token_on_verbs
        return np.where(np.isnan(verb), token, verb)


class MrBert:
    def __init__(self, folder: Path, manifest: Manifest, device: Device) -> None:
        self.manifest = manifest
        self.device = device
        self._settings = MrBertSettings.model_validate(manifest.settings)
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._builder = MarkerBuilder(tokenizer, self._settings.markers)
        self._session = open_session(folder / GRAPH_FILES[device], device=device)
        self._inputs = [(i.name, Tensors._fields.index(i.name)) for i in self._session.get_inputs()]

    def score(self, batch: Batch, usage: Usage) -> Outputs:
        logits, calibration = self.logits(batch, usage), self._settings.calibration
        outputs = {"metaphor": logits.probabilities(calibration)}
        for column, name in enumerate(self._settings.outputs[1:], 1):
            scale, shift = calibration.others.get(name, (1, 0))
            outputs[name] = sigmoid(logits.columns[:, column] * scale + shift)
        return outputs

    def logits(self, batch: Batch, usage: Usage) -> Logits:
        """Those of punctuation mean nothing: it is pointed at its row's first state, for speed."""
        rows = self._builder.rows(batch)
        tokens = rows.tokens.values
        tokens[:, 1] *= batch.tags[tokens[:, 0]] != TAG_IDS["PUNCT"]
        return run_rows(self._forward, rows, budget=MAX_BATCH_PIECES[self.device], usage=usage)

    def _forward(self, tensors: Tensors) -> list[Floats]:
        return list(self._session.run(None, {name: tensors[i] for name, i in self._inputs}))


def run_rows(forward: Forward, rows: Rows, *, budget: int, usage: Usage) -> Logits:
    """Run a batch's rows, of which there is at least one, and put each output at its token."""
    rows, parts = sort_rows(rows, budget=budget)
    token_outputs, relation_logits = [], []
    for part in parts:
        tensors = collate(part)
        own_tokens, own_verbs = forward(tensors)
        token_outputs.append(own_tokens)
        relation_logits.append(own_verbs[:-1])
        used = len(tensors.marked_cells)
        usage.batches.append((used, tensors.marked_grid.size - used))
    tokens, _, is_repeat = rows.tokens.values.T
    (answers,) = (is_repeat == 0).nonzero()
    places = np.empty_like(answers)
    places[tokens[answers]] = answers
    relation = np.full(len(places), np.nan, np.float32)
    relation[rows.verbs.values[:, 0]] = np.concatenate(relation_logits)
    return Logits(np.concatenate(token_outputs)[places], relation)


def sort_rows(rows: Rows, *, budget: int) -> tuple[Rows, Iterator[Rows]]:
    """The rows in the order in which to run them, and cut into the parts that run at once."""
    plan = plan_batches(rows.sizes.tolist(), budget=budget)
    if len(plan) == 1:
        return rows, iter([rows])
    ordered = rows.take(np.fromiter(chain.from_iterable(plan), np.int64))
    edges = accumulate(map(len, plan), initial=0)
    return ordered, (ordered.cut(start, end) for start, end in pairwise(edges))
