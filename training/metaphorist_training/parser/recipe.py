"""Training and exporting the embedded parser."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from random import Random
from typing import Literal

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors.torch import load_file, save, save_file

from metaphorist.errors import InputError
from metaphorist.files import replacing
from metaphorist.parsing.embedded import EmbeddedParser
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.slices import slices
from metaphorist.text.forms import letters
from metaphorist.text.segmenter import segment
from metaphorist.tokens import edges_of
from metaphorist_training.datasets.sets import read_set, scored_sets
from metaphorist_training.datasets.treebank import FILES, Tree, join_hyphens, read_treebank
from metaphorist_training.datasets.unlabelled import read_documents, text_files
from metaphorist_training.loop import Schedule, Task, fit, training_device
from metaphorist_training.parser.evaluation import score_parses
from metaphorist_training.parser.export import check_graph, export_graph, model_card
from metaphorist_training.parser.labels import IGNORED, Batcher, Row
from metaphorist_training.parser.neighbour_counts import count_vectors
from metaphorist_training.parser.network import ParserNetwork, Shape
from metaphorist_training.parser.teacher import Reader, label
from metaphorist_training.parser.vocabulary import learn_vocabulary

_VECTORS_FILE = "vectors.safetensors"
_LABELS_FILE = "labels.safetensors"
_NETWORK_FILE = "network.safetensors"
_CALIBRATION_SENTENCES = 2000
_VECTOR_SPREAD = 0.3  # at the start: little enough for training to move them


class Stage(BaseModel):
    """How a network is trained."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    batch_tokens: int = Field(default=500, gt=0)
    tree_weight: float = Field(default=1, ge=0)  # of the losses on relations and heads
    network: Shape = Shape()
    schedule: Schedule


class Teacher(Stage):
    """A recipe's `[teacher]`. It learns the treebank, and labels text for the parser to learn."""

    encoder: str  # a BERT or a RoBERTa: a hub name or a folder
    encoder_rate: float = Field(default=0.05, gt=0)  # times the schedule's
    max_tokens: int = Field(default=4_000_000, gt=0)  # to label
    gold_repeats: int = Field(default=3, ge=0)  # of the treebank, in each of the parser's epochs


