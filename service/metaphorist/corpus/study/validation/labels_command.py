"""`metaphorist evaluate --labels`, which needs only the base install."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any

from metaphorist.corpus.study.validation.assessment import (
    Assessment,
    Detect,
    assess_labels,
    assess_sample,
)
from metaphorist.errors import InputError
from metaphorist.labels.reading import read_own_labels, read_sample

_NAMES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "kappa": "Cohen's kappa"}


def evaluate_labels(arguments: argparse.Namespace, load: Callable[[], Detect]) -> dict[str, Any]:
    """Print the figures, and return them for JSON. `load` gives the model that was asked for."""
    path, folder, threshold = arguments.labels, arguments.folder, arguments.threshold
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"--threshold is {threshold}, and must be from 0 to 1.")
    is_afresh = arguments.model or arguments.url or arguments.parser
    if not is_afresh and (sample := read_sample(path)) is not None:
        assessment = assess_sample(sample, folder=folder, threshold=threshold)
    elif folder:
        raise InputError(
            "--folder is for a file from `metaphorist sample`, without --model, --url or --parser."
        )
    else:
        assessment = assess_labels(read_own_labels(path), load(), threshold=threshold)
    print(*_describe(assessment), sep="\n")
    report = dataclasses.asdict(assessment)
    figures = report.pop("figures")
    return report | {name: figure and figure._asdict() for name, figure in figures.items()}


def _describe(found: Assessment) -> list[str]:
    lines = [
        f"model {found.model}, model_version {found.model_version}, threshold {found.threshold}",
        f"{found.labelled:,} labelled {'words' if found.corpus_words else 'tokens'}. "
        f"You marked {found.metaphors:,} as metaphors, and the model {found.marked:,}.",
        "",
        f"{'':<22}95% interval, over {found.unit}",
    ]
    for key, name in _NAMES.items():
        if (figure := found.figures[key]) is None:
            lines.append(f"{name:<14}  none, as the model marked nothing")
        else:
            value, low, high = (f"{x:.2f}" if key == "kappa" else f"{100 * x:.1f}" for x in figure)
            lines.append(f"{name:<14}{value:>6}  {low} to {high}")
    if found.corpus_words and (density := found.figures["density"]):
        words = "content words" if found.content_only else "words"
        lines += [
            "",
            f"The model marks {(found.corpus_marked or 0) / found.corpus_words:.1%} of the "
            f"corpus's {found.corpus_words:,} {words}.",
            f"Corrected for its errors, the true density is {density.value:.1%} "
            f"(95% interval {density.low:.1%} to {density.high:.1%}).",
        ]
    return [*lines, *([""] if found.notes else []), *found.notes]
