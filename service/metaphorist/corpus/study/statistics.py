"""Rates, their intervals and tests of their differences, with the document as the unit.

A document has a count `y` out of a size `n`, and a group's rate is Σy / Σn. The variance that
resampling documents would give has a closed form in a few sums, so a million documents cost no
more than ten. It enters as a *dispersion*: how many times larger it is than that of a Poisson
count (Rao and Scott's design effect). All functions work on whole arrays of groups or features.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaphorist.tokens import Mask

Doubles = NDArray[np.float64]

LEVEL = 0.05
_Z = 1.959963984540054
_FEW_DOCUMENTS = 10

_erfc = np.vectorize(math.erfc, otypes=[float])
# A rate without words, or a variance of one document, is NaN.
_allowing_nan = np.errstate(divide="ignore", invalid="ignore")


class Estimate(NamedTuple):
    """With its 95% interval. NaN stands where there is no answer."""

    value: Doubles
    low: Doubles
    high: Doubles


class Gap(NamedTuple):
    difference: Estimate
    ratio: Estimate
    p: Doubles


@dataclass(frozen=True)
class Sample:
    """Sums over documents, along the last axis. Those of several samples add up."""

    counts: Doubles  # (..., 4): see `count_terms`
    sizes: Doubles  # (..., 4): see `size_terms`

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.counts + other.counts, self.sizes + other.sizes)

    def __getitem__(self, index: Any) -> "Sample":
        return Sample(self.counts[index], self.sizes[index])

    @staticmethod
    def of(counts: Doubles, sizes: Doubles) -> "Sample":
        """From each document's count and size, along the last axis."""
        sizes = np.broadcast_to(sizes, counts.shape)
        terms = count_terms(counts, sizes), size_terms(sizes)
        return Sample(*(np.stack([term.sum(axis=-1) for term in own], axis=-1) for own in terms))

    @staticmethod
    def stack(samples: Sequence["Sample"]) -> "Sample":
        """End to end, along the first axis."""
        return Sample(
            np.concatenate([sample.counts for sample in samples]),
            np.concatenate([sample.sizes for sample in samples]),
        )

    def total(self, rows: Sequence[int]) -> "Sample":
        return Sample(self.counts[rows].sum(axis=0), self.sizes[rows].sum(axis=0))

    @property
    def count(self) -> Doubles:
        return self.counts[..., 1]

    @property
    def size(self) -> Doubles:
        return self.sizes[..., 1]

    @property
    def documents(self) -> Doubles:
        """Those that have a size."""
        return self.sizes[..., 0]

    @property
    def using_documents(self) -> Doubles:
        """Those that have a count."""
        return self.counts[..., 0]


def count_terms(y: Doubles, n: Doubles) -> list[Doubles]:
    """What each document adds to `Sample.counts`: nothing, where its count is 0."""
    return [np.sign(y), y, y * y, y * n]


def size_terms(n: Doubles) -> list[Doubles]:
    return [np.sign(n), n, n * n, n * n * n]


@_allowing_nan
def rate(sample: Sample, *, beside: Sample | None = None, is_share: Mask | bool = True) -> Estimate:
    """A score interval, widened by the dispersion and by Student's t. It needs two documents.

    It is never narrower than for independent words. A share cannot pass 1. A group in which few
    documents have a word may have missed its bursts, and so is given at least the dispersion of
    the sample `beside` it: the whole corpus, or the group that it is compared with.
    """
    y, n = sample.count, sample.size
    dispersion, freedom = _own_dispersion(sample)
    if beside is not None:
        is_sparse = sample.using_documents < np.minimum(_FEW_DOCUMENTS, sample.documents / 2)
        dispersion = np.where(
            is_sparse, np.fmax(dispersion, _own_dispersion(beside)[0]), dispersion
        )
    k = np.maximum(_t_of(_Z, freedom) ** 2 * dispersion, _Z**2 * _least_dispersion(y / n, is_share))
    k = np.where(sample.documents < 2, np.nan, k)
    low = y * y / (y + k / 2 + np.sqrt(k * y + k * k / 4)) / n
    more = y + np.maximum(dispersion - 1, 0)  # the next document might have held another burst
    high = (more + k / 2 + np.sqrt(k * more + k * k / 4)) / n
    return Estimate(y / n, low, np.where(is_share, np.minimum(high, 1), high))


@_allowing_nan
def compare_counts(a: Sample, b: Sample, *, is_share: Mask | bool = True) -> Gap:
    """Where the interval holds 0, p is never less than the interval implies."""
    rates = rate(a, beside=b, is_share=is_share), rate(b, beside=a, is_share=is_share)
    gap, both = _difference(*rates), a + b
    p = p_value(a, b, least_dispersion=_least_dispersion(both.count / both.size, is_share))
    reach = abs(gap.value) / np.where(gap.value > 0, gap.value - gap.low, gap.high - gap.value)
    p = np.where(reach <= 1, np.maximum(p, _two_sided(_Z * reach)), p)
    return Gap(gap, _ratio(*rates), p)


