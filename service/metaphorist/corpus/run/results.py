"""A whole run into an output folder: each input's files, the tables, the report and `run.json`."""

import dataclasses
import json
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from metaphorist.corpus.report.page import render_report, summarise
from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.job import FolderRun, Score, progress_bar
from metaphorist.corpus.run.ledger import FORMAT_VERSION
from metaphorist.corpus.run.writers import WRITERS, Writer
from metaphorist.corpus.study.spreadsheets import TABLE_FILE, TABLES, write_tables

RECORD_FILE = "run.json"
REPORT_FILE = "report.html"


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
    metadata: str | None


def write_folder(
    corpus: Corpus,
    root: Path,
    scoring: Callable[[list[Writer]], Score],
    settings: RunRecord,
    *,
    output_format: str,
    group_by: str | None,
    tell: Callable[[str], None],
) -> None:
    with closing(OutputFolder(root)) as folder:
        # A format that the folder has is kept up to date, so that its files never disagree.
        present = folder.ledger.suffixes()
        writers = {
            name: writer
            for name, create in WRITERS.items()
            if (writer := create(corpus.columns)).suffix in present
            or name in ("jsonl", output_format)
        }
        job = FolderRun(
            corpus, folder, [*writers.values()], _decisive(settings, [*writers], corpus)
        )
        folder.claim(
            [*job.files, *(f"{table}.csv" for table in TABLES), REPORT_FILE, RECORD_FILE],
            inputs=(item.source.path for item in corpus.inputs),
        )
        record = {
            "format_version": FORMAT_VERSION,
            "metaphorist_version": version("metaphorist"),
            "complete": False,
            **dataclasses.asdict(settings),
            "formats": [*writers],
            "group_by": group_by,
            "inputs": {item.source.name: item.source.label for item in corpus.inputs},
            "failures": corpus.failures,
            "warnings": corpus.warnings,
            "left_from_earlier_runs": job.leftovers,
        }
        _write_record(folder, record)
        for file in folder.ledger.owned():
            if file == REPORT_FILE or TABLE_FILE.fullmatch(file):
                folder.path(file).unlink(missing_ok=True)
        if job.characters_done:
            tell(f"{job.characters_done / corpus.characters:.0%} of the text is already scored.")
        if job.pending:
            with progress_bar(corpus, done=job.characters_done) as bar:
                job.run(scoring([*writers.values()]), bar=bar)
        findings, groups = write_tables(corpus, folder, group_by=group_by)
        stated = {"metaphorist": version("metaphorist"), **dataclasses.asdict(settings)}
        stated["exclude"] = " and ".join(settings.exclude)
        problems = [f"{label} was left out. {cause}" for label, cause in corpus.failures.items()]
        with folder.create(REPORT_FILE) as report:
            report.write(
                render_report(
                    findings,
                    groups,
                    group_by=group_by,
                    settings={
                        k: v for k, v in stated.items() if v not in (None, "") and v is not False
                    },
                    problems=[*problems, *corpus.warnings],
                )
            )
        _write_record(folder, record | {"complete": True})
        if leftovers := job.leftovers:
            tell(
                f"The tables leave out {len(leftovers)} of the folder's files, such as "
                f"{leftovers[0]}: they come from inputs of earlier runs."
            )
    tell(f"{summarise(groups)} See {root / REPORT_FILE}.")


def _decisive(settings: RunRecord, formats: list[str], corpus: Corpus) -> list[object]:
    """What changes an input's files, other than its documents as they are read."""
    has_fixed_columns = "csv" in formats or "vertical" in formats
    return [
        version("metaphorist"),
        settings.model_version,
        settings.threshold,
        settings.line_per_sentence,
        formats,
        corpus.columns if has_fixed_columns else None,
    ]


def _write_record(folder: OutputFolder, record: dict[str, Any]) -> None:
    with folder.create(RECORD_FILE) as file:
        file.write(json.dumps(record, indent=2, ensure_ascii=False) + "\n")
