"""The parser's processor time: python -m benchmarks.parser TEXT_FILE... [--parser CHOICE]"""

import argparse
import time
from collections import deque
from pathlib import Path
from statistics import median

from benchmarks.timing import seconds
from metaphorist.parsing.interface import Parser
from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.slices import slices
from metaphorist.text.segmenter import segment

SLICE_TOKENS = 768
SENTENCE = (
    "The committee absorbed the costs of the accident , and its members never spoke of the "
    "whole affair in public again ."
)


def cost(parser: Parser, parts: list[list[list[str]]]) -> float:
    return seconds(lambda: deque(map(parser.parse, parts), 0), clock=time.process_time)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("files", nargs="+", type=Path)
    arguments.add_argument("--parser", default="embedded")
    options = arguments.parse_args()

    texts = (path.read_text("utf-8") for path in options.files)
    sentences = [sentence.forms for text in texts for sentence in segment(text)]
    parts = list(slices(sentences, len, SLICE_TOKENS))
    forms = [form for sentence in sentences for form in sentence]

    started = time.perf_counter()
    parser = load_parser(options.parser)
    print(f"load: {1e3 * (time.perf_counter() - started):.0f} ms; {len(forms):,} tokens")
    cases = {"first pass": parts, "second pass": parts, "as one sentence": [[forms]]}
    for name, work in cases.items():
        print(f"{name}: {1e6 * cost(parser, work) / len(forms):.1f} µs per token")
    single = median(cost(parser, [[SENTENCE.split()]]) for _ in range(200))
    print(f"one sentence of 20 words: {1e3 * single:.2f} ms")


if __name__ == "__main__":
    main()
