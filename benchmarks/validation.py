"""How often the intervals of `evaluate --labels` cover the truth, on samples of VUA's test set.

python -m benchmarks.validation --data data
"""

import argparse
from pathlib import Path

import numpy as np

from metaphorist import Detector
from metaphorist.corpus.study.validation.estimates import agreement, band_edges, true_density
from metaphorist.corpus.study.validation.results import is_word
from metaphorist_training.datasets.sets import read_set


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--model", default="mrbert")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 200, 500, 1000])
    parser.add_argument("--samples", type=int, default=1000)
    arguments = parser.parse_args()
    examples = read_set("vua-test", arguments.data)
    reply = Detector.load(arguments.model).detect(tokens=[e.tokens for e in examples])
    words = [
        (label, token["probability"])
        for example, sentence in zip(examples, reply["documents"][0]["sentences"], strict=True)
        for label, token in zip(example.labels, sentence["tokens"], strict=True)
        if label is not None and is_word(token, content_only=False)
    ]
    labels, probabilities = np.array(words).T
    gold, chance = labels == 1, np.random.default_rng(0)
    # The second threshold stands for a model that is far off on a corpus.
    for threshold in (reply["threshold"], 0.9):
        bands = np.digitize(probabilities, band_edges(threshold))
        marked, sizes = probabilities >= threshold, np.bincount(bands)
        truth = {name: figure.value for name, figure in agreement(gold, marked).items() if figure}
        truth["density"] = gold.mean()
        print(
            f"\nThreshold {threshold}: {len(gold):,} words, {gold.mean():.1%} metaphors, "
            f"{marked.mean():.1%} marked. Coverage, and the mean width:"
        )
        for size in arguments.sizes:
            found = []
            for _ in range(arguments.samples):
                drawn = chance.choice(len(gold), size, replace=False)
                density = true_density(gold[drawn], bands[drawn], sizes)
                found.append(agreement(gold[drawn], marked[drawn]) | {"density": density})
            cells = []
            for name, value in truth.items():
                _, low, high = np.array([own[name] for own in found if own[name]]).T
                covered = np.mean((low <= value) & (value <= high))
                cells.append(f"{name} {covered:.1%} {100 * np.mean(high - low):4.1f}")
            print(f"{size:>5} words: {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
