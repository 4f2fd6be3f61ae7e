"""comparisons.csv: each measure tested in each contrast, with one correction over them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.cells import cell, number_cells
from metaphorist.corpus.study.census import Census
from metaphorist.corpus.study.contrasts import MIN_DOCUMENTS, Contrast, Plan, plan_contrasts
from metaphorist.corpus.study.measures import Measure, Measures, MeasureTable, MetaphorCounts
from metaphorist.corpus.study.sheets import CsvTable
from metaphorist.corpus.study.statistics import (
    LEVEL,
    Doubles,
    Estimate,
    Sample,
    compare_counts,
    corrected,
    p_value,
)
from metaphorist.tokens import Indices, Mask

MIN_METAPHORS = 5  # on both sides together, for a domain or a lemma to be tested
MAX_LEMMAS = 1000
MAX_TOPIC_LEMMAS = 200
THE_REST = "(the rest)"

_COLUMNS = (
    *("column", "group_a", "group_b", "within", "topic", "measure", "item", "pos", "per"),
    *(f"{name}_{side}" for side in "ab" for name in ("n_documents", "count", "total")),
    *("rate_a", "rate_b", "difference", "difference_low", "difference_high"),
    *("ratio", "ratio_low", "ratio_high", "p", "p_adjusted"),
    *("summed_difference", "summed_p", "summed_p_adjusted", "holds"),
)


@dataclass(frozen=True)
class Tests:
    """Each array has an item per test."""

    contrasts: Indices
    measures: Indices
    a: Sample
    b: Sample
    difference: Estimate
    ratio: Estimate
    p: Doubles
    p_adjusted: Doubles
    summed_difference: Doubles
    summed_p: Doubles
    summed_p_adjusted: Doubles

    @property
    def is_significant(self) -> Mask:
        return self.p_adjusted < LEVEL

    @property
    def holds(self) -> Mask:
        """Whether summed probabilities show the same, so that the threshold does not decide it."""
        agrees = self.summed_difference * self.difference.value > 0
        return self.is_significant & agrees & (self.summed_p_adjusted < LEVEL)


@dataclass(frozen=True)
class Comparisons:
    plan: Plan
    measures: Measures
    tables: list[MeasureTable]  # for each of the plan's partitions
    tests: Tests

    def whole(self, measures: Sequence[Measure]) -> Sample:
        """Their marked counts in the whole corpus."""
        places = {measure: place for place, measure in enumerate(self.measures)}
        return self.tables[0].marked[0, [places[measure] for measure in measures]]


def compare(census: Census, counts: MetaphorCounts) -> Comparisons:
    plan = plan_contrasts(census)
    limits = [MAX_LEMMAS, *[MAX_TOPIC_LEMMAS] * len(census.options.topics)]
    lemmas = [
        counts.commonest(slot, census.is_content, least=MIN_METAPHORS)[:limit]
        for slot, limit in enumerate(limits if plan.contrasts else ())
    ]
    measures = Measures(census, counts, lemmas)
    tables = measures.tabulate(plan.partitions)
    return Comparisons(plan, measures, tables, _test(plan.contrasts, measures, tables))


def write_comparisons(comparisons: Comparisons, folder: OutputFolder) -> None:
    """The smallest corrected p comes first."""
    tests = comparisons.tests
    order = np.lexsort((tests.p, tests.p_adjusted))
    contrasts = [
        ",".join(map(cell, (c.column, c.a, c.b or THE_REST, _within(c))))
        for c in comparisons.plan.contrasts
    ]
    measures = [
        ",".join(map(cell, (m.topic, m.kind, m.item, m.pos, m.per))) for m in comparisons.measures
    ]
    whole = [n for side in (tests.a, tests.b) for n in (side.documents, side.count, side.size)]
    figures = [
        *(side.count / side.size for side in (tests.a, tests.b)),
        *(*tests.difference, *tests.ratio, tests.p, tests.p_adjusted),
        *(tests.summed_difference, tests.summed_p, tests.summed_p_adjusted),
    ]
    holds = np.where(tests.is_significant, np.where(tests.holds, "true", "false"), "")
    with CsvTable(folder, "comparisons", _COLUMNS) as sheet:
        sheet.add(
            map(contrasts.__getitem__, tests.contrasts[order].tolist()),
            map(measures.__getitem__, tests.measures[order].tolist()),
            number_cells(np.stack(whole, axis=1)[order].astype(np.int64)),
            number_cells(np.stack(figures, axis=1)[order]),
            holds[order].tolist(),
        )


def _within(contrast: Contrast) -> str:
    return "; ".join(f"{column}={value}" for column, value in contrast.within)


def _test(
    contrasts: Sequence[Contrast], measures: Measures, tables: Sequence[MeasureTable]
) -> Tests:
    is_density = np.array([not measure.item for measure in measures])
    numbers: dict[tuple[str, str], int] = {}
    kinds = np.array(
        [numbers.setdefault((m.kind if m.item else "", m.topic), len(numbers)) for m in measures]
    )
    places = [np.empty((3, 0), np.int64)]
    samples = [[tables[0].marked[0, :0]] * 4]
    for number, contrast in enumerate(contrasts):
        sides = (contrast.parts_a, contrast.parts_b)
        own = [sample.total(parts) for sample in tables[contrast.partition] for parts in sides]
        a, b = own[:2]
        is_frequent = a.count + b.count >= np.where(is_density, 1, MIN_METAPHORS)
        (at,) = (is_frequent & (np.minimum(a.documents, b.documents) >= MIN_DOCUMENTS)).nonzero()
        places.append(
            np.array([np.full(len(at), number), at, kinds[at] * 2 + bool(contrast.within)])
        )
        samples.append([sample[at] for sample in own])
    contrast_of, measure_of, families = np.concatenate(places, axis=1)
    a, b, summed_a, summed_b = map(Sample.stack, zip(*samples, strict=True))
    gap = compare_counts(a, b, is_share=measures.is_share[measure_of])
    summed_p = p_value(summed_a, summed_b)  # these may vary less than counts of independent words
    return Tests(
        contrasts=contrast_of,
        measures=measure_of,
        a=a,
        b=b,
        difference=gap.difference,
        ratio=gap.ratio,
        p=gap.p,
        p_adjusted=corrected(gap.p, families),
        summed_difference=summed_a.count / a.size - summed_b.count / b.size,
        summed_p=summed_p,
        summed_p_adjusted=corrected(summed_p, families),
    )
