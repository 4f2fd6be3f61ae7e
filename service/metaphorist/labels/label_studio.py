"""Label Studio's JSON and JSON-MIN exports. Only submitted annotations count, not predictions."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from metaphorist.errors import InputError
from metaphorist.labels.names import check_spellings, is_label, parse_label
from metaphorist.labels.sentences import LabelledSentence
from metaphorist.text.segmenter import segment

_DOCUMENT_KEYS = ("document", "document_id", "doc_id")

_log = logging.getLogger(__name__)


class _Span(BaseModel):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    text: str | None = None
    labels: list[str]

    def is_in(self, text: str) -> bool:
        """Label Studio writes a line break in a span as a backslash and an n."""
        if not self.start <= self.end <= len(text):
            return False
        return self.text is None or _squeezed(self.text) == _squeezed(text[self.start : self.end])


class _Region(BaseModel):
    type: str = ""
    value: dict[str, Any] = {}


class _Annotation(BaseModel):
    result: list[_Region]
    was_cancelled: bool | None = None
    ground_truth: bool | None = None


class _FullTask(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


@dataclass(frozen=True)
class _Task:
    """`fields` are the strings in its data, by path; `annotations` hold the spans of each."""

    name: str
    fields: dict[str, str]
    annotations: list[list[_Span]]
    is_ground_truth: bool = False


def read_export(content: str) -> Iterator[LabelledSentence]:
    tasks = [task for task in _read_tasks(content) if task.annotations]
    spans = [span for task in tasks for annotation in task.annotations for span in annotation]
    if not spans:
        return
    field = _find_text_field(tasks)
    meanings = _interpret(Counter(label for span in spans for label in span.labels))
    unmarked = None if 0 in meanings.values() else 0.0
    if unmarked is None:
        _log.warning("The export marks literal uses, so words without a mark stay unlabelled.")
    # Tasks with one text are pooled, so that it cannot be both trained on and held out.
    by_text: dict[str, list[_Task]] = {}
    for task in tasks:
        by_text.setdefault(task.fields.get(field, ""), []).append(task)
    document_field = _find_document_field(tasks, field)
    for text, same in by_text.items():
        sentences = list(segment(text))
        starts = [start for sentence in sentences for start in sentence.starts]
        ends = [end for sentence in sentences for end in sentence.ends]
        votes = [
            _label_tokens(annotation, starts, ends, meanings, unmarked)
            for task in [task for task in same if task.is_ground_truth] or same
            for annotation in task.annotations
        ]
        labels = (_majority(token_votes) for token_votes in zip(*votes, strict=True))
        first = same[0]
        document = first.fields.get(document_field) or first.name
        for number, sentence in enumerate(sentences, start=1):
            own = [next(labels) for _ in sentence.tokens]
            yield LabelledSentence(
                sentence.tokens, own, document, f"{first.name}, sentence {number}"
            )


def _read_tasks(content: str) -> Iterator[_Task]:
    try:
        items = TypeAdapter[Any](list[dict[str, Any]] | dict[str, Any]).validate_json(content)
    except ValidationError as error:
        raise InputError(f"It is not a JSON list of tasks. {error.errors()[0]['msg']}.") from None
    for number, item in enumerate([items] if isinstance(items, dict) else items, start=1):
        name = f"task {item.get('id', number)}"
        try:
            yield _short_task(name, item) if "annotation_id" in item else _full_task(name, item)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"In {name}, {first['loc'][-1]}: {first['msg']}. "
                "Export a project of Labels on a Text, as JSON."
            ) from None


def _full_task(name: str, item: dict[str, Any]) -> _Task:
    task = _FullTask.model_validate(item)
    submitted = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    annotations = [
        [_Span.model_validate(r.value) for r in annotation.result if r.type == "labels"]
        for annotation in [a for a in submitted if a.ground_truth] or submitted
    ]
    is_ground_truth = any(annotation.ground_truth for annotation in submitted)
    return _Task(name, dict(_strings(task.data)), annotations, is_ground_truth)


def _short_task(name: str, item: dict[str, Any]) -> _Task:
    """JSON-MIN has an item per annotation, with the task's data and the spans side by side."""
    regions = [region for value in item.values() if isinstance(value, list) for region in value]
    spans = [_Span.model_validate(r) for r in regions if isinstance(r, dict) and "labels" in r]
    return _Task(name, dict(_strings(item)), [spans] if item["annotation_id"] else [])


