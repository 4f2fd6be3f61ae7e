"""A model's answers beside a user's labels: a sample's from its folder, and others' afresh."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from metaphorist.corpus.study.validation.estimates import (
    Interval,
    agreement,
    band_edges,
    true_density,
)
from metaphorist.corpus.study.validation.keys import Key
from metaphorist.corpus.study.validation.results import Results, is_word
from metaphorist.errors import InputError
from metaphorist.labels.sample_sheet import Judgement
from metaphorist.labels.sentences import LabelledSentence
from metaphorist.tokens import Indices, Mask

Detect = Callable[..., Mapping[str, Any]]  # `Detector.detect`, or a client of the service

_LEAST_DOCUMENTS = 20  # to resample them; with fewer, sentences are resampled
_FEW_METAPHORS = 30
_TOKENS_AT_ONCE = 5000


@dataclass
class Assessment:
    """`unit` is what the intervals take to be independent. Only a sample has the `corpus_` ones."""

    model: str
    model_version: str
    threshold: float
    labelled: int
    metaphors: int
    marked: int
    unit: str
    figures: dict[str, Interval | None]
    corpus_words: int | None = None
    corpus_marked: int | None = None
    content_only: bool = False
    notes: list[str] = field(default_factory=list)


def assess_sample(
    rows: Sequence[Judgement], *, folder: Path | None, threshold: float | None
) -> Assessment:
    labels = {Key.of(row): row.label for row in rows if row.label is not None}
    frame, *others = {key.frame for key in labels}
    if others:
        raise InputError("The rows come from samples of different corpora. Evaluate each alone.")
    results = Results(folder or _named_folder(rows))
    record = results.record
    threshold = record.threshold if threshold is None else threshold
    edges = band_edges(threshold)
    wanted: dict[int, dict[int, float]] = {}
    for key, label in labels.items():
        wanted.setdefault(key.document, {})[key.start] = label
    sizes, found = [0] * (len(edges) + 1), []
    for number, _, sentences in results.documents():
        own = wanted.get(number, {})
        for token in (token for sentence in sentences for token in sentence["tokens"]):
            if is_word(token, content_only=frame.content_only):
                band = bisect_right(edges, token["probability"])
                sizes[band] += 1
                if token["start"] in own:
                    found.append((own[token["start"]], band))
    if results.fingerprint != frame.fingerprint or len(found) != len(labels):
        raise InputError(
            f"{results.folder} does not hold the words that the sample was drawn from. Run "
            "`metaphorist detect` on the inputs of that time, and name its folder with --folder. "
            "Or add --model to score the sample's sentences afresh, with no density."
        )
    answers, bands = np.array(found, np.int64).T
    gold = answers == 1
    header = record.model_dump() | {"threshold": threshold}
    assessment = _assess(header, gold, bands == len(edges), None, "words")
    assessment.figures["density"] = true_density(gold, bands, np.array(sizes))
    assessment.corpus_words, assessment.corpus_marked = sum(sizes), sizes[-1]
    assessment.content_only = frame.content_only
    assessment.notes += _gaps(rows)
    return assessment


def assess_labels(
    sentences: Sequence[LabelledSentence], detect: Detect, *, threshold: float | None
) -> Assessment:
    """The model reads the file's own tokens."""
    parts: dict[int, list[list[str]]] = {}
    for end, sentence in zip(accumulate(len(s.tokens) for s in sentences), sentences, strict=True):
        parts.setdefault(end // _TOKENS_AT_ONCE, []).append(sentence.tokens)
    marked: list[bool] = []
    for part in parts.values():
        reply = detect(tokens=part, threshold=threshold)
        marked += [t["metaphor"] for s in reply["documents"][0]["sentences"] for t in s["tokens"]]
    names, clusters = np.unique([s.document for s in sentences], return_inverse=True)
    unit = "documents"
    if len(names) < _LEAST_DOCUMENTS:
        unit, clusters = "sentences", np.arange(len(sentences))
    clusters = clusters.repeat([len(sentence.tokens) for sentence in sentences])
    labels = np.array([label for sentence in sentences for label in sentence.labels], float)
    known = ~np.isnan(labels)
    return _assess(reply, labels[known] == 1, np.array(marked)[known], clusters[known], unit)


def _assess(
    header: Mapping[str, Any], gold: Mask, marked: Mask, clusters: Indices | None, unit: str
) -> Assessment:
    assessment = Assessment(
        model=header["model"],
        model_version=header["model_version"],
        threshold=header["threshold"],
        labelled=len(gold),
        metaphors=int(gold.sum()),
        marked=int(marked.sum()),
        unit=unit,
        figures=agreement(gold, marked, clusters),
    )
    if assessment.metaphors < _FEW_METAPHORS:
        assessment.notes.append("With so few metaphors, these figures are rough. Label more words.")
    return assessment


def _named_folder(rows: Sequence[Judgement]) -> Path:
    named = {Path(row.folder) for row in rows if row.folder}
    if len(named) != 1 or not (folder := named.pop()).is_dir():
        raise InputError(
            "The output folder that the sample was drawn from is not where its column folder "
            "says. Name it with --folder."
        )
    return folder


def _gaps(rows: Sequence[Judgement]) -> list[str]:
    """The first items are a random sample too, but those that a person chose to label are not."""
    done = {int(row.item[:9]) for row in rows if row.label is not None and row.item[:9].isdecimal()}
    if not done or not (skipped := max(done) - len(done)):
        return []
    return [
        f"Of items 1 to {max(done):,}, {skipped:,} have no label, and are left out. The figures "
        "hold only if those are like the rest. An empty cell does not mean literal."
    ]
