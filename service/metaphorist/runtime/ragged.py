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
    def ranges(cls, firsts: Indices, lengths: Indices) -> "Ragged":
        """Each row is `range(first, first + length)`."""
        starts = lengths.cumsum() - lengths
        shifts = (firsts - starts).repeat(lengths)
        return cls(shifts + np.arange(len(shifts)), starts, lengths)

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of(np.concatenate([part.values for part in parts]), lengths)

    def take(self, rows: Indices) -> "Ragged":
        indices, starts, lengths = self.ranges(self.starts[rows], self.lengths[rows])
        return Ragged(self.values.take(indices, 0), starts, lengths)

    def cut(self, start: int, end: int) -> "Ragged":
        """At least one row. The values are not copied."""
        starts, lengths = self.starts[start:end], self.lengths[start:end]
        first = starts[0]
        return Ragged(self.values[first : starts[-1] + lengths[-1]], starts - first, lengths)