def _strings(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _strings(value, f"{prefix}{key}.")
        elif isinstance(value, str | int | float):
            yield prefix + key, str(value)


def _find_text_field(tasks: list[_Task]) -> str:
    """An export does not say which field was shown, but the spans must lie in it."""
    fields: list[str] | None = None
    for task in tasks:
        if spans := [span for annotation in task.annotations for span in annotation]:
            fields = [
                field
                for field in fields or task.fields
                if all(span.is_in(task.fields.get(field, "")) for span in spans)
            ]
            if not fields:
                raise InputError(
                    f"In {task.name}, the marked spans do not match the text. Was the text changed "
                    "after it was labelled, or is it behind a URL?"
                )
    fields = fields or []
    texts = {tuple(task.fields.get(field) for task in tasks) for field in fields}
    if len(texts) > 1 and "text" not in fields:
        raise InputError(
            f"The spans fit the fields {', '.join(fields)}. Rename the right one text."
        )
    return "text" if "text" in fields else fields[0]


def _find_document_field(tasks: list[_Task], text_field: str) -> str:
    """Empty if there is none. Several must group the tasks alike."""
    groupings = {}
    for field in _DOCUMENT_KEYS:
        names = [task.fields.get(field) for task in tasks]
        if field != text_field and any(names):
            numbers = {name: number for number, name in enumerate(names)}
            groupings[field] = tuple(numbers[name] for name in names)
    if len(set(groupings.values())) > 1:
        raise InputError(
            f"The fields {' and '.join(groupings)} could each name the document, and they group "
            "the tasks differently. Rename all but one."
        )
    return next(iter(groupings), "")


def _interpret(counts: Counter[str]) -> dict[str, float | None]:
    check_spellings(counts)
    meanings = {name: parse_label(name, "A span") for name in counts if is_label(name)}
    others = [name for name in counts if name not in meanings]
    if 1 not in meanings.values() and others:
        if len(others) > 1:
            raise InputError(f"None of its labels is named Metaphor: {', '.join(others[:10])}.")
        _log.warning("Taking the label %s for metaphor, as none is named Metaphor.", others[0])
        return meanings | {others[0]: 1.0}
    for name in others:
        _log.warning("Spans labelled %s (%d) stay unlabelled.", name, counts[name])
    return meanings | dict.fromkeys(others)


def _label_tokens(
    spans: list[_Span],
    starts: list[int],
    ends: list[int],
    meanings: dict[str, float | None],
    unmarked: float | None,
) -> list[float | None]:
    """A span labels each token that it touches. Where spans overlap, a metaphor wins.

    One stretch that is marked both ways is undecided, as a tie is.
    """
    labels = [unmarked] * len(starts)
    stretches: dict[tuple[int, int], set[float | None]] = {}
    for span in spans:
        stretches.setdefault((span.start, span.end), set()).update(map(meanings.get, span.labels))
    for label in (None, 0.0, 1.0):
        edges = [0] * (len(starts) + 1)
        for (start, end), given in stretches.items():
            if start < end and label in ({None} if {0, 1} <= given else given):
                edges[bisect_right(ends, start)] += 1
                edges[bisect_left(starts, end)] -= 1
        depths = accumulate(edges)
        labels = [label if depth else old for old, depth in zip(labels, depths, strict=False)]
    return labels


def _majority(votes: tuple[float | None, ...]) -> float | None:
    metaphors, literals = votes.count(1), votes.count(0)
    return None if metaphors == literals else float(metaphors > literals)


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").split())
