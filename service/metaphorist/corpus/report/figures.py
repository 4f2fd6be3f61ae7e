"""The report's figures: density by group, and domains by topic and group."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.report.drawing import COLOURS, Drawing, Point
from metaphorist.corpus.report.findings import Count
from metaphorist.corpus.report.wording import NO_VALUE, Interval, Unit, counted, link
from metaphorist.corpus.study.groups import as_number
from metaphorist.corpus.study.measures import Measure
from metaphorist.corpus.study.statistics import Estimate, Sample
from metaphorist.corpus.study.study import Study
from metaphorist.corpus.study.topics import ALL

_MIN_SERIES_POINTS = 6
_MAX_SERIES_POINTS = 2000
_MAX_ROWS = 100
_MAX_DOMAINS = 20
_MAX_GROUPED_DOMAINS = 8


class Figure(NamedTuple):
    file: str
    drawing: Drawing
    note: str


def density_figures(study: Study) -> list[Figure]:
    """Numbers, such as years, run along an axis; other groups get a row each."""
    both = (
        _density(study, Measure("density", ALL), study.groups.density),
        _density(study, Measure("content_density", ALL), study.groups.content_density),
    )
    return [figure for figure in both if figure]


def domain_figures(study: Study) -> dict[str, list[Figure]]:
    """By topic."""
    taken: set[str] = set()
    figures = {}
    for topic in study.comparisons.measures.topics:
        figures[topic] = [
            figure._replace(file=_file_name(figure.file, taken))
            for figure in _domains(study, topic)
        ]
    return figures


def group_link(study: Study, measure: Measure, group: int) -> str:
    groups = study.census.groups
    values = (own[at] for own, at in zip(groups.values, groups.members[group], strict=True))
    return link(measure, enumerate(values))


def _density(study: Study, measure: Measure, density: Estimate) -> Figure | None:
    groups, names, unit = study.census.groups, study.census.groups.names, Unit.of(measure)
    by_size = np.argsort(-study.groups.tallies[:, 0], kind="stable")
    by_size = by_size[~np.isnan(density.value[by_size])]
    if not len(by_size):
        return None
    shown = sorted(group for group in by_size[:_MAX_SERIES_POINTS].tolist() if names[group])
    places = [n for group in shown if (n := as_number(names[group])) is not None]
    is_series = len(set(places)) == len(shown) >= _MIN_SERIES_POINTS
    if not is_series:
        shown = sorted(by_size[:_MAX_ROWS].tolist())
    labels, points = [names[group] or NO_VALUE for group in shown], []
    for group, label in zip(shown, labels, strict=True):
        interval = Interval.at(density, group)
        documents = counted(study.groups.documents[group], "document")
        title = f"{label}: {unit.describe(interval)}, {documents}"
        points.append(Point(interval, title, group_link(study, measure, group)))
    by = f" by {' and '.join(groups.columns)}" if groups.columns else ""
    drawing = Drawing(f"Density{by}{': content words' * (measure.per != 'word')}", unit)
    if is_series:
        drawing.series(places, points)
    else:
        rows = [(label, [point]) for label, point in zip(labels, points, strict=True)]
        drawing.rows(rows, from_zero=len(rows) == 1)
    note = ""
    if len(shown) < len(by_size):
        note = (
            f"The largest {len(shown):,} of {len(by_size):,} groups"
            f"{' that are numbers' * is_series}. groups.csv has them all."
        )
    return Figure(f"{measure.kind.replace('_', '-')}.svg", drawing, note)


def _domains(study: Study, topic: str) -> Iterator[Figure]:
    comparisons, measures = study.comparisons, study.comparisons.measures
    whole = comparisons.tables[0].marked[0]
    ranked = sorted(measures.places("domain", topic).tolist(), key=lambda at: -whole.count[at])
    ranked = [at for at in ranked if whole.count[at]]
    if not ranked:
        return
    unit = Unit.of(measures[ranked[0]])
    title, file = ("Source domains", "domains")
    if topic != ALL:
        title, file = f"{topic}: source domains", f"domains {topic}"

    def point(at: int, sample: Sample, among: tuple[int, str] | None = None) -> Point:
        count = Count.of(
            measures[at], sample[at], whole[at], link(measures[at], [among] if among else [])
        )
        name = measures[at].item + (f", {among[1]}" if among else "")
        title = f"{name}: {unit.describe(count.rate)}, {counted(count.count, 'metaphor')}"
        return Point(count.rate, title, count.link)

    def note(shown: list[int]) -> str:
        return f"The commonest {len(shown)} of {len(ranked)} domains." * (shown != ranked)

    drawing, shown = Drawing(title, unit), ranked[:_MAX_DOMAINS]
    drawing.rows([(measures[at].item, [point(at, whole)]) for at in shown])
    yield Figure(file, drawing, note(shown))

    shown = ranked[:_MAX_GROUPED_DOMAINS]
    for column, name in enumerate(study.census.groups.columns):
        values, table = comparisons.plan.values[column], comparisons.tables[column + 1].marked
        if len(values) < 2:
            continue
        drawing, remark = Drawing(f"{title} by {name}", unit), note(shown)
        grid = [[point(at, table[n], (column, v)) for at in shown] for n, v in enumerate(values)]
        domains = [measures[at].item for at in shown]
        if len(values) <= len(COLOURS):
            drawing.rows(list(zip(domains, zip(*grid, strict=True), strict=True)), values)
        else:
            drawing.grid(domains, list(zip(values, grid, strict=True)))
            remark += " It shows no intervals, and the cells of small groups are unsure."
        if len(values) < (named := sum(map(bool, study.census.groups.values[column]))):
            remark += f" The largest {len(values)} of {named:,} values."
        yield Figure(f"{file} by {name}", drawing, remark)


def _file_name(name: str, taken: set[str]) -> str:
    """Safe on any file system, whatever the user named a topic or a column."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = file = "-".join(re.findall("[a-z0-9]+", plain))[:100]
    number = 1
    while file in taken:
        number += 1
        file = f"{stem}-{number}"
    taken.add(file)
    return f"{file}.svg"
