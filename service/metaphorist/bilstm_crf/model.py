"""The BiLSTM-CRF of Pramanick, Gupta and Mitra 2018: the LSTM in ONNX Runtime, then the CRF."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from metaphorist.bilstm_crf import crf
from metaphorist.bilstm_crf.features import Features, Featuriser
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Usage
from metaphorist.runtime.sessions import Device, open_session
from metaphorist.text.windows import split_windows
from metaphorist.tokens import Parse, Scores

GRAPH_FILE = "model.onnx"
VOCABULARY_FILE = "vocabulary.txt"

_MAX_ROW_TOKENS = 64  # over longer rows the LSTM's state drifts from what training showed it
_BATCH_TOKENS = 192


class BiLstmCrfSettings(BaseModel):
    """The manifest's settings. A probability is sigmoid(slope * the CRF's log odds + intercept)."""

    model_config = ConfigDict(frozen=True)

    reads_punctuation: bool
    transitions: list[list[float]]
    slope: float = 1.0
    intercept: float = 0.0


class BiLstmCrf:
    def __init__(self, folder: Path, manifest: Manifest, device: Device) -> None:
        self.manifest = manifest
        self.device: Device = "cpu"  # whatever is offered: it is too small to gain from a GPU
        self._settings = BiLstmCrfSettings.model_validate(manifest.settings)
        self._transitions = np.array(self._settings.transitions)
        self._featuriser = Featuriser(
            (folder / VOCABULARY_FILE).read_text("utf-8").splitlines(),
            reads_punctuation=self._settings.reads_punctuation,
        )
        self._session = open_session(folder / GRAPH_FILE)
        self._inputs = [graph_input.name for graph_input in self._session.get_inputs()]

    def score(
        self, sentences: Sequence[list[str]], parses: Sequence[Parse], usage: Usage
    ) -> list[Scores]:
        """Each token's probability is its calibrated marginal."""
        features = self._featuriser.encode(sentences, parses)
        emissions = self._emissions(features, usage)
        log_odds = crf.marginal_log_odds(emissions, features.lengths, self._transitions)
        calibrated = self._settings.slope * log_odds + self._settings.intercept
        return _by_sentence(0.5 + 0.5 * np.tanh(calibrated / 2), features, sentences)

    def decode(self, sentences: Sequence[list[str]], parses: Sequence[Parse]) -> list[Scores]:
        """The Viterbi path as 0s and 1s, as the paper scores it."""
        features = self._featuriser.encode(sentences, parses)
        path = crf.viterbi(self._emissions(features, Usage()), features.lengths, self._transitions)
        return _by_sentence(path.astype(np.float64), features, sentences)

    def _emissions(self, features: Features, usage: Usage) -> crf.Floats:
        lengths = features.lengths.tolist()
        windows = [
            [offset + edge for edge in window]
            for offset, length in zip(accumulate(lengths, initial=0), lengths, strict=False)
            if length
            for window in split_windows([1] * length, max_size=_MAX_ROW_TOKENS)
        ]
        spans = np.array(windows, np.int64).reshape(-1, 4)
        sizes = spans[:, 1] - spans[:, 0]
        emissions = np.empty(len(features.tags), np.float32)
        for batch in plan_batches(sizes.tolist(), budget=_BATCH_TOKENS):
            starts, _, keep_starts, keep_ends = spans[batch].T
            positions, inputs = features.rows(starts, sizes[batch])
            (scores,) = self._session.run(None, {name: inputs[name] for name in self._inputs})
            cells = starts + np.arange(len(positions))[:, None]  # (time, rows)
            kept = (cells >= keep_starts) & (cells < keep_ends)
            emissions[cells[kept]] = scores[kept]
            tokens = int(sizes[batch].sum())
            usage.batches.append((tokens, positions.size - tokens))
        return emissions


def _by_sentence(
    values: crf.Floats, features: Features, sentences: Sequence[list[str]]
) -> list[Scores]:
    """Tokens that the model does not read score 0."""
    everywhere = np.zeros(len(features.is_read))
    everywhere[features.is_read] = values
    flat = everywhere.tolist()
    edges = accumulate(map(len, sentences), initial=0)
    return [Scores(flat[start:end]) for start, end in pairwise(edges)]
