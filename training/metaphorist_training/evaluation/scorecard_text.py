"""Findings for people: tables of percentages, and the reliability plot."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from metaphorist.errors import SetupError
from metaphorist_training.evaluation.scorecard import Scorecard

_SCORES = {"precision": "P", "recall": "R", "f1": "F1", "accuracy": "Acc"}


def describe(name: str, found: Scorecard) -> Iterator[str]:
    """The lines for one set."""
    titles = "".join(f"{title:>7}" for title in _SCORES.values())
    yield f"\n{name:<32}{'tokens':>8}{'metaphors':>11}{titles}"
    if "f1" in found:
        yield _row("model", found)
        yield from (_row(baseline, counts) for baseline, counts in found["baselines"].items())
    for breakdown, rows in found["breakdowns"].items():
        yield from (_row(f"{breakdown}: {key}", counts) for key, counts in rows.items())
    if "f1_interval" in found:
        low, high = found["f1_interval"]
        yield f"  F1 from {100 * low:.1f} to {100 * high:.1f} (95%, resampling documents)"
    if "auc" in found:
        yield (
            f"  AUC {_number(found['auc'])}; calibration error {found['calibration_error']:.4f}"
            f" ({found['calibration_error_words']:.4f} without punctuation)"
        )
    if density := found.get("density"):
        yield (
            f"  Density by document: Pearson {_number(density['pearson'])}, "
            f"Spearman {_number(density['spearman'])}"
        )
        for genre, row in density["genres"].items():
            yield (
                f"    {genre:<14}gold {row['gold']:6.1%}  predicted {row['predicted']:6.1%}"
                f"  bias {100 * row['bias']:+.1f} points"
            )
    if novelty := found.get("novelty"):
        yield (
            f"  Novelty: Spearman {_number(novelty['spearman'])} on {novelty['scored']:,} of "
            f"{novelty['rated']:,} rated metaphors ({_number(novelty['spearman_detected'])} on "
            f"those detected); word frequency {_number(novelty['word_frequency_spearman'])}"
        )


def plot_reliability(findings: Mapping[str, Scorecard], path: Path, *, title: str) -> None:
    """A curve for each set. The diagonal is perfect calibration."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise SetupError.missing_extra("train", error) from error
    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", label="perfect")
    for name, found in findings.items():
        if bins := found.get("reliability"):
            axes.plot(
                [row["mean_probability"] for row in bins],
                [row["metaphor_share"] for row in bins],
                marker="o",
                label=f"{name} (error {found['calibration_error']:.3f})",
            )
    axes.set(xlabel="Mean probability", ylabel="Share that are metaphors", aspect="equal")
    axes.set_title(title, parse_math=False)
    axes.legend(loc="upper left", fontsize="small")
    figure.savefig(path, dpi=100)


def _row(name: str, counts: Mapping[str, Any]) -> str:
    scores = "".join(f"{100 * counts[key]:7.1f}" if key in counts else " " * 7 for key in _SCORES)
    return f"  {name:<30}{counts['tokens']:>8,}{counts['metaphors']:>11,}{scores}".rstrip()


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
