"""How well metaphors are tied to topics: python -m benchmarks.topics [--draw TEXT... > FILE]

`topics.tsv` is a model-labelled sample of the metaphorical content words that share a sentence with
a topic. `about` is 1 if the word describes the thing mentioned, a part or state of it, or something
done to it or by it, and the topic's word has the topic's sense. The rules were chosen on other
texts, and the labels were made without their answers.

`weight` is the number of such words that a row stands for. Its sentences are
from State of the Union addresses (CC0) and from Wikinews (CC BY 2.5).
"""

import argparse
import csv
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metaphorist import Detector
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.study.chunks import Lemmas, read_chunks
from metaphorist.corpus.study.digest import digest
from metaphorist.corpus.study.topics import TopicFinder, parse_topics
from metaphorist.tally import Tally
from metaphorist.tokens import CONTENT_POS

LABELS = Path(__file__).with_suffix(".tsv")
TOPICS = parse_topics(
    [
        "economy=economy,economic,job,recession,inflation,unemployment",
        "health=health care,disease,virus,cancer",
        "terrorism=terrorism,terrorist",
        "immigration=immigration,immigrant,refugee",
        "energy=energy,oil",
        "prices=price,stock market,trade",
        "elections=election,campaign",
    ]
)
DRAWN = 100  # from each text: so many that the rules take, and as many that they do not


class Candidate(NamedTuple):
    sentence: str
    start: int
    end: int
    topic: str
    is_taken: bool


def candidates(texts: Sequence[str], *, threshold: float | None = None) -> Iterator[Candidate]:
    documents = Detector.load().stream(texts=texts, threshold=threshold)
    digests = (
        ("", digest(Passage("", {}, text), document["sentences"], Tally()))
        for text, document in zip(texts, documents, strict=True)
    )
    lemmas = Lemmas()
    finder = TopicFinder(TOPICS, lemmas)
    for chunk in read_chunks(digests, lemmas):
        found = finder.find(chunk)
        about, mentions = ({tuple(pair) for pair in own.tolist()} for own in found[::-1])
        sentences = np.searchsorted(chunk.edges, found.mentions[:, 0], side="right").tolist()
        for sentence, topic in sorted(
            {*zip(sentences, found.mentions[:, 1].tolist(), strict=True)}
        ):
            tokens = range(*chunk.edges[sentence - 1 : sentence + 1])
            first, last = chunk.starts[tokens[0]], chunk.ends[tokens[-1]]
            for at in tokens:
                is_content = lemmas.tags[chunk.lemmas[at]] in CONTENT_POS
                if chunk.is_metaphor[at] and is_content and (at, topic) not in mentions:
                    span = int(chunk.starts[at] - first), int(chunk.ends[at] - first)
                    text = chunk.text[first:last]
                    yield Candidate(text, *span, TOPICS[topic].name, (at, topic) in about)


def draw(paths: Sequence[Path]) -> None:
    """Shuffled. Hide `weight` while labelling: it tells what the rules say."""
    generator, rows = random.Random(0), []
    for path in paths:
        lines = [" ".join(line.split()) for line in path.read_text("utf-8").splitlines()]
        found = list(candidates(lines))
        for is_taken in (True, False):
            own = [candidate for candidate in found if candidate.is_taken == is_taken]
            weight = round(len(own) / DRAWN, 2)
            rows += [("", path.stem, weight, *c[1:4], c[0]) for c in generator.sample(own, DRAWN)]
    generator.shuffle(rows)
    header = ("about", "source", "weight", "start", "end", "topic", "sentence")
    csv.writer(sys.stdout, "excel-tab", lineterminator="\n").writerows([header, *rows])


def measure() -> None:
    with LABELS.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, dialect="excel-tab"))
    found = candidates([row["sentence"] for row in rows], threshold=0)
    taken = {(c.sentence, c.start, c.topic) for c in found if c.is_taken}
    for source in (*sorted({row["source"] for row in rows}), None):
        own = [row for row in rows if source in (None, row["source"])]
        is_taken = np.array([(r["sentence"], int(r["start"]), r["topic"]) in taken for r in own])
        is_about = np.array([row["about"] == "1" for row in own])
        weights = np.array([float(row["weight"]) for row in own])
        right = is_taken & is_about
        print(
            f"{source or 'all'}: precision {right.sum()} of {is_taken.sum()} "
            f"({right.sum() / is_taken.sum():.0%}), recall "
            f"{weights[right].sum() / weights[is_about].sum():.0%}; sharing a sentence has "
            f"precision {weights[is_about].sum() / weights.sum():.0%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draw", nargs="+", type=Path, metavar="TEXT", help="a paragraph a line")
    arguments = parser.parse_args()
    draw(arguments.draw) if arguments.draw else measure()
