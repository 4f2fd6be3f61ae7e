"""All that is known of a corpus once its tables are written."""

from dataclasses import dataclass

from metaphorist.corpus.study.census import Census
from metaphorist.corpus.study.comparisons import Comparisons
from metaphorist.corpus.study.measures import MetaphorCounts
from metaphorist.corpus.study.rates import GroupFigures
from metaphorist.tokens import Indices


@dataclass(frozen=True, kw_only=True)
class Study:
    census: Census
    counts: MetaphorCounts
    uses: Indices  # of each lemma, metaphorical or not
    groups: GroupFigures
    comparisons: Comparisons
