"""The command line of `metaphorist detect`."""

import argparse
import io
import re
from pathlib import Path
from typing import get_args

from metaphorist.corpus.run.writers import WRITERS
from metaphorist.detector import SHIPPED_MODELS
from metaphorist.formats.opening import DEFAULT_ENCODING
from metaphorist.formats.registry import FORMATS
from metaphorist.runtime.sessions import DeviceChoice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="FILE|FOLDER|-",
        help="text, Word, PDF, tables, web pages, subtitles and more (default: standard input)",
    )
    add = parser.add_argument_group("reading").add_argument
    add("--text-column", metavar="C", help="the column or JSON key of the text (default: text)")
    add("--id-column", metavar="C", help="the one that names a document (default: id, if any)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: all that have the text)")
    add(
        "--metadata",
        type=Path,
        action=_Once,
        metavar="FILE",
        help="a table with a row for each input file",
    )
    add(
        "--exclude",
        type=_pattern,
        action="append",
        metavar="REGEX",
        help=r"leave out what matches, such as '\[.*?\]'; may be repeated",
    )
    add("--speakers", action="store_true", help="make each turn of a transcript a document")
    add("--line-per-sentence", action="store_true", help="take each line as one sentence")
    add("--input-format", choices=FORMATS, help="default: by each file's content and suffix")
    add(
        "--encoding",
        type=_encoding,
        default=DEFAULT_ENCODING,
        help="of files that are not UTF-8 or UTF-16 (default: cp1252)",
    )
    add = parser.add_argument_group("scoring").add_argument
    add(
        "--model",
        default=SHIPPED_MODELS[0],
        metavar="NAME|FOLDER",
        help=f"{' (the default), '.join(SHIPPED_MODELS)}, or a model's folder",
    )
    add("--threshold", type=float, metavar="P", help="from 0 to 1 (default: the model's own)")
    add(
        "--domains",
        type=Path,
        action=_Once,
        metavar="FILE",
        help="a table of lemma and domain that adds to or overrides the shipped source domains",
    )
    add("--parser", default="embedded", help="embedded (the default), stanza, or a parser's folder")
    add("--device", choices=get_args(DeviceChoice), default="auto", help="default: auto")
    add("--threads", type=int, metavar="N", help="default: the usable cores")
    add("--workers", type=int, metavar="N", help="processes (default: by the threads and model)")
    add("--ray", metavar="ADDRESS", help="score on the Ray cluster at HOST:PORT, or auto")
    add = parser.add_argument_group("writing").add_argument
    add("--format", choices=WRITERS, help="default: highlight on a terminal, otherwise jsonl")
    add(
        "--output",
        type=Path,
        metavar="FOLDER",
        help="write results, tables and a report there; run again, it does only what is missing",
    )
    add = parser.add_argument_group("studying, with --output").add_argument
    add(
        "--group-by",
        action="append",
        default=[],
        metavar="C",
        help="compare the documents by a column, id or file; repeat it to cross columns",
    )
    add(
        "--topic",
        action="append",
        default=[],
        metavar="NAME=WORD,WORD",
        help="count the metaphors about these words or phrases; may be repeated",
    )


def _pattern(text: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error
    if re.fullmatch(r"\[[^\W\d_]{3,}\.?\]", text):
        raise argparse.ArgumentTypeError(
            rf"{text} matches each of those letters on its own. Write '\{text[:-1]}\]'."
        )
    return pattern


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(f"there is no encoding {name}") from error
    return name


class _Once(argparse.Action):
    """For a file, where a second one would silently take the place of the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if (first := getattr(namespace, self.dest)) not in (None, values):
            raise argparse.ArgumentError(self, f"takes one file: merge {first} and {values}")
        setattr(namespace, self.dest, values)
