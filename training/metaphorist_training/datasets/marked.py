"""Marked sentences, as `figurative/GUIDE.md` defines them, and the rule that makes them labels.

The marks are model-labelled, and follow MIPVU less closely than VUA does on common words. So the
rule defers, on those, to a prior: a model that has learnt from VUA alone.
"""

import re
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from metaphorist.detector import Detector
from metaphorist.errors import InputError
from metaphorist.text.segmenter import segment
from metaphorist.tokens import CONTENT_POS
from metaphorist_training.datasets.examples import Example

WRITTEN = "written"  # the project's own sentences

_MARK = re.compile(r"\[[^][{}<>]+\]|\{[^][{}<>]+\}|<[^][{}<>]+>|[][{}<>]")
_FREQUENT = 20  # uses in the gold labels
_CREATIVE_NOVELTY = 0.8
_DIRECT_NOVELTY = 0.55


class Mark(NamedTuple):
    is_metaphor: bool
    is_direct: bool = False
    is_creative: bool = False


class MarkedSentence(NamedTuple):
    tokens: list[str]
    marks: list[Mark | None]


def read_marked(name: str, data: Path) -> list[MarkedSentence]:
    """`name` is `written`, or a file: within the data folder unless absolute."""
    own = resources.files("metaphorist_training.datasets") / "figurative" / "written.txt"
    path = Path(str(own)) if name == WRITTEN else data / name
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    sentences = []
    for number, line in enumerate(lines, 1):
        try:
            sentences += _read_line(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}.") from error
    if not sentences:
        raise InputError(f"{path} has no sentences.")
    return sentences


def label_marked(
    sentences: Sequence[MarkedSentence], *, prior: Detector, gold: Sequence[Example]
) -> list[Example]:
    """`gold` is what the prior learnt from."""
    counts = Counter(form.lower() for example in gold for form in example.forms)
    reply = prior.detect(tokens=[sentence.tokens for sentence in sentences])
    examples = []
    for (tokens, marks), scored in zip(sentences, reply["documents"][0]["sentences"], strict=True):
        labels = [
            mark_label(
                mark,
                probability=token["probability"],
                tag=token["pos"],
                is_frequent=counts[token["text"].lower()] >= _FREQUENT,
            )
            for mark, token in zip(marks, scored["tokens"], strict=True)
        ]
        directs = [float(m.is_direct) if m and m.is_metaphor else None for m in marks]
        novelties = [_novelty(mark) if mark else None for mark in marks]
        examples.append(Example(tokens, labels, novelties=novelties, directs=directs))
    return examples


def mark_label(
    mark: Mark | None, *, probability: float, tag: str, is_frequent: bool
) -> float | None:
    """A token's label, or None where the mark and the prior's `probability` leave doubt."""
    if mark is None:
        is_markable = not is_frequent and (tag in CONTENT_POS or tag == "PROPN")
        return 0.0 if probability < (0.5 if is_markable else 0.05) else None
    if mark == Mark(is_metaphor=True) and is_frequent and probability < 0.3:
        return None
    return float(mark.is_metaphor)


def _novelty(mark: Mark) -> float | None:
    if mark.is_creative:
        return _CREATIVE_NOVELTY
    return _DIRECT_NOVELTY if mark.is_direct else None


def _read_line(line: str) -> list[MarkedSentence]:
    """A mark goes to the token that its word begins in, so not to the 's of [bull's]."""
    text, end = "", 0
    marks = {}  # by offset in `text`
    for match in _MARK.finditer(line):
        opener, word = match[0][0], match[0][1:-1].strip()
        if not word.removesuffix("!"):
            raise ValueError(f"{opener} at character {match.start() + 1} does not wrap a word")
        if len(word.split()) > 1:
            raise ValueError(f"{match[0]} has several words; wrap each content word by itself")
        text += line[end : match.start()]
        marks[len(text)] = Mark(opener != "<", opener == "{", opener != "<" and word[-1] == "!")
        text, end = text + word.removesuffix("!"), match.end()
    return [
        MarkedSentence(
            sentence.tokens,
            [
                next((mark for at, mark in marks.items() if start <= at < stop), None)
                for start, stop in zip(sentence.starts, sentence.ends, strict=True)
            ],
        )
        for sentence in segment(text + line[end:])
    ]
