"""`metaphorist detect`. The exit status is 1 if a file could not be read, and 2 if nothing ran."""

import argparse
import os
import sqlite3
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from metaphorist.corpus.arguments import add_arguments
from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.extractions import Extractions
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.metadata import join_metadata
from metaphorist.corpus.run.readers import Reader
from metaphorist.corpus.run.results import RunRecord, write_folder
from metaphorist.corpus.run.scoring import Scorer, seldom_collecting
from metaphorist.corpus.run.scratch import scratch_folder
from metaphorist.corpus.run.sources import Search, find_sources
from metaphorist.corpus.run.stream import Score, progress_bar, write_stream
from metaphorist.corpus.run.writers import WRITERS, Writer
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.topics import parse_topics
from metaphorist.detector import SHIPPED_MODELS, Detector
from metaphorist.errors import InputError, SetupError
from metaphorist.formats.columns import find_column, list_columns
from metaphorist.parsing.loader import from_anywhere
from metaphorist.pool import Pool
from metaphorist.request import DetectRequest

__all__ = ["add_arguments", "run"]

_WORKERS_FROM_CHARACTERS = 2_000_000  # less is done before processes have paid for their start


def run(arguments: argparse.Namespace) -> int:
    if (arguments.group_by or arguments.topic) and not arguments.output:
        option = "--group-by" if arguments.group_by else "--topic"
        raise InputError(f"{option} shapes the tables and the report. Add --output FOLDER.")
    arguments.topic = parse_topics(arguments.topic)
    if not arguments.inputs and sys.stdin.isatty():
        raise InputError("Name a file or a folder, or - to type a text and end it with Ctrl-D.")
    request = DetectRequest.check({"text": "", "threshold": arguments.threshold})
    detector = Detector.load(
        arguments.model,
        parser=arguments.parser,
        device="cpu" if arguments.ray else arguments.device,
        threads=arguments.threads,
        domains=arguments.domains,
    )
    settings = RunRecord(
        **detector.header(request),
        parser=arguments.parser,
        line_per_sentence=arguments.line_per_sentence,
        exclude=[pattern.pattern for pattern in arguments.exclude or ()],
        text_column=arguments.text_column,
        id_column=arguments.id_column,
        sheet=arguments.sheet,
        speakers=arguments.speakers,
        metadata=arguments.metadata and arguments.metadata.name,
        domains=arguments.domains and arguments.domains.name,
    )
    try:
        with ExitStack() as stack:
            scratch = stack.enter_context(scratch_folder())
            stack.enter_context(seldom_collecting())
            search, folder = _find_inputs(arguments, scratch), None
            if arguments.output:
                folder = stack.enter_context(closing(OutputFolder(arguments.output, tell=_tell)))
                search.sources = folder.name_apart(search.sources)
            corpus = _open_corpus(arguments, search, folder.bookkeeping if folder else scratch)
            if corpus.inputs:
                _write(arguments, corpus, folder, detector, settings)
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, sqlite3.DatabaseError) as error:
        raise SetupError(f"Cannot write to {arguments.output or 'the output'}: {error}") from error
    return _exit_status(corpus)


def _exit_status(corpus: Corpus) -> int:
    if not corpus.inputs:
        return 2
    if corpus.failures:
        _tell(f"{len(corpus.failures):,} of the inputs could not be read: see above.")
    if corpus.records_left_out:
        _tell(f"{corpus.records_left_out:,} of the records could not be read: see above.")
    return 1 if corpus.failures or corpus.records_left_out else 0


def _find_inputs(arguments: argparse.Namespace, scratch: Path) -> Search:
    inputs, output = arguments.inputs or ["-"], arguments.output
    if output and any(Path(given).resolve() == output.resolve() for given in inputs):
        raise InputError(f"{output} is an input. Choose another folder with --output.")
    ignored = [output, *_other_inputs(arguments)] if output else _other_inputs(arguments)
    return find_sources(
        inputs, input_format=arguments.input_format, ignored=ignored, scratch=scratch
    )


