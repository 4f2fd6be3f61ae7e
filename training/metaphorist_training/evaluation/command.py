"""`metaphorist evaluate`: score a model on the labelled sets."""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist.parsing.loader import load_parser
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import SET_NAMES, optional_sets, read_set
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.evaluation import raw_text, scorecard, scorers
from metaphorist_training.evaluation.metrics import Tokens
from metaphorist_training.evaluation.scorecard import Scorecard
from metaphorist_training.evaluation.scorecard_text import describe, plot_reliability
from metaphorist_training.parser.evaluation import evaluate_parser

_PROTOCOLS = {"mrbert": scorers.score_as_mrbert_paper, "viterbi": scorers.score_by_viterbi}
_DEFAULT_SETS = {
    None: "gao-test gao-test-verbs vua-test vua-content-words moh-x reddit raw-text",
    "mrbert": "gao-test gao-test-verbs moh-x trofi",
    "viterbi": "vua-content-words vua-shared-verbs vua-test",
}
_WHOLE_DOCUMENTS = ("vua-test", "vua-held-out")
_WORD = re.compile(r"\w+(?:-\w+)*")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="NAME|FOLDER", help="default: mrbert, or the service's default")
    add("--data", type=Path, default=Path("data"), help="from `metaphorist data` (default: data)")
    sets = [*SET_NAMES, "raw-text", "parser"]
    add(
        "--set",
        action="append",
        choices=sets,
        metavar="NAME",
        help=f"repeatable; one of {', '.join(sets)} (default: {_DEFAULT_SETS[None]}, and "
        "the figurative-dev sets where the data folder has them)",
    )
    add("--url", help="score through the service there; its key is read from METAPHORIST_API_KEY")
    add("--parser", help="embedded (the default), stanza or a folder")
    add("--threshold", type=float, metavar="P", help="default: the model's own")
    add(
        "--protocol",
        choices=_PROTOCOLS,
        help="score as a paper does, at a threshold of 0.5. mrbert: verbs with the authors' "
        "arguments, all tokens by the token head alone. viterbi: the BiLSTM-CRF's best path",
    )
    add("--json", type=Path, metavar="FILE", help="also write every figure there")
    add("--plot", type=Path, metavar="FILE.png", help="draw each set's reliability curve")


def run(arguments: argparse.Namespace) -> int:
    usual = _DEFAULT_SETS[arguments.protocol].split()
    usual += [] if arguments.protocol else optional_sets(arguments.data)
    names = list(dict.fromkeys(arguments.set or usual))
    _check(arguments, names)
    report: Scorecard = {"sets": {}}
    if model_sets := [name for name in names if name != "parser"]:
        examiner = _Examiner(arguments)
        report = examiner.header | report
        print(", ".join(f"{key} {value}" for key, value in examiner.header.items() if value))
        for name in model_sets:
            report["sets"][name] = examiner.examine(name)
            print(*describe(name, report["sets"][name]), sep="\n", flush=True)
    if "parser" in names:
        parser = load_parser(arguments.parser or "embedded")
        report["parser"] = evaluate_parser(parser, arguments.data)
        for row, measures in report["parser"].items():
            print(f"\n{row}", *(f"  {m:<18}{x:6.1f}" for m, x in measures.items()), sep="\n")
    try:
        if arguments.json:
            arguments.json.write_text(json.dumps(report, indent=2) + "\n", "utf-8")
        if arguments.plot:
            plot_reliability(report["sets"], arguments.plot, title=report.get("model", ""))
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return 0


def _check(arguments: argparse.Namespace, names: list[str]) -> None:
    if arguments.url and (arguments.protocol or arguments.parser or "parser" in names):
        raise InputError("--protocol, --parser and --set parser run in this process: drop --url.")
    if arguments.protocol and "raw-text" in names:
        raise InputError("The papers score ready-made tokens: drop --protocol, or --set raw-text.")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot is {arguments.plot}, and must end in .png, .svg or .pdf.")
    for path in (arguments.json, arguments.plot):
        if path and not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


class _Examiner:
    """Scores one model on set after set."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._data, self._protocol = arguments.data, arguments.protocol
        self._read: Callable[[str], list[Example]] = cache(partial(read_set, data=self._data))
        self._score: scorers.Scorer = lambda examples: scorers.score_tokens(self._detect, examples)
        if arguments.url:
            key = os.environ.get("METAPHORIST_API_KEY")
            client = scorers.service_client(arguments.url, api_key=key)
            self._detect: scorers.Detect = partial(client, model=arguments.model)
        else:
            parser = arguments.parser or "embedded"
            detector = Detector.load(arguments.model or "mrbert", parser=parser)
            self._detect = detector.detect
            if self._protocol:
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
