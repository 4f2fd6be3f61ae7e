"""Which groups are set against which. The choice looks at their sizes, and never at a metaphor."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from metaphorist.corpus.study.census import Census
from metaphorist.corpus.study.measures import Partition

MIN_DOCUMENTS = 2
MAX_PAIRED_VALUES = 6
MAX_COMPARED_VALUES = 30
MAX_INNER_CONTRASTS = 100


class Contrast(NamedTuple):
    """Two values of a column, or one against the rest if `b` is None.

    `within` gives the value of each other column, or is empty for the whole corpus. The sides are
    parts of the plan's partition with the number `partition`.
    """

    column: str
    a: str
    b: str | None
    within: tuple[tuple[str, str], ...]
    partition: int
    parts_a: list[int]
    parts_b: list[int]


@dataclass
class Plan:
    """Partition 0 is the whole corpus, and n + 1 is by column n. `notes` say what is left out."""

    partitions: list[Partition]
    values: list[list[str]] = field(default_factory=list)  # for each column, its first parts
    contrasts: list[Contrast] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_contrasts(census: Census) -> Plan:
    """Documents with no value in a column are on neither side of its contrasts."""
    plan = Plan([Partition(np.zeros(len(census.group_of), np.int64), 1)])
    for column in range(len(census.groups.columns)):
        _add_column(plan, census, column)
    if len(census.groups.columns) > 1:
        _add_inner(plan, census)
    return plan


def _add_column(plan: Plan, census: Census, column: int) -> None:
    name, values = census.groups.columns[column], census.groups.values[column]
    value_of = census.groups.members[census.group_of, column]
    named = len(values) - ("" in values[-1:])
    words = np.bincount(value_of, census.counts[:, 0], len(values))[:named]
    is_enough = np.bincount(value_of, census.counts[:, 0] > 0, len(values))[:named] >= MIN_DOCUMENTS
    kept = np.sort(np.lexsort((-words, ~is_enough))[:MAX_COMPARED_VALUES])
    part_of = np.full(len(values), -1)
    part_of[:named] = len(kept)  # all the smaller values
    part_of[kept] = np.arange(len(kept))
    plan.values.append([values[at] for at in kept.tolist()])
    plan.partitions.append(Partition(part_of[value_of], len(kept) + 1))
    sides = [(part, values[at]) for part, at in enumerate(kept.tolist()) if is_enough[at]]
    parts = range(len(kept) + (named > len(kept)))
    plan.contrasts += _contrasts(name, sides, parts, (), column + 1)
    if small := named - int(is_enough.sum()):
        plan.notes.append(
            f"{small:,} of the {named:,} values of {name} have fewer than {MIN_DOCUMENTS} "
            "documents with words, and so no comparison of their own."
        )
    if is_enough.sum() > MAX_COMPARED_VALUES:
        plan.notes.append(
            f"Only the {MAX_COMPARED_VALUES} values of {name} that have the most words are "
            "compared with the rest."
        )


def _add_inner(plan: Plan, census: Census) -> None:
    """Each column's contrasts again, among the documents that agree in all the other columns."""
    groups, contrasts = census.groups, list[Contrast]()
    documents = np.bincount(census.group_of, census.counts[:, 0] > 0, len(groups))
    is_small = len(groups) <= MAX_INNER_CONTRASTS
    for column, name in enumerate(groups.columns if is_small else ()):
        strata = defaultdict(list)
        for group, members in enumerate(groups.members.tolist()):
            values = [own[at] for own, at in zip(groups.values, members, strict=True)]
            if all(values):
                others = [*zip(groups.columns, values, strict=True)]
                del others[column]
                strata[tuple(others)].append((group, values[column]))
        for within, own in strata.items():
            sides = [side for side in own if documents[side[0]] >= MIN_DOCUMENTS]
            parts = [group for group, _ in own]
            contrasts += _contrasts(name, sides, parts, within, len(plan.partitions))
    if is_small and len(contrasts) <= MAX_INNER_CONTRASTS:
        plan.partitions.append(Partition(census.group_of, len(groups)))
        plan.contrasts += contrasts
    else:
        plan.notes.append(
            "Each column is compared over the whole corpus only: comparing it within the others "
            f"takes at most {MAX_INNER_CONTRASTS} groups, and as many pairs."
        )


def _contrasts(
    column: str,
    sides: list[tuple[int, str]],
    parts: Sequence[int],
    within: tuple[tuple[str, str], ...],
    partition: int,
) -> Iterator[Contrast]:
    """`sides` are those of the parts that may be compared, with their values."""
    if len(parts) <= MAX_PAIRED_VALUES:
        for (part_a, a), (part_b, b) in combinations(sides, 2):
            yield Contrast(column, a, b, within, partition, [part_a], [part_b])
    else:
        for part, value in sides:
            rest = [other for other in parts if other != part]
            yield Contrast(column, value, None, within, partition, [part], rest)
