"""Recipes of kind `mrbert`: the paper's model, students, and a relation head for a student."""

import json
import random
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, model_validator

from metaphorist.mrbert.model import Calibration
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.tokens import Floats
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation.calibration import choose_threshold, f1_at
from metaphorist_training.loop import Schedule, Task, fit, mixed_precision, training_device
from metaphorist_training.mrbert.export import Precision, export_mrbert
from metaphorist_training.mrbert.lessons import (
    Lesson,
    LessonOptions,
    Lessons,
    Source,
    joint_loss,
    state_loss,
)
from metaphorist_training.mrbert.network import MrBertNetwork, NetworkOptions, Tagger
from metaphorist_training.mrbert.pretrained import from_pretrained
from metaphorist_training.mrbert.samples import (
    MarkedOptions,
    Sample,
    gold_sources,
    taught_sources,
)
from metaphorist_training.mrbert.weights import float_weights, load_network, save_network

TRAINED_FOLDER = "trained"  # in a run: the float weights, for export or more training

_RANGE_SENTENCES = 2000  # that fix int8's input ranges


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["mrbert"]
    network: NetworkOptions | None = None
    start_from: str | None = None  # instead of `network`: `mrbert`, or a model folder
    train: list[str]
    held_out: str  # chooses the epoch, the calibration and the threshold
    marked: MarkedOptions | None = None
    teacher_labels: Path | None = None
    frozen: bool = False  # only the markers and the relation head learn
    parser: str = "embedded"  # or `given`, for the verbs and arguments that a set brings
    calibrate: bool = True  # otherwise scores stay as they are, and the threshold is 0.5
    precision: Precision = "int8"
    lessons: LessonOptions = LessonOptions()
    schedule: Schedule

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if (self.network is None) == (self.start_from is None):
            raise ValueError("give either [network] or start_from")
        if not self.lessons.gold_repeats and self.teacher_labels is None:
            raise ValueError("with gold_repeats at 0, there is nothing to learn but teacher_labels")
        return self


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    held_out = Sample.of(read_set(recipe.held_out, data), recipe.parser)
    network = initial_network(recipe)
    if recipe.frozen:
        network.freeze_tagger()
    lessons, parser = recipe.lessons, recipe.parser
    sources = gold_sources(
        recipe.train, recipe.marked, data=data, parser=parser, passes=lessons.gold_repeats
    )
    if recipe.teacher_labels is not None:
        taught = taught_sources(
            recipe.teacher_labels,
            parser=None if network.options.layout == "none" else parser,
            temperature=lessons.temperature,
        )
        sources = chain(sources, taught)
    fit_network(
        network,
        sources,
        lessons=lessons,
        schedule=recipe.schedule,
        run=run,
        score=lambda: held_out_f1(network, held_out, best_threshold=recipe.calibrate),
    )
    save_trained(network, run)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    examples = [example for name in recipe.train for example in read_set(name, data)]
    typical = random.Random(0).sample(examples, min(len(examples), _RANGE_SENTENCES))
    sources = [*recipe.train, *(recipe.marked.shares if recipe.marked else [])]
    sources += ["text labelled by teachers"] if recipe.teacher_labels else []
    export_mrbert(
        load_network(run / TRAINED_FOLDER),
        output,
        Manifest(kind="mrbert", recipe=recipe.model_dump(mode="json"), data=sources),
        held_out=Sample.of(read_set(recipe.held_out, data), recipe.parser),
        ranges=Sample.of(typical, recipe.parser).batch if recipe.precision == "int8" else None,
        calibrate=recipe.calibrate,
    )


def initial_network(recipe: Recipe) -> MrBertNetwork:
    torch.manual_seed(recipe.schedule.seed)
    if recipe.network is not None:
        return from_pretrained(recipe.network, dropout=recipe.lessons.dropout)
    return load_network(start_folder(str(recipe.start_from)), dropout=recipe.lessons.dropout)


def fit_network(
    network: MrBertNetwork,
    sources: Iterable[Source],
    *,
    lessons: LessonOptions,
    schedule: Schedule,
    run: Path,
    score: Callable[[], float] | None = None,
) -> None:
    """Train in place, and leave each epoch's score in the run's `scores.json`."""
    course = Lessons(network.builder, sources, lessons, schedule)
    learners = torch.nn.ModuleDict({"network": network})
    if course.state_components and any(lessons.state_weights):
        learners["probe"] = torch.nn.Linear(network.encoder.shape.width, course.state_components)
    learners.to(training_device())

    def loss(lesson: Lesson) -> torch.Tensor:
        answers = network(network.to_batch(lesson.tensors))
        total = joint_loss(answers, lesson, lessons)
        if "probe" in learners:
            total = total + state_loss(answers, learners["probe"], lesson, lessons)
        return total

    task = Task(course.epoch, loss, score)
    scores = fit(learners, task, schedule, checkpoint=run / "checkpoint.pt")
    (run / "scores.json").write_text(json.dumps(scores))


def save_trained(network: MrBertNetwork, run: Path) -> None:
    settings = save_network(network, float_weights(network), run / TRAINED_FOLDER)
    Manifest(kind="mrbert", settings=settings).write(run / TRAINED_FOLDER)


class Predictions(NamedTuple):
    probabilities: Floats
    labels: Floats


def predict(network: Tagger, sample: Sample) -> Predictions:
    """Uncalibrated probabilities of the labelled tokens, from torch."""
    with mixed_precision(network.device):
        probabilities = network.logits(sample.batch).probabilities(Calibration())
    known = ~np.isnan(sample.labels)
    return Predictions(probabilities[known], sample.labels[known])


def start_folder(source: str) -> Path:
    return shipped_folder(source) if source == "mrbert" else Path(source)


def held_out_f1(network: Tagger, sample: Sample, *, best_threshold: bool = True) -> float:
    predictions = predict(network, sample)
    return f1_at(*predictions, choose_threshold(*predictions) if best_threshold else 0.5)
