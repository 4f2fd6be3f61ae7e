"""Recipes of kind `fine-tune`: a served model, adapted to a user's own labels."""

import random
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from metaphorist.corpus.study.validation.assessment import assess_labels
from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist.labels.reading import read_own_labels
from metaphorist.labels.sentences import LabelledSentence
from metaphorist.mrbert.model import Calibration, MrBertSettings
from metaphorist.runtime.manifest import Manifest, file_checksum
from metaphorist_training.datasets.anchors import anchor_sentences, gauge_sentences
from metaphorist_training.datasets.examples import Example
from metaphorist_training.loop import Schedule
from metaphorist_training.mrbert import recipe as mrbert
from metaphorist_training.mrbert.adaptation import HoldOptions, adapt
from metaphorist_training.mrbert.export import export_mrbert
from metaphorist_training.mrbert.lessons import LessonOptions
from metaphorist_training.mrbert.samples import Sample
from metaphorist_training.mrbert.weights import load_network

_MIN_DOCUMENTS = 8  # with fewer, runs of sentences stand in for documents
_RUNS = 20
_LARGE_SHIFT = 2  # points of density
_LABELS_CHECKSUM = "labels.sha256"
_CHECKPOINT = "checkpoint.pt"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["fine-tune"]
    labels: Path
    start_from: str = "mrbert"
    held_out_share: float = Field(default=0.25, gt=0, lt=1)
    parser: str = "embedded"
    hold: HoldOptions = HoldOptions()
    lessons: LessonOptions = LessonOptions()
    schedule: Schedule


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    learnt, _ = _split(recipe)
    start = mrbert.start_folder(recipe.start_from)
    network = load_network(start, dropout=recipe.lessons.dropout)
    anchors = anchor_sentences(len(learnt), seed=recipe.schedule.seed)
    examples = [*_examples(learnt), *(Example(own, [None] * len(own)) for own in anchors)]
    sample = Sample.of(examples, recipe.parser)
    _require_same_labels(recipe.labels, run)
    adapt(
        network,
        _calibration(Manifest.read(start)),
        sample,
        own_sentences=len(learnt),
        hold=recipe.hold,
        lessons=recipe.lessons,
        schedule=recipe.schedule,
        checkpoint=run / _CHECKPOINT,
    )
    mrbert.save_trained(network, run)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    """The folder is float32, since quantising again could round a small update away.

    It keeps the calibration and the threshold. Fitted anew, they would take their base rate from
    the labels, which people often pick for being metaphors.
    """
    _, held_out = _split(recipe)
    start = mrbert.start_folder(recipe.start_from)
    before = Manifest.read(start)
    export_mrbert(
        load_network(run / mrbert.TRAINED_FOLDER),
        output,
        Manifest(
            kind="mrbert",
            threshold=before.threshold,
            recipe=recipe.model_dump(mode="json"),
            data=[*before.data, recipe.labels.name],
        ),
        held_out=Sample.of(_examples(held_out), recipe.parser),
        ranges=None,
        calibrate=_calibration(before),
    )
    lines = _compare(recipe, held_out, start, output)
    print("\n".join(lines))
    origin = f"`{recipe.start_from}`, fine-tuned on `{recipe.labels.name}`. Its terms still apply."
    (output / "README.md").write_text(
        "\n\n".join([f"# {output.name}", origin, *lines, ""]), "utf-8"
    )


def clear(run: Path) -> None:
    """Remove what `train` wrote, and nothing else."""
    shutil.rmtree(run / mrbert.TRAINED_FOLDER)
    for name in (_CHECKPOINT, _LABELS_CHECKSUM):
        (run / name).unlink()


def _compare(recipe: Recipe, held_out: list[LabelledSentence], *folders: Path) -> list[str]:
    """The two folders as they are served, on text that nothing was learnt from or fitted on."""
    lines, f1s, densities = [], [], []
    for name, folder in zip(("before", "after"), folders, strict=True):
        detect = Detector.load(folder, parser=recipe.parser).detect
        found = assess_labels(held_out, detect, threshold=None)
        precision, recall, f1 = (
            100 * figure.value if (figure := found.figures[key]) else 0
            for key in ("precision", "recall", "f1")
        )
        lines.append(
            f"F1 {name}: {f1:.1f}, with precision {precision:.1f} and recall {recall:.1f}."
        )
        f1s.append(f1)
        densities.append(100 * (detect(tokens=gauge_sentences())["documents"][0]["density"] or 0))
    shift = densities[1] - densities[0]
    lines = [
        f"Held out: {found.labelled} labelled tokens, {found.metaphors} of them metaphors.",
        *lines,
        f"Density on general text: {densities[0]:.1f}% before and {densities[1]:.1f}% after, a "
        f"shift of {shift:+.1f} points.",
        *found.notes,
    ]
    if abs(shift) >= _LARGE_SHIFT:
        lines.append(
            "That is a large shift. If your scheme does not call for it, raise hold.weight."
        )
    if f1s[1] < f1s[0]:
        lines.append(f"Fine-tuning did not help: keep {recipe.start_from}, or label more text.")
    return lines


def _calibration(manifest: Manifest) -> Calibration:
    return MrBertSettings.model_validate(manifest.settings).calibration


def _examples(sentences: list[LabelledSentence]) -> list[Example]:
    return [Example(sentence.tokens, sentence.labels) for sentence in sentences]


def _split(recipe: Recipe) -> tuple[list[LabelledSentence], list[LabelledSentence]]:
    """Sentences to learn from, and whole documents to hold out; both have both kinds of label."""
    examples = read_own_labels(recipe.labels)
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
