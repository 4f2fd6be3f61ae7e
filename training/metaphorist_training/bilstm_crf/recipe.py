"""Recipes of `kind = "bilstm-crf"`. Each stage is kept in the run folder, so a run resumes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import expit

from metaphorist.bilstm_crf.features import Featuriser
from metaphorist.bilstm_crf.model import BiLstmCrfSettings
from metaphorist.errors import InputError
from metaphorist.parsing.interface import Parser
from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.manifest import Manifest
from metaphorist.text.segmenter import segment
from metaphorist_training.bilstm_crf.export import write_card, write_network
from metaphorist_training.bilstm_crf.network import Architecture, BiLstmCrfNetwork
from metaphorist_training.bilstm_crf.task import (
    Encoded,
    emissions,
    log_odds,
    make_task,
    transitions,
)
from metaphorist_training.bilstm_crf.word2vec import (
    VectorSettings,
    WordVectors,
    train_tags,
    train_words,
)
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import read_shards
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.evaluation.calibration import choose_threshold, f1_at, fit_calibration
from metaphorist_training.loop import Schedule, fit, training_device

_CHECKPOINT = "checkpoint.pt"


class Recipe(BaseModel):
    """`vua-shared-train` holds nothing out, so its last epoch is kept, and is not calibrated."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["bilstm-crf"]
    training_set: Literal["vua-train", "vua-shared-train"] = "vua-train"
    teacher_labels: Path | None = None  # from `metaphorist label`
    temperature: float = Field(default=1, gt=0)  # above 1, it softens the teacher's labels
    gold_repeats: int = Field(default=1, gt=0)  # passes over the training set in an epoch
    parser: str = "embedded"
    batch_tokens: int = Field(default=1700, gt=0)
    word2vec: VectorSettings = VectorSettings()
    network: Architecture = Architecture()
    schedule: Schedule


class Materials:
    """The vectors and encoded sentences of a run, made once."""

    def __init__(self, recipe: Recipe, *, data: Path, run: Path) -> None:
        self._recipe, self._data, self._run = recipe, data, run
        self.training = read_set(recipe.training_set, data)
        run.mkdir(parents=True, exist_ok=True)
        self.words = self._word_vectors(run / "words.npz")
        self._featuriser = Featuriser(
            self.words.words, reads_punctuation=recipe.network.reads_punctuation
        )

    def new_network(self, architecture: Architecture, *, seed: int) -> BiLstmCrfNetwork:
        path = self._run / "tags.npz"
        if not path.exists():
            parses = self._parser.parse([example.forms for example in self.training]).parses()
            table = train_tags([p.pos for p in parses], self._recipe.word2vec, seed=seed)
            WordVectors([], table).save(path)
        tables = (torch.from_numpy(v.table) for v in (self.words, WordVectors.load(path)))
        torch.manual_seed(seed)
        return BiLstmCrfNetwork(architecture, *tables).to(training_device())

    def encode(self, name: str, examples: Iterable[Example]) -> Encoded:
        path = self._run / f"{name}.npz"
        if not path.exists():
            Encoded.of(examples, self._featuriser, self._parser).save(path)
        return Encoded.load(path)

    def held_out(self) -> Encoded | None:
        if self._recipe.training_set != "vua-train":
            return None
        if not (examples := read_set("vua-held-out", self._data)):
            raise InputError(f"{self._data / 'vua'} has none of the held-out documents.")
        return self.encode("held-out", examples)

    @cached_property
    def _parser(self) -> Parser:
        return load_parser(self._recipe.parser)

    def _word_vectors(self, path: Path) -> WordVectors:
        if not path.exists():
            settings = self._recipe.word2vec
            documents = read_documents(self._data / settings.text)
            sentences = chain(
                (example.forms for example in self.training if settings.with_training_set),
                (example.forms for example in _taught(self._recipe) if settings.with_training_set),
                (sentence.forms for _, text in documents for sentence in segment(text)),
            )
            scratch, seed = self._run / "word2vec.txt", self._recipe.schedule.seed
            train_words(sentences, settings, scratch=scratch, seed=seed).save(path)
        return WordVectors.load(path)


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    materials = Materials(recipe, data=data, run=run)
    gold = materials.encode("gold", materials.training)
    sources = [(gold, np.tile(gold.sentences(), recipe.gold_repeats))]
    if recipe.teacher_labels is not None:
        taught = materials.encode("teacher", _taught(recipe))
        sources.append((taught, taught.sentences()))
    seed = recipe.schedule.seed
    network = materials.new_network(recipe.network, seed=seed)
    task = make_task(
        network, sources, held_out=materials.held_out(), batch_tokens=recipe.batch_tokens, seed=seed
    )
    fit(network, task, recipe.schedule, checkpoint=run / _CHECKPOINT)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    checkpoint = run / _CHECKPOINT
    saved = checkpoint.exists() and torch.load(checkpoint, map_location="cpu", weights_only=True)
    if not saved or saved["state"]["epoch"] < recipe.schedule.epochs:
        raise InputError(f"{run} holds no finished run. Finish it with `metaphorist train`.")
    materials = Materials(recipe, data=data, run=run)
    network = materials.new_network(recipe.network, seed=recipe.schedule.seed).eval()
    network.load_state_dict(saved["network"])
    sample = materials.encode("gold", materials.training).features
    write_network(network, materials.words.words, output, sample=sample)

    slope, intercept, threshold, f1 = 1.0, 0.0, 0.5, None
    direct = (1.0, 0.0)
    if held_out := materials.held_out():
        logits = log_odds(network, held_out)
        slope, intercept = fit_calibration(logits, held_out.labels)
        probabilities = expit(slope * logits + intercept)
        threshold = choose_threshold(probabilities, held_out.labels)
        f1 = f1_at(probabilities, held_out.labels, threshold)
        if recipe.network.direct:
            rated = ~np.isnan(held_out.directs)
            logits = emissions(network, held_out, held_out.sentences(), output=1)
            direct = fit_calibration(logits[rated], held_out.directs[rated])
    settings = BiLstmCrfSettings(
        reads_punctuation=recipe.network.reads_punctuation,
        transitions=transitions(network).tolist(),
        slope=slope,
        intercept=intercept,
        direct=direct,
    )
    sources = [recipe.training_set, Path(recipe.word2vec.text).name]
    if recipe.teacher_labels is not None:
        sources.append("teacher labels")
    write_card(output, sources, held_out_f1=f1)
    Manifest(
        kind="bilstm-crf",
        threshold=threshold,
        settings=settings.model_dump(),
        recipe=recipe.model_dump(mode="json"),
        data=sources,
    ).write(output)


def _taught(recipe: Recipe) -> Iterator[Example]:
    for shard in read_shards(recipe.teacher_labels) if recipe.teacher_labels else ():
        targets = np.split(
            shard.targets(temperature=recipe.temperature), shard.lengths.cumsum()[:-1]
        )
        for forms, own in zip(shard.sentences(), targets, strict=True):
            labels, _, directs = own.T.tolist()
            yield Example(forms, labels, directs=directs)
