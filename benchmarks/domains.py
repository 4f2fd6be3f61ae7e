"""The lexicon's accuracy, coverage and time: python benchmarks/domains.py DATA [--lcc FILE]"""

import argparse
import json
import time
import timeit
from collections import Counter
from pathlib import Path

from metaphorist.detector import SHIPPED_MODELS, Detector
from metaphorist.domains.lexicon import NONE, Lexicon
from metaphorist.reply import Reply
from metaphorist.tokens import CONTENT_POS
from metaphorist_training.datasets.sets import read_set

Word = tuple[str, str]  # a lemma and its part of speech


def unseen_sentences(data: Path) -> dict[str, list[list[str]]]:
    """None of these had a part in choosing the lexicon's words."""
    vua = read_set("vua-test", data)
    genres = {name: [e.tokens for e in vua if e.genre == name] for name in ("news", "fiction")}
    return genres | {"forums": [example.tokens for example in read_set("reddit", data)]}


def metaphors(reply: Reply) -> list[Word]:
    return [
        (token["lemma"], token["pos"])
        for sentence in reply["documents"][0]["sentences"]
        for token in sentence["tokens"]
        if token["metaphor"] and token["pos"] in CONTENT_POS
    ]


def report_coverage(detector: Detector, lexicon: Lexicon, data: Path) -> None:
    for genre, sentences in unseen_sentences(data).items():
        for model in detector.models:
            started = time.process_time()
            words = metaphors(detector.detect(tokens=sentences, model=model))
            request_s = time.process_time() - started
            entries = Counter(lexicon.entry(*word) for word in words)
            print(
                f"{genre:8}{model:11}{len(words):5} metaphorical content words: "
                f"{1 - entries[None] / len(words):.1%} considered, "
                f"{1 - (entries[None] + entries[NONE]) / len(words):.1%} with a domain; "
                f"look-ups take {lookup_seconds(lexicon, words) / request_s:.2%} of the time"
            )


def lookup_seconds(lexicon: Lexicon, words: list[Word]) -> float:
    started = time.process_time()
    for lemma, pos in words:
        lexicon.domain(lemma, pos)
    return time.process_time() - started


def report_accuracy(detector: Detector, lexicon: Lexicon, path: Path) -> None:
    """A line has a `text`, a word's `start` and `end`, and the `domains` that count as right."""
    outcomes: Counter[str] = Counter()
    items = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    reply = detector.detect(texts=[item["text"] for item in items], model="bilstm-crf")
    for item, document in zip(items, reply["documents"], strict=True):
        words = [
            (token["lemma"], token["pos"])
            for sentence in document["sentences"]
            for token in sentence["tokens"]
            if token["start"] < item["end"] and token["end"] > item["start"]
        ]
        if domain := next(filter(None, (lexicon.domain(*word) for word in words)), None):
            outcomes["right" if domain in item["domains"] else "wrong"] += 1
        elif not any(pos in CONTENT_POS for _, pos in words):
            outcomes["not tagged as a content word"] += 1
        else:
            outcomes["none" if any(lexicon.entry(*word) for word in words) else "not listed"] += 1
    shares = (f"{count / len(items):.1%} {name}" for name, count in outcomes.most_common())
    print(f"{path.name}, {len(items)} metaphors: {', '.join(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that `metaphorist data` laid out")
    parser.add_argument("--lcc", type=Path, help="metaphors with their domains, as JSON lines")
    parser.add_argument("--model", action="append", choices=SHIPPED_MODELS)
    options = parser.parse_args()

    load_s = min(timeit.repeat(Lexicon.load, timer=time.process_time, repeat=5, number=1))
    print(f"Loading takes {load_s * 1000:.0f} ms")
    lexicon = Lexicon.load()
    report_coverage(Detector.load(*options.model or (), threads=1), lexicon, options.data)
    if options.lcc:
        report_accuracy(Detector.load("bilstm-crf", threads=1), lexicon, options.lcc)


if __name__ == "__main__":
    main()
