"""False findings between groups drawn at random: python -m benchmarks.comparisons [FOLDER]

Without a folder, the corpora are simulated. With an output folder of `metaphorist detect`, its own
documents are regrouped at random, and go through all that a run does.
"""

import argparse
import json
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from benchmarks.stored import stored_digests
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.census import take_census
from metaphorist.corpus.study.comparisons import MIN_METAPHORS, compare
from metaphorist.corpus.study.groups import Groups
from metaphorist.corpus.study.measures import MetaphorCounts
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.statistics import (
    LEVEL,
    Sample,
    compare_counts,
    corrected,
    p_value,
    rate,
)
from metaphorist.corpus.study.topics import parse_topics
from metaphorist.domains.lexicon import Lexicon

# Two densities, some domains and many lemmas. In a document, each one's rate is multiplied by a
# gamma variable with mean 1: at shape 0.1, a tenth of the documents hold 80% of a word's uses.
FAMILIES = np.repeat([0, 1, 2], [2, 30, 200])
RATES = np.r_[0.18, 0.12, 0.015 / np.arange(1, 31), 0.003 / np.arange(1, 201)]
SHAPES = np.r_[100, 60, np.resize([20, 5, 1], 30), np.resize([2, 0.5, 0.1], 200)]
PLANTED = 6  # a domain with shape 5


class Design(NamedTuple):
    documents: tuple[int, int]
    words: tuple[int, int] = (3000, 3000)  # the median document's; lengths are log-normal

    def __str__(self) -> str:
        return " against ".join(f"{n:,} of {w:,}" for n, w in zip(*self, strict=True))


class Shares(NamedTuple):
    any_finding: float  # of corpora
    any_finding_by_words: float  # with the usual log-likelihood test, which takes words as units
    small_p: float  # of tests, before correction
    rates_covered: float
    differences_covered: float
    planted_found: float


DESIGNS = (
    Design((3, 3)),
    Design((10, 10)),
    Design((45, 45)),
    Design((5, 85)),
    Design((200, 200), (500, 500)),
    Design((100, 2000), (20, 20)),
    Design((10, 100), (16_000, 2000)),  # not at random: the smaller group has the longer documents
)


def simulate(design: Design, runs: int, *, ratio: float = 1, seed: int = 0) -> Shares:
    """`ratio` multiplies one domain's rate in the first group."""
    generator, rows = np.random.default_rng(seed), []
    planted = np.where(np.arange(len(RATES)) == PLANTED, ratio, 1)
    for _ in range(runs):
        samples = []
        for documents, words, rates in zip(*design, (RATES * planted, RATES), strict=True):
            sizes = np.ceil(generator.lognormal(np.log(words), 1, documents))
            bursts = generator.gamma(SHAPES, 1 / SHAPES, (documents, len(RATES)))
            samples.append(Sample.of(generator.poisson(rates * bursts * sizes[:, None]).T, sizes))
        (tested,) = (samples[0].count + samples[1].count >= MIN_METAPHORS).nonzero()
        a, b = (sample[tested] for sample in samples)
        (gap, _, p), rates = compare_counts(a, b), (rate(a, beside=b), rate(b, beside=a))
        is_found = corrected(p, FAMILIES[tested]) < LEVEL
        rows.append(
            (
                is_found[tested != PLANTED if ratio != 1 else ...].any(),
                (corrected(_by_words(a, b), FAMILIES[tested]) < LEVEL).any(),
                np.mean(p < LEVEL),
                np.mean([(r.low <= RATES[tested]) & (RATES[tested] <= r.high) for r in rates]),
                np.mean((gap.low <= 0) & (gap.high >= 0)),
                is_found[tested == PLANTED].any(),
            )
        )
    return Shares(*np.mean(rows, axis=0).tolist())


def _by_words(a: Sample, b: Sample) -> np.ndarray:
    """As if each word were a document."""
    words = (Sample(*(np.stack([n] * 4, axis=-1) for n in (s.count, s.size))) for s in (a, b))
    return p_value(*words)


def regroup(root: Path, runs: int) -> None:
    topics = json.loads((root / "run.json").read_text("utf-8"))["topics"]
    options = StudyOptions(
        lexicon=Lexicon.load(),
        topics=parse_topics(f"{name}={','.join(words)}" for name, words in topics.items()),
    )
    corpus = SimpleNamespace(columns=[], is_repeated=lambda _: False)
    generator = np.random.default_rng(0)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(OutputFolder(Path(scratch))) as folder,
        take_census(corpus, folder, stored_digests(root), options) as census,
    ):
        counts = MetaphorCounts.of(census)
        for name, shape, shares in (
            ("two halves", (2,), None),
            ("a tenth against the rest", (2,), (0.1, 0.9)),
            ("two values crossed with three", (2, 3), None),
        ):
            values = [list("abc"[:size]) for size in shape]
            groups = Groups(list("xy"[: len(shape)]), values, np.array(list(np.ndindex(shape))))
            rows = []
            for _ in range(runs):
                drawn = generator.choice(len(groups), len(census.group_of), p=shares)
                tests = compare(replace(census, groups=groups, group_of=drawn), counts).tests
                small_p = np.sum(tests.p < LEVEL)
                rows.append((tests.is_significant.any(), tests.holds.any(), small_p, len(tests.p)))
            significant, held, small_p, count = np.mean(rows, axis=0)
            print(
                f"{name}, {count:,.0f} tests: any finding in {significant:.1%} of {runs} runs, "
                f"one that holds in {held:.1%}; p < {LEVEL} in {small_p / count:.1%} of tests"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--runs", type=int, help="default: 1,000 simulated, or 200 with a folder")
    arguments = parser.parse_args()
    if arguments.folder:
        regroup(arguments.folder, arguments.runs or 200)
        return
    runs = arguments.runs or 1000
    print("Documents and their words", *Shares._fields[:-1], "doubled_domain_found", sep=" | ")
    for design in DESIGNS:
        power = simulate(design, runs // 5, ratio=2).planted_found
        print(design, *(f"{n:.1%}" for n in (*simulate(design, runs)[:-1], power)), sep=" | ")


if __name__ == "__main__":
    main()