@_allowing_nan
def p_value(a: Sample, b: Sample, *, least_dispersion: Doubles | float = 0) -> Doubles:
    """Two-sided, for equal rates: the log-likelihood ratio G², divided by the dispersion.

    Each way to estimate the dispersion fails somewhere, so the largest p is taken. That from
    shuffling the documents between the groups needs groups that are alike in all but name. That
    from each group's own documents needs many of them, and enough that have the word.
    """
    both = a + b
    pooled, share = both.count / both.size, a.size / both.size
    parts = [np.where(s.count > 0, s.count * np.log(s.count / s.size / pooled), 0) for s in (a, b)]
    g2 = np.maximum(2 * (parts[0] + parts[1]), 0)

    shuffled = _squares(both) / both.count * both.documents / (both.documents - 1)
    # Bursts count for more where the smaller group has the longer documents.
    squares = (1 - share) / share * a.sizes[..., 2] + share / (1 - share) * b.sizes[..., 2]
    shuffled += np.maximum(shuffled - 1, 0) * np.maximum(squares / both.sizes[..., 2] - 1, 0)
    shuffled = np.maximum(shuffled, least_dispersion)

    (own_a, freedom_a), (own_b, freedom_b) = _own_dispersion(a), _own_dispersion(b)
    own_a, own_b = own_a * (1 - share), own_b * share
    freedom = (own_a + own_b) ** 2 / (own_a**2 / freedom_a + own_b**2 / freedom_b)  # Welch's
    z = np.fmin(np.sqrt(g2 / shuffled), _z_of(np.sqrt(g2 / (own_a + own_b)), freedom))
    return _two_sided(np.where(g2 > 1e-9, z, 0))


def corrected(p: Doubles, families: NDArray[np.intp]) -> Doubles:
    """The larger of two corrections for the false discovery rate.

    One is over all the tests, weighted so that each family has an equal share: a thousand lemmas
    do not drown two densities. The other is within each family, so that weak findings in one do
    not ride on strong ones in another.
    """
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    result = _benjamini_hochberg(p * sizes[family] * len(sizes) / max(1, len(p)))
    for number in range(len(sizes)):
        own = family == number
        result[own] = np.maximum(result[own], _benjamini_hochberg(p[own]))
    return np.clip(result, p, 1)


def _benjamini_hochberg(p: Doubles) -> Doubles:
    order, result = np.argsort(p), np.empty_like(p)
    by_rank = p[order] * len(p) / np.arange(1, len(p) + 1)
    result[order] = np.minimum.accumulate(by_rank[::-1])[::-1]
    return result


def _difference(a: Estimate, b: Estimate) -> Estimate:
    """a - b, by Newcombe's square-and-add method, which keeps the intervals' asymmetry."""
    value = a.value - b.value
    below = np.hypot(a.value - a.low, b.high - b.value)
    above = np.hypot(a.high - a.value, b.value - b.low)
    return Estimate(value, value - below, value + above)


def _ratio(a: Estimate, b: Estimate) -> Estimate:
    """a / b. Its interval holds each r for which the interval of a - rb holds 0."""

    def lower(a: Estimate, b: Estimate) -> Doubles:
        product, c = a.value * b.value, a.low * (2 * a.value - a.low)
        root = np.sqrt(np.maximum(product**2 - c * b.high * (2 * b.value - b.high), 0))
        return np.where(a.value > 0, c / (product + root), 0)

    return Estimate(a.value / b.value, lower(a, b), 1 / lower(b, a))


def _squares(sample: Sample) -> Doubles:
    """Σ(y - rate × n)²."""
    r = sample.count / sample.size
    squares = sample.counts[..., 2] - 2 * r * sample.counts[..., 3] + r * r * sample.sizes[..., 2]
    return np.maximum(squares, 0)


def _own_dispersion(sample: Sample) -> tuple[Doubles, Doubles]:
    """With its degrees of freedom. A long document pulls the rate towards its own, and so hides
    part of the variance; that is made up for, and it counts as fewer documents.
    """
    _, n, n2, n3 = np.moveaxis(sample.sizes, -1, 0)
    seen = np.minimum(1 - n2 / n**2, 1 - 2 * n3 / (n * n2) + n2 / n**2)
    dispersion = np.where(sample.count > 0, _squares(sample) / sample.count / seen, 0)
    return dispersion, np.maximum(n**2 / n2 - 1, 1)


def _least_dispersion(rates: Doubles, is_share: Mask | bool) -> Doubles:
    """That of independent words: of a binomial count for a share, or else of a Poisson count."""
    return np.where(is_share, np.maximum(1 - rates, 0.5), 1)


def _two_sided(z: Doubles) -> Doubles:
    return np.asarray(_erfc(z / math.sqrt(2)))


def _z_of(t: Doubles, freedom: Doubles) -> Doubles:
    """Wallace's normal deviate for Student's t. It errs a little on the safe side."""
    return (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t * t / freedom))


def _t_of(z: float, freedom: Doubles) -> Doubles:
    return np.sqrt(freedom * np.expm1((z * (8 * freedom + 3) / (8 * freedom + 1)) ** 2 / freedom))
