"""`metaphorist sample`: words of a corpus to label blind, in a spreadsheet."""

import argparse
from codecs import BOM_UTF8
from pathlib import Path

from metaphorist.corpus.study.validation.drawing import draw
from metaphorist.corpus.study.validation.keys import Frame, Key
from metaphorist.corpus.study.validation.results import Results
from metaphorist.errors import InputError
from metaphorist.formats.cells import encode_rows, text_cell
from metaphorist.labels.sample_sheet import COLUMNS

MAX_SIZE = 1_000_000  # Excel has hardly more rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="from `metaphorist detect --output`")
    add("--size", type=int, default=500, metavar="N", help="how many words (default: 500)")
    add("--output", type=Path, required=True, metavar="FILE.csv", help="a new file")
    add("--seed", type=int, default=1, help="the same seed draws the same words (default: 1)")
    add("--content-words", action="store_true", help="only nouns, verbs, adjectives and adverbs")


def run(arguments: argparse.Namespace) -> int:
    size, output, content_only = arguments.size, arguments.output, arguments.content_words
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"--size is {size}, and must be from 1 to {MAX_SIZE:,}.")
    if output.suffix.lower() != ".csv":
        raise InputError(f"--output is {output}, and must end in .csv. A spreadsheet opens that.")
    results = Results(arguments.folder)
    words = draw(results, size=size, seed=arguments.seed, content_only=content_only)
    if not words:
        raise InputError(f"{arguments.folder} has no words to draw.")
    frame, folder = Frame(content_only, results.fingerprint), str(arguments.folder.resolve())
    rows = []
    for item, word in enumerate(words, start=1):
        key = str(Key(frame, word.document, word.start))
        texts = word.word, "", word.sentence, word.previous_sentence, word.id, key, folder
        rows.append((item, *map(text_cell, texts)))
    _write_new(output, BOM_UTF8 + encode_rows([COLUMNS, *rows]))  # Excel needs the mark
    whole = ", which is all that there are" if len(words) < size else ""
    print(
        f"Wrote {len(words):,} words to {output}{whole}. From the top down, put 1 under gold for "
        f"a metaphor and 0 for a literal use. Then run: metaphorist evaluate --labels {output}"
    )
    return 0


def _write_new(path: Path, content: bytes) -> None:
    try:
        if not (path.is_file() and path.read_bytes() == content):
            with path.open("xb") as file:
                file.write(content)
    except FileExistsError as error:
        raise InputError(
            f"{path} exists already, and may hold your labels. Choose another --output."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
