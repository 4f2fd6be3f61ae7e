"""`metaphorist label`: teachers label plain text, for a student's recipe to learn from."""

import argparse
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.model import sigmoid
from metaphorist.text.segmenter import segment
from metaphorist.tokens import Batch, Floats, Parse
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import Shard
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.loop import Computed, mixed_precision, prefetch, training_device
from metaphorist_training.mrbert.network import MrBertNetwork
from metaphorist_training.mrbert.rewriting import Rewriter
from metaphorist_training.mrbert.weights import load_network

_SHARD_CHARACTERS = 1_000_000
_TEST_SETS = ["vua-held-out", "vua-test", "moh-x", "trofi", "reddit"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("teachers", nargs="+", type=Path, metavar="TEACHER", help="a run's `trained` folder")
    add("--text", type=Path, required=True, help="a folder of .txt or .txt.xz files")
    add("--output", type=Path, required=True, help="shards that are there already are kept")
    add("--data", type=Path, default=Path("data"), help="the labelled sets (default: data)")
    add("--leave-out", nargs="*", default=_TEST_SETS, metavar="SET", help="sentences to skip")
    add("--rewrite", metavar="ENCODER", help="label a copy that this masked model has reworded")
    add("--seed", type=int, default=1, help="of the rewording")
    add("--parser", default="embedded")
    add("--workers", type=int, default=0, help="processes that split and parse ahead")


def run(arguments: argparse.Namespace) -> int:
    device = training_device()
    parser = load_parser(arguments.parser)
    examples = (e for name in arguments.leave_out for e in read_set(name, arguments.data))
    left_out = {_fingerprint(example.forms) for example in examples}
    texts = _shuffled_texts(arguments.text)
    arguments.output.mkdir(parents=True, exist_ok=True)
    paths = [arguments.output / f"{number:04}.npz" for number in range(len(texts))]
    missing = [number for number, path in enumerate(paths) if not path.exists()]

    def prepare(number: int) -> tuple[int, list[list[str]], list[Parse]]:
        distinct = {_fingerprint(s.forms): s.forms for s in segment(texts[number])}
        sentences = [forms for key, forms in distinct.items() if key and key not in left_out]
        return number, sentences, parser.parse(sentences).parses()

    teachers = [load_network(folder).to(device) for folder in arguments.teachers]
    rewriter = Rewriter(arguments.rewrite, device) if arguments.rewrite else None
    prepared = prefetch(Computed(prepare, missing), workers=arguments.workers)
    for number, sentences, parses in tqdm(prepared, total=len(missing), unit="shard"):
        with mixed_precision(device):
            if rewriter is not None:
                sentences = rewriter.rewrite(sentences, parses, seed=arguments.seed << 20 | number)
            logits, novelties = teach(teachers, sentences, parses)
        Shard.pack(sentences, parses, logits=logits, novelties=novelties).save(paths[number])
    return 0


def teach(
    teachers: Sequence[MrBertNetwork], sentences: Sequence[list[str]], parses: Sequence[Parse]
) -> tuple[Floats, Floats]:
    """Each token's logit and novelty, averaged over the teachers and, on verbs, both heads."""
    answers = [teacher.logits(Batch.of(sentences, parses)) for teacher in teachers]
    logits = np.nanmean([head for a in answers for head in (a.token, a.relation)], axis=0)
    return logits, sigmoid(np.mean([answer.columns[:, 1] for answer in answers], axis=0))


def _shuffled_texts(folder: Path) -> list[str]:
    """A text per shard, each a sample of all the sources, so that any few shards are varied."""
    paragraphs = [part for _, text in read_documents(folder) for part in text.split("\n\n")]
    random.Random(0).shuffle(paragraphs)
    count = -(-sum(map(len, paragraphs)) // _SHARD_CHARACTERS)
    return ["\n\n".join(paragraphs[number::count]) for number in range(count)]


def _fingerprint(forms: Iterable[str]) -> str:
    return "".join(filter(str.isalnum, "".join(forms).lower()))
