"""What a user asks of the tables and the report. None of it changes a score."""

from dataclasses import dataclass

from metaphorist.corpus.study.topics import Topic
from metaphorist.domains.lexicon import Lexicon


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """Each of `group_by` is a carried column, or else `id` or `file`."""

    lexicon: Lexicon
    group_by: tuple[str, ...] = ()
    topics: tuple[Topic, ...] = ()

    def record(self) -> dict[str, object]:
        """For run.json. `group_by` is a list only if there are several."""
        columns = self.group_by
        return {
            "group_by": columns if len(columns) > 1 else next(iter(columns), None),
            "topics": {topic.name: topic.words for topic in self.topics},
        }
