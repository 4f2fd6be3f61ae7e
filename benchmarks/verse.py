"""Which way of sending verse finds the most of its metaphors: python -m benchmarks.verse [MODEL]

verse.txt has the openings of six poems in the public domain, in plain spelling, and three made-up
ones. A star stands before each metaphorical content word; the stars are model-labelled.
"""

import re
import sys
from pathlib import Path

from metaphorist import Detector
from metaphorist.tokens import CONTENT_POS


def main() -> None:
    detector = Detector.load(*sys.argv[1:2])
    starred = re.split(r"(?m)^# .*\n", Path(__file__).with_suffix(".txt").read_text("utf-8"))[1:]
    poems = [poem.replace("*", "") for poem in starred]
    gold = {
        (number, star.start() - earlier)
        for number, poem in enumerate(starred)
        for earlier, star in enumerate(re.finditer(r"\*", poem))
    }
    joined = [re.sub(r"(?<!\n)\n(?!\n)", " ", poem) for poem in poems]
    tables = {
        "As it stands": detector.table(poems, include="metaphors"),
        "Each stanza on one line": detector.table(joined, include="metaphors"),
        "A sentence per line": detector.table(poems, include="metaphors", line_per_sentence=True),
    }
    for way, table in tables.items():
        tags = dict(
            zip(zip(table["document"], table["start"], strict=True), table["pos"], strict=True)
        )
        others = sum(tags[place] in CONTENT_POS for place in tags.keys() - gold)
        print(f"{way}: {len(gold & tags.keys())} of {len(gold)}, and {others} other content words")


if __name__ == "__main__":
    main()