def _other_inputs(arguments: argparse.Namespace) -> list[Path]:
    return [path for path in (arguments.metadata, arguments.domains) if path]


def _open_corpus(arguments: argparse.Namespace, search: Search, store: Path) -> Corpus:
    metadata = None
    if arguments.metadata and search.sources:
        metadata = join_metadata(arguments.metadata, search.sources, encoding=arguments.encoding)
    reader = Reader(
        text_column=arguments.text_column,
        id_column=arguments.id_column,
        sheet=arguments.sheet,
        speakers=arguments.speakers,
        line_per_sentence=arguments.line_per_sentence,
        encoding=arguments.encoding,
        exclude=tuple(arguments.exclude or ()),
    )
    corpus = Corpus(
        search,
        reader,
        Extractions(store / "extracted"),
        metadata=metadata,
        line_per_sentence=arguments.line_per_sentence,
    )
    for message in (*corpus.warnings, *map(": ".join, corpus.failures.items())):
        _tell(message)
    return corpus


def _write(
    arguments: argparse.Namespace,
    corpus: Corpus,
    folder: OutputFolder | None,
    detector: Detector,
    settings: RunRecord,
) -> None:
    def scoring(writers: list[Writer]) -> Score:
        scorer = Scorer(
            threshold=settings.threshold,
            line_per_sentence=settings.line_per_sentence,
            writers=writers,
            with_digests=arguments.output is not None,
        )
        if arguments.ray is None:
            is_small = corpus.characters < _WORKERS_FROM_CHARACTERS
            workers = 1 if is_small and arguments.workers is None else arguments.workers
            return partial(scorer.results, Pool(detector, workers=workers))
        from metaphorist.corpus.run.cluster import Worker, score_on_cluster

        model = arguments.model
        worker = Worker(
            model=model if model in SHIPPED_MODELS else str(Path(model).resolve()),
            parser=from_anywhere(arguments.parser),
            device="cuda" if arguments.device == "cuda" else "cpu",
            model_version=settings.model_version,
            lexicon=detector.lexicon if arguments.domains else None,
        )
        return partial(score_on_cluster, arguments.ray, worker, scorer)

    if folder:
        groupings = [_choose_grouping(name, arguments, corpus) for name in arguments.group_by]
        write_folder(
            corpus,
            folder,
            scoring,
            settings,
            output_format=arguments.format or "jsonl",
            study=StudyOptions(
                lexicon=detector.lexicon,
                group_by=tuple(dict.fromkeys(groupings)),
                topics=arguments.topic,
            ),
            scoring_version=detector.scoring_versions[settings.model],
            other_inputs=_other_inputs(arguments),
            tell=_tell,
        )
        return
    corpus.name_files()  # in a folder, each input has files of its own
    is_terminal = sys.stdout.isatty()
    writer = WRITERS[arguments.format or ("highlight" if is_terminal else "jsonl")](corpus.columns)
    with progress_bar(corpus, is_hidden=is_terminal) as bar:
        write_stream(corpus, scoring([writer]), writer, sys.stdout.buffer, bar=bar)


def _choose_grouping(name: str, arguments: argparse.Namespace, corpus: Corpus) -> str:
    """The user's own columns come before our `id` and `file`."""
    if carried := find_column(corpus.columns, name):
        return carried
    if arguments.id_column and find_column([arguments.id_column], name):
        if "id" in corpus.columns:
            raise InputError(
                f"--group-by {name} groups by id, and the inputs have another column named id. "
                "Rename that one, or leave out --id-column."
            )
        return "id"
    if ours := find_column(["id", "file"], name):
        return ours
    choices = [*corpus.columns, "id", "file"]
    raise InputError(
        f"No input has a column named {name}. Add it with --metadata, or "
        f"--group-by one of these: {list_columns(choices)}."
    )


def _tell(message: str) -> None:
    printable = "".join(c if c.isprintable() else "?" for c in message)
    print(f"metaphorist: {printable}", file=sys.stderr)
