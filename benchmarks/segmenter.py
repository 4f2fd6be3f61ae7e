"""The segmenter's accuracy and time: python -m benchmarks.segmenter TREEBANK TEXT_FILE...

The treebank is CoNLL-U with paragraphs and sentence texts. In a text file, a line is a paragraph.
"""

import argparse
import textwrap
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from benchmarks.timing import seconds
from metaphorist.text.cuts import cuts
from metaphorist.text.segmenter import segment


def read_paragraphs(treebank: Path) -> list[list[str]]:
    paragraphs: list[list[str]] = []
    for line in treebank.read_text("utf-8").splitlines():
        if line.startswith(("# newpar", "# newdoc")):
            paragraphs.append([])
        elif line.startswith("# text = "):
            paragraphs[-1].append(line.removeprefix("# text = "))
    return [sentences for sentences in paragraphs if sentences]


def sentence_starts(text: str) -> set[int]:
    return {sentence.starts[0] for sentence in segment(text)}


def sentence_f1(paragraphs: list[list[str]]) -> float:
    """Of sentence starts, each paragraph's first included."""
    right = total = 0
    for sentences in paragraphs:
        gold = set(accumulate((len(sentence) + 1 for sentence in sentences[:-1]), initial=0))
        found = sentence_starts(" ".join(sentences))
        right += len(gold & found)
        total += len(gold) + len(found)
    return 200 * right / total


def wrap(paragraph: str, width: int) -> str:
    """Words stay whole and single spaces become line breaks, so offsets do not move."""
    return textwrap.fill(paragraph, width, break_long_words=False, break_on_hyphens=False)


def least_seconds(work: Callable[[], object]) -> float:
    return min(seconds(work, clock=time.process_time) for _ in range(5))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("treebank", type=Path)
    arguments.add_argument("files", nargs="+", type=Path)
    options = arguments.parse_args()
    print(f"sentence F1: {sentence_f1(read_paragraphs(options.treebank)):.2f}")

    lines = [line for path in options.files for line in path.read_text("utf-8").splitlines()]
    paragraphs = [" ".join(line.split()) for line in lines if line.strip()]
    text = "\n\n".join(paragraphs)
    wrapped = {n: "\n\n".join(wrap(paragraph, n) for paragraph in paragraphs) for n in (40, 72)}
    for width, other in wrapped.items():
        wrong = len(sentence_starts(other) - sentence_starts(text))
        breaks = other.count("\n") - text.count("\n")
        print(f"wrapped at {width}: {wrong} of {breaks:,} line breaks became a sentence's end")

    words = len(text.split())
    posts = [text[sentence.starts[0] : sentence.ends[-1]] for sentence in segment(text)]
    shapes = {"one document": [text], "wrapped at 72": [wrapped[72]], "a sentence each": posts}
    for name, texts in shapes.items():
        least = least_seconds(lambda: sum(1 for one in texts for _ in segment(one)))  # noqa: B023
        print(f"{name}: {1e6 * least / words:.2f} µs a word")
    least = least_seconds(lambda: list(cuts(text, size=4000)))
    print(f"cuts 4,000 characters apart: {1e6 * least / words:.2f} µs a word; {words:,} words")


if __name__ == "__main__":
    main()
