"""A whole run into an output folder: each input's files, the tables, the report and `run.json`."""

import dataclasses
import json
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from metaphorist.corpus.report.page import REPORT_FILE
from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.job import FolderRun
from metaphorist.corpus.run.ledger import FORMAT_VERSION
from metaphorist.corpus.run.plan import RunKeys, plan
from metaphorist.corpus.run.stream import Score, progress_bar
from metaphorist.corpus.run.writers import WRITERS, Writer
from metaphorist.corpus.study.digest import DIGEST_VERSION
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.tables import TABLES, write_study
from metaphorist.domains.lexicon import Lexicon

RECORD_FILE = "run.json"


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunRecord:
    """What an output folder records of the run that wrote it."""

    model: str
    model_version: str
    threshold: float
    offset_unit: str
    parser: str
    line_per_sentence: bool
    exclude: list[str]
    text_column: str | None
    id_column: str | None
    sheet: str | None
    speakers: bool
    metadata: str | None
    domains: str | None


def write_folder(
    corpus: Corpus,
    folder: OutputFolder,
    scoring: Callable[[list[Writer]], Score],
    settings: RunRecord,
    *,
    output_format: str,
    study: StudyOptions,
    scoring_version: str,
    other_inputs: Iterable[Path],
    tell: Callable[[str], None],
) -> None:
    """`other_inputs` are files that the run has read beside the corpus, and must not replace."""
    formats = _formats(corpus, folder, output_format)
    writers = [*formats.values()]
    files = [item.source.name + writer.suffix for item in corpus.inputs for writer in writers]
    folder.claim(
        [*files, *(f"{table}.csv" for table in TABLES), REPORT_FILE, RECORD_FILE],
        inputs=[*(item.source.path for item in corpus.inputs), *other_inputs],
    )
    folder.clear_summaries()
    record = _record(corpus, folder, settings, study, [*formats])
    _write_record(folder, record)

    recipe = _recipe(corpus, settings, formats, study.lexicon, scoring_version)
    tasks = plan(corpus.inputs, folder, recipe)
    if done := sum(task.characters_scored for task in tasks):
        tell(f"{100 * done // corpus.characters}% of the text is already scored.")
    job = FolderRun(corpus, folder, writers, study.lexicon)
    with (
        progress_bar(corpus, done=done) as bar,
        closing(job.run(tasks, scoring(writers), on_scored=bar.update)) as digests,
    ):
        summary, warnings = write_study(
            corpus, folder, digests, study, settings=_stated(settings), problems=_problems(corpus)
        )
    _write_record(folder, record | {"complete": True})

    if leftovers := record["left_from_earlier_runs"]:
        warnings.append(
            f"The tables leave out {len(leftovers):,} of the folder's files, such as "
            f"{leftovers[0]}: they come from inputs of earlier runs."
        )
    for message in (*warnings, f"{summary} See {folder.path(REPORT_FILE)}."):
        tell(message)


def _record(
    corpus: Corpus,
    folder: OutputFolder,
    settings: RunRecord,
    study: StudyOptions,
    formats: list[str],
) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "metaphorist_version": version("metaphorist"),
        "complete": False,
        **dataclasses.asdict(settings),
        "formats": formats,
        **study.record(),
        "inputs": {item.source.name: item.source.label for item in corpus.inputs},
        "failures": corpus.failures,
        "warnings": corpus.warnings,
        "left_from_earlier_runs": _leftovers(corpus, folder),
        "kept": folder.kept,  # it grows as the run goes on
    }


def _stated(settings: RunRecord) -> dict[str, object]:
    """The settings that the report names."""
    stated = {"metaphorist": version("metaphorist"), **dataclasses.asdict(settings)}
    stated["exclude"] = " and ".join(settings.exclude)
    return {k: v for k, v in stated.items() if v not in (None, "") and v is not False}


def _problems(corpus: Corpus) -> list[str]:
    failures = (f"{label} was left out. {cause}" for label, cause in corpus.failures.items())
    return [*failures, *corpus.warnings]


def _formats(corpus: Corpus, folder: OutputFolder, output_format: str) -> dict[str, Writer]:
    """A format that the folder has is kept up to date, so that its files never disagree."""
    present = {suffix for attempt in folder.ledger.attempts() for suffix in attempt.checksums}
    return {
        name: writer
        for name, create in WRITERS.items()
        if (writer := create(corpus.columns)).suffix in present or name in ("jsonl", output_format)
    }


def _recipe(
    corpus: Corpus,
    settings: RunRecord,
    formats: dict[str, Writer],
    lexicon: Lexicon,
    scoring_version: str,
) -> RunKeys:
    has_fixed_columns = "csv" in formats or "vertical" in formats
    return RunKeys(
        suffixes=[writer.suffix for writer in formats.values()],
        scoring=[
            version("metaphorist"),
            scoring_version,
            settings.threshold,
            settings.line_per_sentence,
        ],
        writing=[DIGEST_VERSION, lexicon.version, corpus.columns if has_fixed_columns else None],
    )


def _leftovers(corpus: Corpus, folder: OutputFolder) -> list[str]:
    """Results of earlier runs whose inputs are not among this run's."""
    names = {item.source.name for item in corpus.inputs}
    others = (a for a in folder.ledger.attempts() if a.is_finished and a.name not in names)
    files = (attempt.name + suffix for attempt in others for suffix in attempt.checksums)
    return [file for file in files if folder.path(file).exists()]


def _write_record(folder: OutputFolder, record: dict[str, Any]) -> None:
    with folder.create(RECORD_FILE) as file:
        file.write(json.dumps(record, indent=2, ensure_ascii=False) + "\n")
