"""The BiLSTM-CRF of Pramanick, Gupta and Mitra 2018: the LSTM in ONNX Runtime, then the CRF."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from metaphorist.bilstm_crf import crf
from metaphorist.bilstm_crf.features import Features, Featuriser
from metaphorist.runtime.batches import pad_windows
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import UNSHARED, Outputs, Sharing, Usage, sigmoid
from metaphorist.runtime.sessions import Device, open_session
from metaphorist.text.windows import cover
from metaphorist.tokens import Batch, Floats, edges_of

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
    direct: tuple[float, float] = (1, 0)  # the scale and shift of that output, if there is one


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
        self._output_count = len(self._session.get_outputs())

    def score(self, batch: Batch, usage: Usage, *, sharing: Sharing = UNSHARED) -> Outputs:
        """Each token's probability is its calibrated marginal."""
        features = self._featuriser.encode(batch)
        emissions, *others = self._run(features, usage, sharing)
        log_odds = crf.marginal_log_odds(emissions, features.lengths, self._transitions)
        calibrated = self._settings.slope * log_odds + self._settings.intercept
        logits = {"metaphor": calibrated.astype(np.float32)}
        if others:
            logits["direct"] = others[0] * self._settings.direct[0] + self._settings.direct[1]
        return {name: _everywhere(sigmoid(own), features) for name, own in logits.items()}

    def decode(self, batch: Batch) -> Floats:
        """The Viterbi path as 0s and 1s, as the paper scores it."""
        features = self._featuriser.encode(batch)
        path = crf.viterbi(self._run(features, Usage())[0], features.lengths, self._transitions)
        return _everywhere(path.astype(np.float32), features)

    def _run(self, features: Features, usage: Usage, sharing: Sharing = UNSHARED) -> Floats:
        """(outputs, tokens that are read): the emissions, and perhaps the logits of `direct`."""
        windows = cover(edges_of(features.lengths.tolist()), max_size=_MAX_ROW_TOKENS)
        outputs = np.empty((self._output_count, len(features.tags)), np.float32)
        for tokens, lengths, is_kept in pad_windows(windows, budget=_BATCH_TOKENS):
            sharing.give_way()
            inputs = features.inputs(tokens.T, lengths)
            found = self._session.run(None, {name: inputs[name] for name in self._inputs})
            kept = tokens[is_kept]
            for output, scores in zip(outputs, found, strict=True):
                output[kept] = scores.T[is_kept]
            used = int(lengths.sum())
            usage.batches.append((used, tokens.size - used))
        return outputs


def _everywhere(values: Floats, features: Features) -> Floats:
    """Tokens that the model does not read score 0."""
    everywhere = np.zeros(len(features.is_read), np.float32)
    everywhere[features.is_read] = values
    return everywhere
