"""The entry point: from a run's digests to its tables, its figures and its report."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from metaphorist.corpus.report.page import summarise, write_report
from metaphorist.corpus.run.corpus import Corpus
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.census import Census, take_census
from metaphorist.corpus.study.comparisons import compare, write_comparisons
from metaphorist.corpus.study.measures import Measures, MetaphorCounts
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.rates import write_lemmas, write_rates
from metaphorist.corpus.study.study import Study

TABLES = ("documents", "metaphors", "lemmas", "groups", "domains", "comparisons")


class StudyOutcome(NamedTuple):
    """For the terminal."""

    summary: str
    warnings: list[str]


def write_study(
    corpus: Corpus,
    folder: OutputFolder,
    digests: Iterable[tuple[str, bytes]],
    options: StudyOptions,
    *,
    settings: Mapping[str, object],
    problems: Sequence[str],
) -> StudyOutcome:
    """Reads `digests` once, each with the name of its input.

    The report states `settings` and `problems`.
    """
    with take_census(corpus, folder, digests, options) as census:
        counts = MetaphorCounts.of(census)
        comparisons, measures = compare(census, counts), Measures(census, counts)
        study = Study(
            census=census,
            counts=counts,
            uses=write_lemmas(census, folder),
            groups=write_rates(census, measures, comparisons.whole(measures), folder),
            comparisons=comparisons,
        )
        write_comparisons(comparisons, folder)
        unused = _unused_words(census)
        write_report(study, folder, settings=settings, problems=[*unused, *problems])
        return StudyOutcome(summarise(census), unused)


def _unused_words(census: Census) -> list[str]:
    warnings = []
    for topic in census.options.topics:
        if unused := [" ".join(term) for term in topic.terms if term not in census.matches]:
            warnings.append(f"Of the topic {topic.name}, no text has: {', '.join(unused)}.")
    return warnings
