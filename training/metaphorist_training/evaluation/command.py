"""`metaphorist evaluate`: score a model on the labelled sets, or on a user's own labels.

The latter works in the base install, so what needs the `train` extra is imported late.
"""

import argparse
import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from metaphorist.corpus.study.validation.labels_command import evaluate_labels
from metaphorist.detector import Detector
from metaphorist.errors import InputError, SetupError
from metaphorist.parsing.loader import load_parser
from metaphorist_training.datasets.sets import SET_NAMES, optional_sets
from metaphorist_training.evaluation.scorers import Detect, service_client

_DEFAULT_SETS = {
    None: "gao-test gao-test-verbs vua-test vua-content-words moh-x reddit raw-text",
    "mrbert": "gao-test gao-test-verbs moh-x trofi",
    "viterbi": "vua-content-words vua-shared-verbs vua-test",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--labels", type=Path, metavar="FILE", help="a labelled sample, or your own labels")
    add("--folder", type=Path, help="the output folder of a sample, if it has moved")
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
        choices=[name for name in _DEFAULT_SETS if name],
        help="score as a paper does, at a threshold of 0.5. mrbert: verbs with the authors' "
        "arguments, all tokens by the token head alone. viterbi: the BiLSTM-CRF's best path",
    )
    add("--json", type=Path, metavar="FILE", help="also write every figure there")
    add("--plot", type=Path, metavar="FILE.png", help="draw each set's reliability curve")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    if arguments.labels:
        report = evaluate_labels(arguments, lambda: _load(arguments)[0])
    else:
        report = _evaluate_sets(arguments)
    try:
        if arguments.json:
            arguments.json.write_text(json.dumps(report, indent=2) + "\n", "utf-8")
        if arguments.plot:
            from metaphorist_training.evaluation.scorecard_text import plot_reliability

            plot_reliability(report["sets"], arguments.plot, title=report.get("model", ""))
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return 0


def _evaluate_sets(arguments: argparse.Namespace) -> dict[str, Any]:
    try:
        from metaphorist_training.evaluation.examiner import Examiner
        from metaphorist_training.evaluation.scorecard_text import describe
        from metaphorist_training.parser.evaluation import evaluate_parser
    except ModuleNotFoundError as error:
        raise SetupError.missing_extra("train", error) from error
    usual = _DEFAULT_SETS[arguments.protocol].split()
    usual += [] if arguments.protocol else optional_sets(arguments.data)
    names = list(dict.fromkeys(arguments.set or usual))
    report: dict[str, Any] = {"sets": {}}
    if model_sets := [name for name in names if name != "parser"]:
        examiner = Examiner(arguments, *_load(arguments))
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
    return report


def _load(arguments: argparse.Namespace) -> tuple[Detect, Detector | None]:
    if arguments.url:
        client = service_client(arguments.url, api_key=os.environ.get("METAPHORIST_API_KEY"))
        return partial(client, model=arguments.model), None
    detector = Detector.load(arguments.model or "mrbert", parser=arguments.parser or "embedded")
    return detector.detect, detector


def _check(arguments: argparse.Namespace) -> None:
    names, labels = arguments.set or [], arguments.labels
    if labels and (names or arguments.protocol or arguments.plot):
        raise InputError("--set, --protocol and --plot are for the labelled sets: drop --labels.")
    if arguments.folder and not labels:
        raise InputError("--folder is for a sample: name that with --labels.")
    if labels and arguments.json and arguments.json.resolve() == labels.resolve():
        raise InputError(f"--json would replace your labels in {labels}. Name another file.")
    if arguments.url and (arguments.protocol or arguments.parser or "parser" in names):
        raise InputError("--protocol, --parser and --set parser run in this process: drop --url.")
    if arguments.protocol and "raw-text" in names:
        raise InputError("The papers score ready-made tokens: drop --protocol, or --set raw-text.")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot is {arguments.plot}, and must end in .png, .svg or .pdf.")
    for path in (arguments.json, arguments.plot):
        if path and not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
