"""List the lemmas that a model marks most often in some text, and that the lexicon lacks."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from metaphorist.detector import Detector
from metaphorist.domains.lexicon import Lexicon
from metaphorist.tokens import CONTENT_POS
from metaphorist_training.datasets.unlabelled import read_documents

_USES = 3
_CONTEXT_TOKENS = 4


def candidates(
    detector: Detector, texts: Iterable[str], *, threshold: float
) -> Iterator[tuple[str, int, list[str]]]:
    """Each lemma with its count and a few of its uses, commonest first."""
    lexicon = Lexicon.load()
    counts: Counter[str] = Counter()
    uses: dict[str, list[str]] = defaultdict(list)
    for text in texts:
        for sentence in detector.detect(text, threshold=threshold)["documents"][0]["sentences"]:
            tokens = sentence["tokens"]
            for place, token in enumerate(tokens):
                lemma, pos = token["lemma"].lower(), token["pos"]
                if token["metaphor"] and pos in CONTENT_POS and not lexicon.entry(lemma, pos):
                    counts[lemma] += 1
                    around = tokens[max(0, place - _CONTEXT_TOKENS) : place + _CONTEXT_TOKENS + 1]
                    if counts[lemma] <= _USES:
                        use = text[around[0]["start"] : around[-1]["end"]]
                        uses[lemma].append(" ".join(use.split()))
    return ((lemma, count, uses[lemma]) for lemma, count in counts.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="a folder of .txt or .txt.xz files")
    parser.add_argument("--model", default="bilstm-crf")
    parser.add_argument("--threshold", type=float, default=0.25, help="low, to find rare uses")
    options = parser.parse_args()

    texts = (text for _, text in read_documents(options.text))
    detector = Detector.load(options.model)
    for lemma, count, uses in candidates(detector, texts, threshold=options.threshold):
        print(lemma, count, *uses, sep="\t")


if __name__ == "__main__":
    main()
