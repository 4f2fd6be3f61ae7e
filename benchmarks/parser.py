"""The parser's processor time: python -m benchmarks.parser TEXT_FILE... [--parser CHOICE]"""

import argparse
import time
from collections import deque
from pathlib import Path
from statistics import median

from benchmarks.timing import seconds
from metaphorist.parsing.interface import Parser
from metaphorist.parsing.loader import load_parser
from metaphorist.text.segmenter import segment

SLICE_TOKENS = 768
SENTENCE = (
    "The committee absorbed the costs of the accident , and its members never spoke of the "
    "whole affair in public again ."
)


def cost(parser: Parser, slices: list[list[list[str]]]) -> float:
    return seconds(lambda: deque(map(parser.parse, slices), 0), clock=time.process_time)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("files", nargs="+", type=Path)
    arguments.add_argument("--parser", default="embedded")
    options = arguments.parse_args()

    slices: list[list[list[str]]] = [[]]
    for path in options.files:
        for sentence in segment(path.read_text("utf-8")):
            if sum(map(len, slices[-1])) >= SLICE_TOKENS:
                slices.append([])
            slices[-1].append(sentence.forms)
    forms = [form for sentences in slices for sentence in sentences for form in sentence]

    started = time.perf_counter()
    parser = load_parser(options.parser)
    print(f"load: {1e3 * (time.perf_counter() - started):.0f} ms; {len(forms):,} tokens")
    cases = {"first pass": slices, "second pass": slices, "as one sentence": [[forms]]}
    for name, work in cases.items():
        print(f"{name}: {1e6 * cost(parser, work) / len(forms):.1f} µs per token")
    single = median(cost(parser, [[SENTENCE.split()]]) for _ in range(200))
    print(f"one sentence of 20 words: {1e3 * single:.2f} ms")


if __name__ == "__main__":
    main()
