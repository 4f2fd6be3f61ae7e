"""How the report writes a number, and how a count links to its sentences."""

import math
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlencode

from metaphorist.corpus.study.measures import Measure
from metaphorist.corpus.study.statistics import Estimate
from metaphorist.corpus.study.topics import ALL

NO_VALUE = "(none)"


class Interval(NamedTuple):
    """The limits are NaN where there is no interval."""

    value: float
    low: float
    high: float

    @classmethod
    def at(cls, estimate: Estimate, index: int | tuple[int, int]) -> "Interval":
        return cls(*(float(own[index]) for own in estimate))

    @property
    def has_limits(self) -> bool:
        return not math.isnan(self.high)


class Unit(NamedTuple):
    scale: int
    sign: str
    name: str

    @classmethod
    def of(cls, measure: Measure) -> "Unit":
        if measure.per == "mention":
            return cls(100, "", "per 100 mentions")
        return (
            cls(10_000, "", "per 10,000 words")
            if measure.item
            else cls(100, "%", f"of {measure.per}s")
        )

    def show(self, value: float) -> str:
        return "" if math.isnan(value) else number(value * self.scale) + self.sign

    def span(self, interval: Interval) -> str:
        return f"{self.show(interval.low)} to {self.show(interval.high)}"

    def describe(self, interval: Interval) -> str:
        return self.show(interval.value) + (
            f" ({self.span(interval)})" if interval.has_limits else ""
        )


PERCENT = Unit(100, "%", "")


def number(value: float) -> str:
    """With one decimal, or two significant digits if those are more."""
    if not value:
        return "0"
    return f"{value:,.{max(1, 1 - math.floor(math.log10(abs(value))))}f}"


def times(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def probability(p: float) -> str:
    """Rounded down, so that 0.0496 does not read as 0.05."""
    return "< 0.001" if p < 0.001 else f"= {math.floor(p * 1000) / 1000:.3f}"


def link(
    measure: Measure,
    among: Iterable[tuple[int, str]] = (),
    *,
    but: tuple[int, str] | None = None,
    document: str | None = None,
) -> str:
    """To the concordance. `among` and `but` pair the number of a column with a value."""
    query = {f"group{column}": value or NO_VALUE for column, value in among}
    if but:
        query[f"but{but[0]}"] = but[1]
    if document is not None:
        query["document"] = document
    if measure.topic != ALL:
        query["topic"] = measure.topic
    if measure.kind == "lemma":
        query |= {"lemma": measure.item, "pos": measure.pos, "exact": "1"}
    elif measure.kind == "domain":
        query["domain"] = measure.item
    elif measure.kind == "content_density":
        query["pos"] = "content"
    return f"#sentences?{urlencode(query)}"
