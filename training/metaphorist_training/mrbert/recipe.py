"""Recipes of kind `mrbert`: the paper's model, teachers and students."""

import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, model_validator

from metaphorist.mrbert.model import Calibration
from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.tokens import Floats, Parse
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import Shard, load_shards
from metaphorist_training.evaluation.calibration import choose_threshold, f1_at
from metaphorist_training.loop import Schedule, Task, fit, mixed_precision, training_device
from metaphorist_training.mrbert.export import Precision, Sample, export_mrbert
from metaphorist_training.mrbert.lessons import LessonOptions, Lessons, joint_loss
from metaphorist_training.mrbert.network import MrBertNetwork, NetworkOptions
from metaphorist_training.mrbert.pretrained import from_pretrained
from metaphorist_training.mrbert.weights import float_weights, load_network, save_network

TRAINED_FOLDER = "trained"  # in a run: the float weights, for export, labelling or more training

_RANGE_SENTENCES = 1000  # that fix int8's input ranges


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["mrbert"]
    network: NetworkOptions | None = None
    start_from: str | None = None  # instead of `network`: `mrbert`, or a model folder
    train: list[str]
    held_out: str  # chooses the epoch, the calibration and the threshold
    teacher_labels: Path | None = None
    parser: str = "embedded"  # or `given`, for the verbs and arguments that a set brings
    calibrate: bool = True  # otherwise scores stay as they are, and the threshold is 0.5
    precision: Precision = "int8"
    lessons: LessonOptions = LessonOptions()
    schedule: Schedule

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if (self.network is None) == (self.start_from is None):
            raise ValueError("give either [network] or start_from")
        return self


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    gold = parse_sample(_training_examples(recipe, data), recipe.parser)
    held_out = parse_sample(read_set(recipe.held_out, data), recipe.parser)
    network = initial_network(recipe)
    fit_network(
        network,
        gold,
        lessons=recipe.lessons,
        schedule=recipe.schedule,
        run=run,
        shards=load_shards(recipe.teacher_labels) if recipe.teacher_labels else [],
        score=lambda: _f1(network, held_out, best_threshold=recipe.calibrate),
    )
    save_trained(network, run)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    examples = _training_examples(recipe, data)
    ranges = random.Random(0).sample(examples, min(len(examples), _RANGE_SENTENCES))
    sources = recipe.train + (["text labelled by a teacher"] if recipe.teacher_labels else [])
    export_mrbert(
        load_network(run / TRAINED_FOLDER),
        output,
        Manifest(kind="mrbert", recipe=recipe.model_dump(mode="json"), data=sources),
        held_out=parse_sample(read_set(recipe.held_out, data), recipe.parser),
        ranges=parse_sample(ranges, recipe.parser) if recipe.precision == "int8" else None,
        calibrate=recipe.calibrate,
    )


def initial_network(recipe: Recipe) -> MrBertNetwork:
    torch.manual_seed(recipe.schedule.seed)
    if recipe.network is not None:
        return from_pretrained(recipe.network, dropout=recipe.lessons.dropout)
    return load_network(start_folder(str(recipe.start_from)), dropout=recipe.lessons.dropout)


def fit_network(
    network: MrBertNetwork,
    gold: Sample,
    *,
    lessons: LessonOptions,
    schedule: Schedule,
    run: Path,
    shards: Sequence[Shard] = (),
    score: Callable[[], float] | None = None,
) -> None:
    """Train in place, and leave each epoch's score in the run's `scores.json`."""
    network.to(training_device())
    batches = Lessons(network.builder, *gold, shards, lessons, seed=schedule.seed).epoch
    task = Task(batches, lambda batch: joint_loss(network, batch, lessons), score)
    scores = fit(network, task, schedule, checkpoint=run / "checkpoint.pt")
    (run / "scores.json").write_text(json.dumps(scores))


def save_trained(network: MrBertNetwork, run: Path) -> None:
    settings = save_network(network, float_weights(network), run / TRAINED_FOLDER)
    Manifest(kind="mrbert", settings=settings).write(run / TRAINED_FOLDER)


def parse_sample(examples: Sequence[Example], parser: str) -> Sample:
    if parser != "given":
        return Sample(examples, load_parser(parser).parse([e.forms for e in examples]).parses())
    return Sample(examples, [example.targets or without_verbs(example) for example in examples])


def without_verbs(example: Example) -> Parse:
    count = len(example.tokens)
    return Parse(["X"] * count, example.forms, [None] * count, [None] * count)


class Predictions(NamedTuple):
    probabilities: Floats
    labels: Floats


def predict(network: MrBertNetwork, sample: Sample) -> Predictions:
    """Uncalibrated probabilities of the labelled tokens, from torch."""
    with mixed_precision(network.device):
        probabilities = network.logits(sample.batch).probabilities(Calibration())
    known = ~np.isnan(sample.labels)
    return Predictions(probabilities[known], sample.labels[known])


def start_folder(source: str) -> Path:
    return shipped_folder(source) if source == "mrbert" else Path(source)


def _training_examples(recipe: Recipe, data: Path) -> list[Example]:
    return [example for name in recipe.train for example in read_set(name, data)]


def _f1(network: MrBertNetwork, sample: Sample, *, best_threshold: bool) -> float:
    predictions = predict(network, sample)
    return f1_at(*predictions, choose_threshold(*predictions) if best_threshold else 0.5)
