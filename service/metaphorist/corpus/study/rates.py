"""groups.csv, domains.csv and lemmas.csv. Groups are taken a slice at a time, to bound memory."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.cells import cell, number_cells
from metaphorist.corpus.study.census import TALLY_WIDTH, Census
from metaphorist.corpus.study.listings import COUNT_COLUMNS, count_cells
from metaphorist.corpus.study.measures import Measures, Partition
from metaphorist.corpus.study.sheets import CsvTable
from metaphorist.corpus.study.statistics import Estimate, Sample, rate
from metaphorist.corpus.study.sums import Sums, sum_all
from metaphorist.corpus.study.topics import ALL
from metaphorist.formats.cells import column_headings
from metaphorist.tokens import Indices

MAX_GROUPS_WITH_ZEROS = 1000

_CELLS_AT_ONCE = 100_000
_LEMMAS_AT_ONCE = 150_000
_LIMITS = [f"{name}_{end}" for name in ("density", "content_density") for end in ("low", "high")]
_DOMAIN_COLUMNS = ("topic", "domain", "per", "count", "n_documents_using", "total")
_RATE_COLUMNS = ("rate", "rate_low", "rate_high", "summed_probability")


class GroupFigures(NamedTuple):
    """Each has an item per group."""

    documents: Indices
    tallies: Indices
    density: Estimate
    content_density: Estimate


def write_rates(
    census: Census, measures: Measures, corpus: Sample, folder: OutputFolder
) -> GroupFigures:
    """Writes groups.csv and domains.csv. `corpus` has the measures over all documents."""
    groups, count = census.groups, len(census.groups)
    documents = np.bincount(census.group_of, minlength=count)
    tallies = np.zeros((count, TALLY_WIDTH), np.int64)
    np.add.at(tallies, census.group_of, census.counts[:, :TALLY_WIDTH].astype(np.int64))
    densities = np.zeros((3, count, 2))
    both = np.r_[measures.places("density", ALL), measures.places("content_density")]
    domains = measures.places("domain")
    labels = [f"{cell(m.topic)},{cell(m.item)},{m.per}" for m in map(measures.__getitem__, domains)]
    own = ["group", "n_documents", *COUNT_COLUMNS, *_LIMITS]
    with (
        CsvTable(folder, "groups", [*own, *column_headings(groups.columns, beside=own)]) as sheet,
        _domain_sheet(census, folder) as domain_sheet,
    ):
        values = [groups.values_in(column) for column in range(len(groups.columns))]
        for span in _slices(np.full(count, len(measures)), _CELLS_AT_ONCE):
            (table,) = measures.tabulate([_partition(census, span)])
            names, *columns = (list(map(cell, own[span])) for own in (groups.names, *values))
            densities[:, span] = rate(table.marked[:, both], beside=corpus[both])
            sheet.add(
                names,
                map(str, documents[span].tolist()),
                map(count_cells, *tallies[span].T.tolist()),
                number_cells(densities[1:, span].transpose(1, 2, 0).reshape(-1, 4)),
                *columns,
            )
            is_listed = (table.marked.count[:, domains] > 0) | (count <= MAX_GROUPS_WITH_ZEROS)
            rows, places = is_listed.nonzero()
            at = rows, domains[places]
            marked = table.marked[at]
            whole = np.stack([marked.count, marked.using_documents, marked.size], axis=1)
            rates = rate(marked, beside=corpus[at[1]], is_share=measures.is_share[at[1]])
            domain_sheet.add(
                *(map(own.__getitem__, rows.tolist()) for own in (names, *columns)),
                map(labels.__getitem__, places.tolist()),
                number_cells(whole.astype(np.int64)),
                number_cells(np.stack([*rates, table.summed.count[at].round(2)], axis=1)),
            )
    return GroupFigures(
        documents, tallies, Estimate(*densities[..., 0]), Estimate(*densities[..., 1])
    )


def write_lemmas(census: Census, folder: OutputFolder) -> Indices:
    """Within a group, the commonest metaphors come first. Gives each lemma's uses in all."""
    pairs = list(census.lemmas.since(0))
    labels = [f"{cell(lemma)},{tag}" for lemma, tag in pairs]
    alphabetical = np.argsort(sorted(range(len(pairs)), key=pairs.__getitem__))
    words = np.bincount(census.group_of, census.counts[:, 0], len(census.groups))
    totals = np.zeros(len(pairs), np.int64)
    with CsvTable(
        folder, "lemmas", ["group", "lemma", "pos", "uses", "metaphorical_uses"]
    ) as sheet:
        for span in _slices(np.minimum(words, len(pairs)).astype(np.int64), _LEMMAS_AT_ONCE):
            keys, sums = sum_all(_lemma_uses(census, _partition(census, span)), quantities=2)
            (groups, lemmas), counts = np.divmod(keys, max(1, len(pairs))), sums.astype(np.int64)
            np.add.at(totals, lemmas, counts[0])
            order = np.lexsort((alphabetical[lemmas], -counts[0], -counts[1], groups))
            names = list(map(cell, census.groups.names[span]))
            sheet.add(
                map(names.__getitem__, groups[order].tolist()),
                map(labels.__getitem__, lemmas[order].tolist()),
                number_cells(counts.T[order]),
            )
    return totals


def _domain_sheet(census: Census, folder: OutputFolder) -> CsvTable:
    own = [*_DOMAIN_COLUMNS, *_RATE_COLUMNS]
    headings = column_headings(census.groups.columns, beside=["group", *own])
    return CsvTable(folder, "domains", ["group", *headings, *own])


def _lemma_uses(census: Census, partition: Partition) -> Iterator[Sums]:
    for tokens in census.tokens.read(partition.part_of >= 0):
        parts = partition.part_of[tokens.documents]
        (at,) = ((parts >= 0) & census.is_word[tokens.lemmas]).nonzero()
        # Sorting alone is far quicker than sorting with values, so the key holds the mark.
        keys = (parts[at] * len(census.lemmas) + tokens.lemmas[at]) * 2 + tokens.is_metaphor[at]
        keys, counts = np.unique(keys, return_counts=True)
        yield Sums(keys // 2, np.array([counts, counts * (keys % 2)], float))


def _slices(sizes: Indices, limit: int) -> list[slice]:
    """Runs of groups whose sizes add up to about the limit."""
    firsts = np.flatnonzero(np.diff(sizes.cumsum() // limit, prepend=-1)).tolist()
    return [slice(first, end) for first, end in pairwise([*firsts, len(sizes)])]


def _partition(census: Census, span: slice) -> Partition:
    parts = census.group_of - span.start
    return Partition(
        np.where((parts >= 0) & (census.group_of < span.stop), parts, -1), span.stop - span.start
    )
