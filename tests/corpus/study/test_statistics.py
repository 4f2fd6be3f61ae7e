import numpy as np
import pytest

from benchmarks.comparisons import DESIGNS, Design, simulate
from metaphorist.corpus.study.statistics import Sample, compare_counts, corrected, p_value, rate


def documents(seed, count, mean, *, shape=2):
    generator = np.random.default_rng(seed)
    sizes = np.ceil(generator.lognormal(6, 0.5, count))
    return generator.poisson(sizes * mean * generator.gamma(shape, 1 / shape, count)), sizes


@pytest.mark.parametrize("design", DESIGNS[:4], ids=str)
def test_groups_drawn_at_random_seldom_give_a_finding(design):
    shares = simulate(design, 100)
    assert shares.any_finding <= 0.05
    assert shares.any_finding_by_words > 0.9  # so the words are bursty enough to matter
    assert shares.small_p <= 0.05
    assert min(shares.rates_covered, shares.differences_covered) >= 0.94


def test_a_real_difference_is_found():
    assert simulate(Design((60, 60)), 30, ratio=3).planted_found > 0.9


def test_intervals_are_those_of_resampling_documents():
    both = documents(0, 400, 0.03), documents(1, 600, 0.02)
    generator, drawn = np.random.default_rng(0), []
    for counts, sizes in both:
        picks = generator.integers(len(sizes), size=(3000, len(sizes)))
        drawn.append(counts[picks].sum(axis=1) / sizes[picks].sum(axis=1))
    a, b = (Sample.of(*own) for own in both)
    gap = compare_counts(a, b)
    for estimate, values in (
        (rate(a), drawn[0]),
        (gap.difference, drawn[0] - drawn[1]),
        (gap.ratio, drawn[0] / drawn[1]),
    ):
        limits = np.quantile(values, [0.025, 0.975])
        assert estimate[1:] == pytest.approx(limits, abs=0.07 * np.ptp(limits))


def test_p_is_that_of_shuffling_documents():
    (counts_a, sizes_a), (counts_b, sizes_b) = documents(2, 60, 0.031), documents(3, 60, 0.02)
    counts, sizes = np.r_[counts_a, counts_b], np.r_[sizes_a, sizes_b]
    excess = counts - sizes * counts.sum() / sizes.sum()
    shuffled = np.random.default_rng(0).permuted(np.tile(excess, (20_000, 1)), axis=1)
    expected = np.mean(abs(shuffled[:, :60].sum(axis=1)) >= abs(excess[:60].sum()))
    assert 0.001 < expected < 0.2
    p = p_value(Sample.of(counts_a, sizes_a), Sample.of(counts_b, sizes_b))
    assert 0.8 * expected < p < 1.6 * expected


def test_p_is_never_small_where_the_interval_holds_no_difference():
    generator = np.random.default_rng(0)
    sizes = np.ceil(generator.lognormal(3, 1, (2, 5000, 8)))
    a, b = map(Sample.of, generator.poisson(sizes * np.array([0.9, 0.6])[:, None, None]), sizes)
    difference, ratio, p = compare_counts(a, b, is_share=False)
    assert 100 < np.sum(p < 0.05) < 4000
    assert (difference.low[p < 0.05] > 0).all()
    assert (ratio.low[p < 0.05] > 1).all()


def test_one_document_full_of_a_word_is_no_finding():
    sizes = np.full(20, 1000.0)
    assert p_value(Sample.of(np.r_[300.0, np.zeros(19)], sizes), Sample.of(sizes * 0, sizes)) > 0.2


def test_a_few_documents_get_students_interval():
    sample = Sample.of(np.array([190e3, 200e3, 205e3, 213e3]), np.full(4, 1e6))
    _, low, high = rate(sample)
    assert (high - low) / 2 == pytest.approx(
        3.182 * np.std([0.19, 0.2, 0.205, 0.213], ddof=1) / 2, rel=0.03
    )


def test_a_rate_of_zero_has_an_upper_limit_and_one_document_has_none():
    value, low, high = rate(Sample.of(np.zeros(10), np.full(10, 100.0)))
    assert (value, low) == (0, 0)
    assert 0.003 < high < 0.005
    assert np.isnan(rate(Sample.of(np.ones(1), np.full(1, 100.0)))[1:]).all()


def test_the_correction_is_benjamini_and_hochbergs_with_a_share_for_each_family():
    p = np.array([0.01, 0.04, 0.03, 0.005])
    assert corrected(p, np.zeros(4, int)) == pytest.approx([0.02, 0.04, 0.04, 0.02])
    lone = corrected(np.r_[0.01, np.linspace(0.1, 1, 1000)], np.r_[0, np.ones(1000, int)])
    assert lone[0] == pytest.approx(0.02)


def test_weak_findings_do_not_ride_on_another_familys_strong_ones():
    p, families = np.r_[0.03, 0.5, 0.7, 0.9, np.full(100, 1e-6)], np.repeat([0, 1], [4, 100])
    assert corrected(p, families)[0] == pytest.approx(0.12)
