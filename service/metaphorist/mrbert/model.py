"""MrBERT in ONNX Runtime: a token head scores every token, and a relation head the verbs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnxruntime import InferenceSession
from pydantic import BaseModel, ConfigDict
from tokenizers import Tokenizer

from metaphorist.mrbert.markers import MarkerBuilder, MarkerSettings
from metaphorist.mrbert.pieces import TOKENIZER_FILE
from metaphorist.mrbert.rows import Rows
from metaphorist.mrbert.tensors import Tensors, collate
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import UNSHARED, Outputs, Sharing, Usage, sigmoid
from metaphorist.runtime.sessions import Device, open_session
from metaphorist.runtime.weights import mapped
from metaphorist.tokens import TAG_IDS, Batch, Floats

GRAPH_FILES: dict[Device, str] = {"cpu": "model.onnx", "cuda": "model-float16.onnx"}
# On a CPU, larger batches multiply no faster and pad attention more.
MAX_BATCH_PIECES: dict[Device, int] = {"cpu": 384, "cuda": 16384}

_EMBEDDINGS = "encoder.pieces.weight"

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
        self._graph = folder / GRAPH_FILES[device]
        self._shared = {_EMBEDDINGS: mapped(folder, _EMBEDDINGS)}
        self._session = open_session(self._graph, device=device, shared=self._shared)
        others = (self._settings.calibration.others.get(n, (1, 0)) for n in self._settings.outputs)
        self._scales, self._shifts = np.array(list(others), np.float32).T.copy()
        self._inputs = [(i.name, Tensors._fields.index(i.name)) for i in self._session.get_inputs()]

    def score(self, batch: Batch, usage: Usage, *, sharing: Sharing = UNSHARED) -> Outputs:
        logits = self.logits(batch, usage, sharing=sharing)
        columns = logits.columns[:, : len(self._scales)] * self._scales + self._shifts
        columns[:, 0] = logits.calibrated(self._settings.calibration)
        return dict(zip(self._settings.outputs, sigmoid(columns).T, strict=True))

    def logits(self, batch: Batch, usage: Usage, *, sharing: Sharing = UNSHARED) -> Logits:
        """Those of punctuation mean nothing: it is pointed at its row's first state, for speed."""
        rows = self._builder.rows(batch)
        tokens = rows.tokens.values
        tokens[:, 1] *= batch.tags[tokens[:, 0]] != TAG_IDS["PUNCT"]
        forward = partial(self._forward, sharing)
        return run_rows(forward, rows, budget=MAX_BATCH_PIECES[self.device], usage=usage)

    @cached_property
    def _two_core_session(self) -> InferenceSession:
        """It shares each product between two cores, and holds a second copy of the matrices."""
        if self.device != "cpu":
            return self._session
        return open_session(self._graph, threads=2, shared=self._shared)

    def _forward(self, sharing: Sharing, tensors: Tensors) -> Sequence[Floats]:
        sharing.give_way()
        session = self._two_core_session if sharing.has_spare_core else self._session
        outputs: list[Floats] = session.run(None, {name: tensors[i] for name, i in self._inputs})
        return outputs


def run_rows(forward: Forward, rows: Rows, *, budget: int, usage: Usage) -> Logits:
    """Run a batch's rows, of which there is at least one, and put each output at its token."""
    rows, parts = sort_rows(rows, budget=budget)
    # All are laid out first: a run of the encoder would push that code out of the CPU's caches.
    batches = list(map(collate, parts))
    token_outputs, relation_logits = zip(*map(forward, batches), strict=True)
    usage.batches += [
        (len(b.marked_cells), b.marked_grid.size - len(b.marked_cells)) for b in batches
    ]
    tokens, _, is_repeat = rows.tokens.values.T
    (answers,) = (is_repeat == 0).nonzero()
    places = np.empty_like(answers)
    places[tokens[answers]] = answers
    relation = np.full(len(places), np.nan, np.float32)
    relation[rows.verbs.values[:, 0]] = np.concatenate([own[:-1] for own in relation_logits])
    return Logits(np.concatenate(token_outputs).take(places, 0), relation)


def sort_rows(rows: Rows, *, budget: int) -> tuple[Rows, Iterator[Rows]]:
    """The rows in the order in which to run them, and cut into the parts that run at once."""
    plan = plan_batches(rows.sizes.tolist(), budget=budget)
    if len(plan) == 1:
        return rows, iter([rows])
    ordered = rows.take(np.fromiter(chain.from_iterable(plan), np.int64))
    edges = accumulate(map(len, plan), initial=0)
    return ordered, (ordered.cut(start, end) for start, end in pairwise(edges))
