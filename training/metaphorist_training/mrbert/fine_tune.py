"""Recipes of kind `fine-tune`: a served model, adapted to a user's own labels."""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist.labels.reading import read_own_labels
from metaphorist.runtime.manifest import Manifest, file_checksum
from metaphorist_training.datasets.examples import Example
from metaphorist_training.evaluation.calibration import f1_at
from metaphorist_training.loop import Schedule
from metaphorist_training.mrbert import recipe as mrbert
from metaphorist_training.mrbert.export import export_mrbert
from metaphorist_training.mrbert.lessons import LessonOptions, Source
from metaphorist_training.mrbert.samples import Sample
from metaphorist_training.mrbert.weights import load_network

_MIN_DOCUMENTS = 8  # with fewer, runs of sentences stand in for documents
_RUNS = 20
_LABELS_CHECKSUM = "labels.sha256"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["fine-tune"]
    labels: Path
    start_from: str = "mrbert"
    held_out_share: float = Field(default=0.25, gt=0, lt=1)
    parser: str = "embedded"
    lessons: LessonOptions = LessonOptions()
    schedule: Schedule


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    learnt, _ = _split(recipe)
    _require_same_labels(recipe.labels, run)
    start = mrbert.start_folder(recipe.start_from)
    network = load_network(start, dropout=recipe.lessons.dropout)
    if network.options.novelty:
        # The user has no ratings, so the model's own keep its novelty head where it is.
        learnt = _with_novelties(learnt, Detector.load(start, parser=recipe.parser))
    gold = [Source(*Sample.of(learnt, recipe.parser), recipe.lessons.gold_repeats)]
    mrbert.fit_network(network, gold, lessons=recipe.lessons, schedule=recipe.schedule, run=run)
    mrbert.save_trained(network, run)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    """The folder is float32, since quantising again could round a small update away."""
    _, held_out = _split(recipe)
    start = mrbert.start_folder(recipe.start_from)
    sources = [*Manifest.read(start).data, recipe.labels.name]
    export_mrbert(
        load_network(run / mrbert.TRAINED_FOLDER),
        output,
        Manifest(kind="mrbert", recipe=recipe.model_dump(mode="json"), data=sources),
        held_out=Sample.of(held_out, recipe.parser),
        ranges=None,
        calibrate=True,
    )
    labels = np.array([label for example in held_out for label in example.labels], float)
    known = ~np.isnan(labels)
    lines = [
        f"Held out: {known.sum()} labelled tokens, {labels[known].sum():.0f} of them metaphors."
    ]
    f1 = {}
    for name, folder in (("before", start), ("after", output)):
        detector = Detector.load(folder, parser=recipe.parser)
        reply = detector.detect(tokens=[example.tokens for example in held_out])
        sentences = reply["documents"][0]["sentences"]
        scores = np.array([token["probability"] for s in sentences for token in s["tokens"]])
        f1[name] = 100 * f1_at(scores[known], labels[known], reply["threshold"])
        lines.append(f"F1 {name}: {f1[name]:.1f}, at threshold {reply['threshold']}.")
    lines.append("The new threshold was fitted on these tokens, which flatters it a little.")
    if f1["after"] < f1["before"]:
        lines.append(f"Fine-tuning did not help: keep {recipe.start_from}, or label more text.")
    print("\n".join(lines))
    origin = f"`{recipe.start_from}`, fine-tuned on `{recipe.labels.name}`. Its terms still apply."
    (output / "README.md").write_text(
        "\n\n".join([f"# {output.name}", origin, *lines, ""]), "utf-8"
    )


def _split(recipe: Recipe) -> tuple[list[Example], list[Example]]:
    """Sentences to learn from, and whole documents to hold out; both have both kinds of label."""
    examples = [Example(*sentence) for sentence in read_own_labels(recipe.labels)]
    by_document = len({example.document for example in examples}) >= _MIN_DOCUMENTS
    groups = defaultdict(list)
    for number, example in enumerate(examples):
        groups[example.document if by_document else number * _RUNS // len(examples)].append(example)
    order = list(groups.values())
    chance = random.Random(recipe.schedule.seed)
    cut = max(1, round(len(order) * recipe.held_out_share))
    for _ in range(100):
        chance.shuffle(order)
        learnt, held_out = (
            [e for group in part for e in group] for part in (order[cut:], order[:cut])
        )
        if all({0, 1} <= {y for e in part for y in e.labels} for part in (learnt, held_out)):
            return learnt, held_out
    raise InputError(
        f"{recipe.labels} has too few labels to learn from some and test on others. "
        "Label metaphors and literal uses in more sentences; a hundred is a good start."
    )


def _require_same_labels(labels: Path, run: Path) -> None:
    checksum = file_checksum(labels)
    record = run / _LABELS_CHECKSUM
    if record.exists() and record.read_text() != checksum:
        raise InputError(
            f"{labels} has changed since {run} began. Delete that folder to start anew."
        )
    record.write_text(checksum)


def _with_novelties(examples: list[Example], detector: Detector) -> list[Example]:
    reply = detector.detect(tokens=[example.tokens for example in examples], threshold=0)
    return [
        replace(example, novelties=[token["novelty"] for token in sentence["tokens"]])
        for example, sentence in zip(examples, reply["documents"][0]["sentences"], strict=True)
    ]
