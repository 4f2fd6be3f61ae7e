"""Training and exporting the embedded parser."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from random import Random
from typing import Literal

import torch
from pydantic import BaseModel, ConfigDict, Field
from safetensors.torch import load_file, save_file

from metaphorist.errors import InputError
from metaphorist.parsing.embedded import EmbeddedParser
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import Manifest
from metaphorist.text.segmenter import segment
from metaphorist_training.datasets.treebank import FILES, Tree, read_treebank
from metaphorist_training.datasets.unlabelled import read_documents, text_files
from metaphorist_training.loop import Schedule, Task, fit, training_device
from metaphorist_training.parser.batches import RELATIONS, TreeBatcher
from metaphorist_training.parser.evaluation import score_parses
from metaphorist_training.parser.export import check_graph, export_graph, model_card
from metaphorist_training.parser.neighbour_counts import count_vectors
from metaphorist_training.parser.network import (
    IGNORED,
    VECTOR_SCALE,
    Batch,
    ParserNetwork,
    Shape,
    best_arguments,
)
from metaphorist_training.parser.vocabulary import learn_vocabulary

_VECTORS_FILE = "vectors.safetensors"
_NETWORK_FILE = "network.safetensors"


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["parser"]
    unlabelled: str | None = None  # a folder of text in the data folder, for the word vectors
    max_words: int = Field(default=36_000, gt=1)
    max_traits: int = Field(default=12_000, gt=0)
    batch_tokens: int = Field(default=500, gt=0)
    network: Shape = Shape()
    schedule: Schedule


def train(recipe: Recipe, *, data: Path, run: Path) -> None:
    """Train on EWT, choosing the epoch on its dev part. No held-out sentence is trained on."""
    held_out = read_treebank(data, "dev")
    barred = {
        _letters(node.form for node in tree)
        for split, file in FILES.items()
        if split != "train" and (data / file).exists()
        for tree in read_treebank(data, split)
    }
    trees = [t for t in read_treebank(data, "train") if _letters(n.form for n in t) not in barred]
    if not trees:
        raise InputError(f"Every sentence of {data / FILES['train']} is in a held-out part too.")
    if not (run / _VECTORS_FILE).exists():
        unlabelled = (f for f in _unlabelled(recipe, data) if _letters(f) not in barred)
        _prepare(recipe, trees, unlabelled, run)
    network, vocabulary = _untrained(recipe, run)
    device = training_device()
    extract = FeatureExtractor(vocabulary.words, vocabulary.traits)
    batcher = TreeBatcher(trees, extract, batch_tokens=recipe.batch_tokens)
    held_out_batches = TreeBatcher(held_out, extract, batch_tokens=2048).plain()

    def moved(batch: Batch) -> Batch:
        return Batch(*(field.to(device) for field in batch))

    task = Task(
        batches=lambda epoch: batcher.varied(Random(f"{recipe.schedule.seed} {epoch}")),
        loss=lambda batch: network.loss(moved(batch)) / recipe.batch_tokens,
        score=lambda: _score(network, [moved(batch) for batch in held_out_batches]),
    )
    fit(network.to(device), task, recipe.schedule, checkpoint=run / "checkpoint.pt")
    save_file(network.cpu().state_dict(), run / _NETWORK_FILE)


def export(recipe: Recipe, *, data: Path, run: Path, output: Path) -> None:
    network, vocabulary = _untrained(recipe, run)
    network.load_state_dict(load_file(run / _NETWORK_FILE))
    export_graph(network.eval(), output)
    held_out = read_treebank(data, "dev")
    sentences = [[node.form for node in tree] for tree in held_out]
    extract = FeatureExtractor(vocabulary.words, vocabulary.traits)
    check_graph(network, output, extract, sentences[:200])
    (output / VOCABULARY_FILE).write_text(vocabulary.model_dump_json(), "utf-8")
    texts = text_files(data / recipe.unlabelled) if recipe.unlabelled else []
    sources = [FILES["train"], *(f"{recipe.unlabelled}/{path.name}" for path in texts)]
    Manifest(kind="parser", recipe=recipe.model_dump(mode="json"), data=sources).write(output)
    scores = score_parses(EmbeddedParser(output).parse(sentences).parses(), held_out)
    (output / "README.md").write_text(model_card(recipe.network, sources, scores), "utf-8")


def _letters(forms: Iterable[str]) -> str:
    """The same for a sentence however it is tokenized or cased."""
    return "".join(filter(str.isalnum, "".join(forms))).lower()


def _unlabelled(recipe: Recipe, data: Path) -> Iterator[list[str]]:
    if recipe.unlabelled:
        for _, text in read_documents(data / recipe.unlabelled):
            yield from (sentence.forms for sentence in segment(text))


def _prepare(recipe: Recipe, trees: list[Tree], unlabelled: Iterable[list[str]], run: Path) -> None:
    sentences = chain(([node.form for node in tree] for tree in trees), unlabelled)
    words, vectors = count_vectors(
        sentences, max_words=recipe.max_words, width=recipe.network.vector_width
    )
    vocabulary = learn_vocabulary(trees, words, max_traits=recipe.max_traits)
    run.mkdir(parents=True, exist_ok=True)
    (run / VOCABULARY_FILE).write_text(vocabulary.model_dump_json(), "utf-8")
    # Half the variance keeps the rare large values within int8.
    narrow = (torch.from_numpy(vectors) / VECTOR_SCALE / 2).round().clamp(-127, 127)
    save_file({"vectors": narrow.to(torch.int8)}, run / _VECTORS_FILE)


def _untrained(recipe: Recipe, run: Path) -> tuple[ParserNetwork, Vocabulary]:
    vocabulary = Vocabulary.model_validate_json((run / VOCABULARY_FILE).read_bytes())
    vectors = load_file(run / _VECTORS_FILE)["vectors"]
    torch.manual_seed(recipe.schedule.seed)
    sizes = {"traits": len(vocabulary.traits), "relations": len(RELATIONS)}
    return ParserNetwork(recipe.network, vectors, **sizes), vocabulary


def _score(network: ParserNetwork, batches: list[Batch]) -> float:
    """The mean of the tags' accuracy and the arguments' F1."""
    counts = torch.zeros(4)
    for batch in batches:
        outputs = network(batch.features)
        found = best_arguments(outputs.arcs)
        wanted = torch.full_like(found, -1)
        sentence, token = torch.nonzero(batch.roles >= 0, as_tuple=True)
        wanted[sentence, batch.roles[sentence, token], batch.heads[sentence, token]] = token
        tallies = [
            (outputs.tags.argmax(2) == batch.tags).sum(),
            (batch.tags != IGNORED).sum(),
            2 * ((found == wanted) & (found >= 0)).sum(),
            (found >= 0).sum() + (wanted >= 0).sum(),
        ]
        counts += torch.stack(tallies).cpu()
    return float((counts[::2] / counts[1::2].clamp(min=1)).mean())
