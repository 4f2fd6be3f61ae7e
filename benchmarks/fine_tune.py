"""What `metaphorist train fine-tune` gains on held-out labels, and how far it moves on other text.

python -m benchmarks.fine_tune --data data [CASE...]

forum    the forum sample, in which nearly every content word has a label
picked   100 sentences of `vua-held-out` with one label each: 50 metaphors and 50 literal uses
missed   the same, but the model missed each of the 50 metaphors: the worst case for drift
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from metaphorist import Detector
from metaphorist.cli import main as metaphorist
from metaphorist.tokens import CONTENT_POS
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import read_set

_OTHER_SENTENCES = 1000  # of `vua-test`


def pick(examples: list[Example], detector: Detector, *, only_missed: bool) -> list[Example]:
    chance = random.Random(0)
    picked: dict[int, list[Example]] = {1: [], 0: []}
    for example in chance.sample(examples, len(examples)):
        (sentence,) = detector.detect(tokens=[example.tokens])["documents"][0]["sentences"]
        for label, own in picked.items():
            places = [
                token["index"]
                for token, gold in zip(sentence["tokens"], example.labels, strict=True)
                if gold == label and token["pos"] in CONTENT_POS
                if not (label and only_missed and token["metaphor"])
            ]
            if places and len(own) < 50:
                labels: list[float | None] = [None] * len(example.tokens)
                labels[chance.choice(places)] = label
                own.append(Example(example.tokens, labels))
                break
        if len(picked[0]) == len(picked[1]) == 50:
            break
    return chance.sample(picked[0] + picked[1], 100)


def write(path: Path, examples: list[Example]) -> None:
    lines = []
    for example in examples:
        lines.append(f"# newdoc id = {example.document or 'all'}")
        for token, label in zip(example.tokens, example.labels, strict=True):
            lines.append(f"{token}\t{'_' if label is None else int(label)}")
    path.write_text("\n".join(lines), "utf-8")


def density(detector: Detector, examples: list[Example]) -> float:
    (document,) = detector.detect(tokens=[example.tokens for example in examples])["documents"]
    return 100 * (document["density"] or 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["forum", "picked", "missed"])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    shipped = Detector.load("mrbert")
    other = random.Random(0).sample(read_set("vua-test", arguments.data), _OTHER_SENTENCES)
    before = density(shipped, other)
    for case in arguments.cases:
        examples = read_set("reddit" if case == "forum" else "vua-held-out", arguments.data)
        if case != "forum":
            examples = pick(examples, shipped, only_missed=case == "missed")
        for seed in arguments.seeds:
            print(f"\n{case}, seed {seed}", flush=True)
            with TemporaryDirectory() as scratch:
                labels, run, output = (Path(scratch, n) for n in ("labels.tsv", "run", "model"))
                write(labels, examples)
                flags = f"--labels={labels}", f"--run={run}", f"--output={output}"
                if metaphorist(["train", "fine-tune", *flags, f"--set=schedule.seed={seed}"]):
                    raise SystemExit(1)
                after = density(Detector.load(output), other)
                print(f"Density on VUA's test set: {before:.1f}% to {after:.1f}%", flush=True)


if __name__ == "__main__":
    main()
