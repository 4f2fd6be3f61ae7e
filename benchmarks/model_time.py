"""Model time per token of both shipped models, on one core: features, graph and CRF, no parser.

python benchmarks/model_time.py speech.txt
"""

import argparse
import time
from pathlib import Path

from metaphorist import Detector
from metaphorist.runtime.model import Usage
from metaphorist.text.segmenter import segment

REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", type=Path, help="a few thousand words of plain text")
    detector = Detector.load(device="cpu", threads=1)
    sentences = [s.forms for s in segment(parser.parse_args().text.read_text("utf-8"))]
    tokens = sum(map(len, sentences))
    for label, size in (("slices", detector.slice_tokens), ("single sentences", 1)):
        count = max(1, round(size * len(sentences) / tokens))
        parts = [sentences[start : start + count] for start in range(0, len(sentences), count)]
        parsed = [detector.parser.parse(part) for part in parts]
        best = dict.fromkeys(detector.models, float("inf"))
        for _ in range(REPEATS):
            for name, model in detector.models.items():
                started = time.thread_time()
                for batch in parsed:
                    model.score(batch, Usage())
                best[name] = min(best[name], 1e6 * (time.thread_time() - started) / tokens)
        times = ", ".join(f"{name} {micros:.1f}" for name, micros in best.items())
        ratio = best["mrbert"] / best["bilstm-crf"]
        print(f"In {label}: {times} microseconds per token; {ratio:.1f} to 1")


if __name__ == "__main__":
    main()
