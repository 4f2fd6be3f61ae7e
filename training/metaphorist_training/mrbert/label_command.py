"""`metaphorist label`: teachers label plain text, for a student's recipe to learn from."""

import argparse
import random
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from metaphorist.errors import InputError
from metaphorist.parsing.loader import load_parser
from metaphorist.text.forms import letters
from metaphorist.text.segmenter import from_tokens, segment
from metaphorist_training.datasets.marked import read_marked
from metaphorist_training.datasets.sets import SET_NAMES, read_set, scored_sets
from metaphorist_training.datasets.unlabelled import read_documents
from metaphorist_training.loop import Computed, mixed_precision, prefetch, training_device
from metaphorist_training.mrbert.blend import Blend
from metaphorist_training.mrbert.rewriting import Rewriter

_SHARD_CHARACTERS = 1_000_000
_TYPICAL_SENTENCES = 2000  # that fix the states' principal components

_Passage = str | list[str]  # a paragraph, or a sentence's forms


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "teachers",
        nargs="+",
        metavar="TEACHER[,TEACHER...]",
        help="a teacher's folder, or a family of several that take turns; families are averaged",
    )
    add("--weights", nargs="+", type=float, metavar="W", help="of each family (default: equal)")
    add("--text", type=Path, help="a folder of .txt or .txt.xz files")
    add("--sets", nargs="+", default=[], metavar="SET", help="sets, `written` or marked files")
    add("--output", type=Path, required=True, help="shards that are there already are kept")
    add("--data", type=Path, default=Path("data"), help="the labelled sets (default: data)")
    add("--leave-out", nargs="*", metavar="SET", help="to skip (default: every set that is scored)")
    add("--rewrite", metavar="ENCODER", help="label a copy that this masked model has reworded")
    add("--copies", type=int, default=1, metavar="N", help="of the reworded text (default: 1)")
    add("--seed", type=int, default=1, help="of the rewording")
    add("--states", type=int, default=0, metavar="N", help="keep N components of a hidden layer")
    add("--state-layer", type=int, metavar="L", help="default: three quarters of the way up")
    add("--parser", default="embedded", help="finds the content words to reword")
    add("--workers", type=int, default=0, help="processes that split text ahead")


def run(arguments: argparse.Namespace) -> int:
    if not arguments.text and not arguments.sets:
        raise InputError("There is nothing to label. Give --text or --sets.")
    if arguments.copies < 1 or (arguments.copies > 1 and not arguments.rewrite):
        raise InputError("--copies must be 1, or more together with --rewrite.")
    data, device = arguments.data, training_device()
    skipped = scored_sets(data) if arguments.leave_out is None else arguments.leave_out
    left_out = {"", *(letters(forms) for name in skipped for forms in _sentences(name, data))}
    parts = _shuffled_parts(arguments) * arguments.copies
    arguments.output.mkdir(parents=True, exist_ok=True)
    paths = [arguments.output / f"{number:04}.npz" for number in range(len(parts))]
    missing = [number for number, path in enumerate(paths) if not path.exists()]

    def kept(sentences: Iterable[list[str]]) -> list[list[str]]:
        distinct = {letters(forms): forms for forms in sentences}
        return [forms for key, forms in distinct.items() if key not in left_out]

    def split(number: int) -> tuple[int, list[list[str]]]:
        text = "\n\n".join(passage for passage in parts[number] if isinstance(passage, str))
        ready = [passage for passage in parts[number] if isinstance(passage, list)]
        return number, kept([sentence.forms for sentence in segment(text)] + ready)

    blend = _blend(arguments)
    parser = load_parser(arguments.parser)
    rewriter = Rewriter(arguments.rewrite, device) if arguments.rewrite else None
    prepared = prefetch(Computed(split, missing), workers=arguments.workers)
    for number, sentences in tqdm(prepared, total=len(missing), unit="shard"):
        if rewriter is not None and sentences:
            with mixed_precision(device):
                seed = arguments.seed << 20 | number
                sentences = kept(rewriter.rewrite(parser.parse(sentences), seed=seed))
        if sentences:
            blend.label(sentences, turn=number).save(paths[number])
    return 0


def _blend(arguments: argparse.Namespace) -> Blend:
    families = [[Path(folder) for folder in names.split(",")] for names in arguments.teachers]
    typical = _sentences("vua-train", arguments.data) if arguments.states else []
    return Blend(
        families,
        arguments.weights or [1] * len(families),
        components=arguments.states,
        layer=arguments.state_layer,
        typical=typical[:: 1 + len(typical) // _TYPICAL_SENTENCES],
    )


def _shuffled_parts(arguments: argparse.Namespace) -> list[list[_Passage]]:
    """A part per shard, each a sample of all the sources, so that any few shards are varied."""
    documents = read_documents(arguments.text) if arguments.text else ()
    passages: list[_Passage] = [part for _, text in documents for part in text.split("\n\n")]
    passages += [forms for name in arguments.sets for forms in _sentences(name, arguments.data)]
    random.Random(0).shuffle(passages)
    characters = sum(len(p if isinstance(p, str) else " ".join(p)) for p in passages)
    count = -(-characters // _SHARD_CHARACTERS)
    return [passages[number::count] for number in range(count)]


def _sentences(name: str, data: Path) -> list[list[str]]:
    labelled = read_set(name, data) if name in SET_NAMES else read_marked(name, data)
    return [sentence.forms for sentence in from_tokens(own.tokens for own in labelled)]
