"""How well the service uses all cores, and what a core can feed to an encoder that takes no time.

    python -m benchmarks.cores --texts FOLDER [--model NAME]

The ways of using the cores take turns, each round on fresh text. Words are counted between spaces.
"""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import orjson

from benchmarks.encoder_apart import ceiling_s
from benchmarks.service import Service, sending_s
from benchmarks.traffic import DEFAULT_TEXTS, Texts
from metaphorist.runtime.host import usable_cores

ROUNDS = 5
REQUEST_WORDS = 10_000


def requests(texts: Texts, model: str, count: int, *, first: int = 0) -> list[bytes]:
    starts = (number * REQUEST_WORDS for number in range(first, first + count))
    documents = (texts.document(REQUEST_WORDS, start=start) for start in starts)
    return [orjson.dumps({"text": document, "model": model}) for document in documents]


def words_per_s(services: Sequence[Service], bodies: list[bytes], *, clients: int) -> float:
    return len(bodies) * REQUEST_WORDS / sending_s(services, bodies, clients=clients)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="a folder of .txt files")
    parser.add_argument("--model", default="mrbert")
    arguments = parser.parse_args()
    texts, cores = Texts(arguments.texts), usable_cores()
    count = cores * (4 if arguments.model == "mrbert" else 12)
    ways = {
        f"{cores} separate servers": [("--threads", "1")] * cores,
        f"One process of {cores} threads": [("--workers", "1")],
        f"{cores} workers": [("--workers", str(cores))],
        "The default": [()],
    }
    with ExitStack() as stack:
        servers = [
            [stack.enter_context(Service("--device", "cpu", *flags)) for flags in way]
            for way in ways.values()
        ]
        rounds = [
            requests(texts, arguments.model, count, first=n * count) for n in range(ROUNDS + 1)
        ]
        _, *speeds = (
            [words_per_s(way, bodies, clients=2 * cores) for way in servers] for bodies in rounds
        )
    medians = np.median(speeds, axis=0)
    for name, speed in zip(ways, medians, strict=True):
        shares = (
            f"{speed / medians[0]:.0%} of separate servers, {speed / medians[1]:.0%} of threads"
        )
        print(f"{name}: {speed:,.0f} words/s, {shares}")
    bodies = requests(texts, "mrbert", 10)
    print(f"Without the encoder: {10 * REQUEST_WORDS / ceiling_s(bodies):,.0f} words/s a core")


if __name__ == "__main__":
    main()
