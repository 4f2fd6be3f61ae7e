"""Unlabelled sentences on which a model is held to its own answers while it is fine-tuned.

`prose.txt` is model-written for this purpose: news, speeches, research, fiction, talk and posts.
It has the common, borderline words that drift first, and that the marked sentences mostly lack.
"""

import random
from importlib import resources
from pathlib import Path

from metaphorist.text.segmenter import segment
from metaphorist_training.datasets.marked import WRITTEN, read_marked

_MARKED_PER_PROSE = 200  # sentences, for each copy of the prose
_GAUGE_EVERY = 3


def anchor_sentences(labelled: int, *, seed: int) -> list[list[str]]:
    """More of them for more `labelled` sentences, or the model would learn them by heart."""
    marked = [sentence.tokens for sentence in read_marked(WRITTEN, Path())]
    count = min(len(marked), max(_MARKED_PER_PROSE, labelled))
    prose = [tokens for number, tokens in enumerate(_prose()) if number % _GAUGE_EVERY]
    return prose * (count // _MARKED_PER_PROSE) + random.Random(seed).sample(marked, count)


def gauge_sentences() -> list[list[str]]:
    """Never anchors, so they show how far the model has moved on other text."""
    return _prose()[::_GAUGE_EVERY]


def _prose() -> list[list[str]]:
    text = (resources.files("metaphorist_training.datasets") / "prose.txt").read_text("utf-8")
    return [sentence.tokens for sentence in segment(text, line_per_sentence=True)]
