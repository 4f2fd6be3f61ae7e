"""Rows of unequal length, in one array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metaphorist.tokens import Indices


class Ragged(NamedTuple):
    """`values` has the rows' items end to end, along its first axis."""

    values: Indices
    starts: Indices
    lengths: Indices

    @classmethod
    def of(cls, values: Indices, lengths: Indices) -> "Ragged":
        return cls(values, lengths.cumsum() - lengths, lengths)

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of(np.concatenate([part.values for part in parts]), lengths)

    def take(self, rows: Indices) -> "Ragged":
        lengths = self.lengths[rows]
        return self.of(self.values.take(ranges(self.starts[rows], lengths), 0), lengths)

    def cut(self, start: int, end: int) -> "Ragged":
        """At least one row. The values are not copied."""
        starts, lengths = self.starts[start:end], self.lengths[start:end]
        first = starts[0]
        return Ragged(self.values[first : starts[-1] + lengths[-1]], starts - first, lengths)


def ranges(starts: Indices, lengths: Indices) -> Indices:
    """`range(start, start + length)` for each pair, end to end."""
    shifts: Indices = (starts + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))
