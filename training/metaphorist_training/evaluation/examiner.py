"""Scoring one model on set after set."""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.evaluation import raw_text, scorecard, scorers
from metaphorist_training.evaluation.metrics import Tokens
from metaphorist_training.evaluation.scorecard import Scorecard

_PROTOCOLS = {"mrbert": scorers.score_as_mrbert_paper, "viterbi": scorers.score_by_viterbi}
_WHOLE_DOCUMENTS = ("vua-test", "vua-held-out")
_WORD = re.compile(r"\w+(?:-\w+)*")


class Examiner:
    """`detector` is the model behind `detect`, where it is in this process."""

    def __init__(
        self, arguments: argparse.Namespace, detect: scorers.Detect, detector: Detector | None
    ) -> None:
        self._data, self._protocol = arguments.data, arguments.protocol
        self._read: Callable[[str], list[Example]] = cache(partial(read_set, data=self._data))
        self._score: scorers.Scorer = lambda examples: scorers.score_tokens(self._detect, examples)
        self._detect = detect
        if self._protocol and detector:
            self._score = partial(_PROTOCOLS[self._protocol], detector)
        asked = 0.5 if self._protocol and arguments.threshold is None else arguments.threshold
        reply = self._detect(text="", threshold=asked)
        self._threshold = reply["threshold"]
        self.header: Scorecard = {
            "model": reply["model"],
            "model_version": reply["model_version"],
            "threshold": self._threshold,
            "protocol": self._protocol,
        }

    def examine(self, name: str) -> Scorecard:
        if name == "raw-text":
            return self._raw_text(self._read("vua-test"))
        if not (examples := self._read(name)):
            raise InputError(f"The set {name} has no sentences in {self._data}.")
        tokens = Tokens.of(examples, self._score(examples))
        training = self._read("gao-train" if name.startswith("gao-") else "vua-train")
        majority = scorecard.word_majority(training)
        found = scorecard.detection(tokens, self._threshold, majority)
        if self._protocol != "viterbi":  # a path has no probabilities
            found |= scorecard.calibration(tokens)
        if name in _WHOLE_DOCUMENTS and not self._protocol:
            found["breakdowns"] |= scorecard.hard_cases(tokens, self._threshold, majority)
            found["breakdowns"] |= scorecard.kind(tokens, self._threshold)
            found["density"] = scorecard.density(tokens, self._threshold)
            if scorecard.has_novelties(tokens):
                frequencies = self._word_frequencies(training)
                found["novelty"] = scorecard.novelty(tokens, self._threshold, frequencies)
        return found

    def _raw_text(self, examples: Sequence[Example]) -> Scorecard:
        scores = {"ready-made tokens": self._score(examples)} | {
            variant: raw_text.score_as_text(self._detect, examples, variant)
            for variant in raw_text.VARIANTS
        }
        rows = {key: Tokens.of(examples, s).counts(self._threshold) for key, s in scores.items()}
        return {"breakdowns": {"input": rows}}

    def _word_frequencies(self, training: Sequence[Example]) -> Counter[str]:
        """In the training set, and in the data folder's unlabelled text if it has any."""
        counts = Counter(form.lower() for example in training for form in example.forms)
        if (self._data / "unlabelled").is_dir():
            for _, text in read_documents(self._data / "unlabelled"):
                counts.update(_WORD.findall(text.lower()))
        return counts