class Recipe(Stage):
    kind: Literal["parser"]
    unlabelled: str | None = None  # a folder of text in the data folder
    max_words: int = Field(default=36_000, gt=1)
    max_traits: int = Field(default=12_000, gt=0)
    vector_width: int = Field(default=64, gt=1)
    teacher: Teacher | None = None

    @property
    def used_teacher(self) -> Teacher | None:
        """Without text to label, there is no use for one."""
        return self.teacher if self.unlabelled else None


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    """Train on EWT, choosing epochs on its dev part. No held-out sentence is trained on."""
    barred = {
        letters(node.form for node in tree)
        for split, file in FILES.items()
        if split != "train" and (data / file).exists()
        for tree in read_treebank(data, split)
    }
    trees = [t for t in read_treebank(data, "train") if letters(n.form for n in t) not in barred]
    if not trees:
        raise InputError(f"Every sentence of {data / FILES['train']} is in a held-out part too.")
    scored = _scored_for_metaphor(data)
    unlabelled = [forms for forms in _unlabelled(recipe, data) if letters(forms) not in barred]
    if not (run / _VECTORS_FILE).exists():
        _prepare(recipe, trees, unlabelled, run)
    # Our tokenizer keeps hyphenated words whole, and the treebank does not.
    trees += [joined for tree in trees if (joined := join_hyphens(tree)) is not tree]
    rows = list(map(Row.of, trees))
    held_out = list(map(Row.of, read_treebank(data, "dev")))
    if teacher := recipe.used_teacher:
        sentences = _sample(unlabelled, teacher.max_tokens)
        if not (run / _LABELS_FILE).exists():
            network, batcher = _untrained(teacher, run, training_device())
            _fit(network, teacher, batcher, rows, held_out, run / "teacher.pt")
            with replacing(run / _LABELS_FILE) as file:
                file.write(save({"labels": torch.from_numpy(label(network, sentences, batcher))}))
        labels = load_file(run / _LABELS_FILE)["labels"].numpy()
        parts = np.split(labels, edges_of(map(len, sentences))[1:-1], axis=1)
        rows = rows * teacher.gold_repeats + list(map(Row, sentences, parts))
    rows = [row for row in rows if letters(row.forms) not in scored]
    network, batcher = _untrained(recipe, run, training_device())
    _fit(network, recipe, batcher, rows, held_out, run / "checkpoint.pt")
    save_file(network.cpu().state_dict(), run / _NETWORK_FILE)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    network, batcher = _untrained(recipe, run, torch.device("cpu"))
    network.load_state_dict(load_file(run / _NETWORK_FILE))
    trees, held_out = read_treebank(data, "train"), read_treebank(data, "dev")
    typical = trees[:: max(1, len(trees) // _CALIBRATION_SENTENCES)]
    batch = batcher.batch([[node.form for node in tree] for tree in typical])
    export_graph(network.eval(), batch, output)
    check_graph(network, batch, output)
    shutil.copyfile(run / VOCABULARY_FILE, output / VOCABULARY_FILE)
    texts = text_files(data / recipe.unlabelled) if recipe.unlabelled else []
    sources = [FILES["train"], *(f"{recipe.unlabelled}/{path.name}" for path in texts)]
    Manifest(kind="parser", recipe=recipe.model_dump(mode="json"), data=sources).write(output)
    parsed = EmbeddedParser(output).parse([[node.form for node in tree] for tree in held_out])
    teacher = recipe.used_teacher.encoder if recipe.used_teacher else None
    card = model_card(recipe.network, teacher, sources, score_parses(parsed.parses(), held_out))
    (output / "README.md").write_text(card, "utf-8")


def _scored_for_metaphor(data: Path) -> set[str]:
    """The sentences of the sets that are there. Stock phrases, such as "Yeah.", are in any text."""
    found: set[str] = set()
    for name in scored_sets(data):
        try:
            found.update(letters(example.forms) for example in read_set(name, data))
        except InputError as error:
            if not isinstance(error.__cause__, FileNotFoundError):
                raise
    return found


def _unlabelled(recipe: Recipe, data: Path) -> Iterator[list[str]]:
    if recipe.unlabelled:
        for _, text in read_documents(data / recipe.unlabelled):
            yield from (list(map(sys.intern, sentence.forms)) for sentence in segment(text))


def _sample(sentences: list[list[str]], max_tokens: int) -> list[list[str]]:
    """Shortest first."""
    return sorted(
        next(slices(Random(0).sample(sentences, len(sentences)), len, max_tokens)), key=len
    )


def _prepare(recipe: Recipe, trees: list[Tree], unlabelled: Iterable[list[str]], run: Path) -> None:
    sentences = chain(([node.form for node in tree] for tree in trees), unlabelled)
    words, vectors = count_vectors(sentences, max_words=recipe.max_words, width=recipe.vector_width)
    vocabulary = learn_vocabulary(trees, words, max_traits=recipe.max_traits)
    run.mkdir(parents=True, exist_ok=True)
    (run / VOCABULARY_FILE).write_text(vocabulary.model_dump_json(), "utf-8")
    save_file({"vectors": torch.from_numpy(vectors) * _VECTOR_SPREAD}, run / _VECTORS_FILE)


def _untrained(stage: Stage, run: Path, device: torch.device) -> tuple[ParserNetwork, Batcher]:
    vocabulary = Vocabulary.model_validate_json((run / VOCABULARY_FILE).read_bytes())
    vectors = load_file(run / _VECTORS_FILE)["vectors"]
    torch.manual_seed(stage.schedule.seed)
    reader = Reader(stage.encoder) if isinstance(stage, Teacher) else None
    network = ParserNetwork(stage.network, vectors, traits=len(vocabulary.traits), reader=reader)
    extract = FeatureExtractor(vocabulary.words, vocabulary.traits)
    return network.to(device), Batcher(extract, device)


def _fit(
    network: ParserNetwork,
    stage: Stage,
    batcher: Batcher,
    rows: list[Row],
    held_out: list[Row],
    checkpoint: Path,
) -> None:
    size, seed = stage.batch_tokens, stage.schedule.seed
    encoder_rate = stage.encoder_rate if isinstance(stage, Teacher) else 1
    task = Task(
        batches=lambda epoch: batcher.varied(rows, tokens=size, seed=f"{seed} {epoch}"),
        loss=lambda pair: network.loss(*pair, tree_weight=stage.tree_weight) / size,
        score=lambda: _score(network, batcher, held_out),
        rate_factor=lambda name: encoder_rate if name.startswith("reader.") else 1,
    )
    fit(network, task, stage.schedule, checkpoint=checkpoint)


def _score(network: ParserNetwork, batcher: Batcher, rows: list[Row]) -> float:
    """The mean of the tags' accuracy and the arguments' F1."""
    found = label(network, [row.forms for row in rows], batcher)
    wanted = np.concatenate([row.labels for row in rows], axis=1)
    accuracy = (found[0] == wanted[0])[wanted[0] != IGNORED].mean()
    found, wanted = found[-2:], wanted[-2:]
    right = ((found == wanted) & (found != 0)).sum()
    return float(accuracy + 2 * right / max(1, (found != 0).sum() + (wanted != 0).sum())) / 2
