"""metaphorist beside its alternatives, on the same cores and text, in one run.

    python -m benchmarks.speed --texts FOLDER --unlabelled FOLDER [--model FOLDER]... [--posts N]

Ours is timed from raw text to the JSON reply, over HTTP. Peer C is timed at every setting, and
then at its best one in turns with ours, each round on text that neither has seen.
Last, each shipped model writes posts into a folder: on two cores, a million take 15 minutes.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime
import orjson
import transformers

from benchmarks import corpus, load, peers
from benchmarks.encoder_apart import outside_s
from benchmarks.service import Service
from benchmarks.timing import seconds
from benchmarks.traffic import DEFAULT_TEXTS, Texts
from metaphorist.detector import SHIPPED_MODELS
from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.host import usable_cores
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.text.segmenter import segment
from metaphorist_training.mrbert.weights import load_network
from metaphorist_training.onnx_graph import Graph, save_weights

ROUNDS = 7
ROUND_WORDS = 15_000


def speed(peer: peers.Peer, text: peers.Text) -> float:
    return text.words / seconds(peer(text))


def latency_ms(peer: peers.Peer, sentences: list[peers.Text]) -> float:
    return 1e3 * median(seconds(peer(sentence)) for sentence in sentences)


def prepare(document: str) -> peers.Text:
    sentences = list(segment(document))
    forms = [sentence.forms for sentence in sentences]
    raw = [document[sentence.starts[0] : sentence.ends[-1]] for sentence in sentences]
    return peers.Text(raw, forms, load_parser("embedded").parse(forms).parses())


def over_http(service: Service, model: str, text: peers.Text) -> Callable[[], object]:
    return partial(service.post, orjson.dumps({"text": " ".join(text.raw), "model": model}))


def matrix_peak(folder: Path) -> float:
    """Operations a second on one core, in the best of many large int8 products."""
    size = 1024
    save_weights({"matrix": np.ones((size, size), np.int8)}, folder)
    graph = Graph({"matrix": np.ones((size, size), np.int8)})
    left = graph.input("left", np.uint8, [size, size])
    graph.output("product", graph.op("MatMulInteger", left, graph.weight("matrix")), np.int32)
    graph.save(folder / "peak.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "peak.onnx", options)
    feed = {"left": np.random.default_rng(0).integers(0, 256, (size, size), np.uint8)}
    return 2 * size**3 / min(seconds(partial(session.run, None, feed)) for _ in range(200))


def matrix_operations(text: peers.Text) -> float:
    """The default model's int8 operations on a text."""
    builder = load_network(shipped_folder("mrbert")).builder
    shape = Manifest.read(shipped_folder("mrbert")).settings["shape"]
    rows = builder.rows(text.batch)
    passes = shape["layers"] * len(rows.pieces.values)
    passes += shape["marker_layers"] * len(rows.markers.values)
    return passes * 2 * shape["width"] * (4 * shape["width"] + 2 * shape["feed_forward"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="a folder of .txt files")
    parser.add_argument("--model", type=Path, action="append", default=[], help="time it too")
    parser.add_argument("--unlabelled", type=Path, default=corpus.DEFAULT_TEXTS, help="for posts")
    parser.add_argument("--posts", type=int, default=1_000_000, help="0 leaves them out")
    arguments = parser.parse_args()
    transformers.logging.set_verbosity_error()
    cores = usable_cores()
    texts = Texts(arguments.texts)
    warm_up, *rounds = (
        prepare(texts.document(ROUND_WORDS, start=number * 4 * ROUND_WORDS))
        for number in range(ROUNDS + 1)
    )
    singles = [text[i : i + 1] for text in rounds for i in range(len(text.raw))]
    singles = [single for single in singles if single.words == 20]

    for name, make in (("A: paper's design", peers.papers_design), ("B: pipeline", peers.pipeline)):
        peer = make()
        speed(peer, warm_up[:16])
        figures = speed(peer, rounds[0][:200]), latency_ms(peer, singles[:20])
        print(f"{name}: {figures[0]:,.0f} words/s, 20 words in {figures[1]:.1f} ms", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        peak = cores * matrix_peak(Path(scratch))
        trials = []
        for graph, setting, peer in peers.tuned_taggers(Path(scratch), warm_up[:40], cores=cores):
            speed(peer, warm_up[:16])
            trials.append((speed(peer, warm_up[:300]), latency_ms(peer, singles[:30]), peer))
            print(f"  C, {graph}, {setting}: {trials[-1][0]:,.0f} words/s, {trials[-1][1]:.2f} ms")
        fastest = max(trials, key=lambda trial: trial[0])[2]
        quickest = min(trials, key=lambda trial: trial[1])[2]

        flags = [word for folder in arguments.model for word in ("--model", str(folder))]
        with Service(*flags) as service:
            names = [*SHIPPED_MODELS, *(folder.name for folder in arguments.model)]
            ours = {name: partial(over_http, service, name) for name in names}
            for peer in ours.values():
                speed(peer, warm_up)
            entrants = {"C": fastest} | ours
            speeds = np.array(
                [[speed(peer, text) for peer in entrants.values()] for text in rounds]
            )
            latencies = np.array(
                [
                    [latency_ms(peer, singles[n::ROUNDS]) for peer in (quickest, *ours.values())]
                    for n in range(ROUNDS)
                ]
            )
            peak_mb = service.peak_memory_mb()
    for column, name in enumerate(entrants):
        ratios = speeds[:, column] / speeds[:, 0]
        print(
            f"{name}: {median(speeds[:, column]):,.0f} words/s, {median(ratios):.2f} times C "
            f"({ratios.min():.2f} to {ratios.max():.2f}); 20 words in "
            f"{median(latencies[:, column]):.2f} ms, "
            f"{median(latencies[:, column] / latencies[:, 0]):.2f} of C's"
        )
    rate = matrix_operations(rounds[0]) / rounds[0].words * median(speeds[:, 1])
    print(f"mrbert reaches {rate / peak:.0%} of {cores} cores' int8 peak, {peak / 1e12:.2f} TOP/s.")
    print(f"The service's peak memory: {peak_mb:.0f} MB. A new one, up to the body limit:")
    load.sizes(texts, "mrbert")
    bodies = [orjson.dumps({"text": " ".join(text.raw)}) for text in (warm_up, *rounds)]
    spent_s = outside_s(bodies[0], bodies[1:], threads=cores)
    micros = 1e6 * spent_s / sum(text.words for text in rounds)
    print(f"Processor time outside the encoder: {micros:.1f} µs a word", flush=True)
    if arguments.posts:
        n_words = arguments.posts * corpus.SHAPES["tweets"][1]
        corpus.million(arguments.unlabelled, [*SHIPPED_MODELS], ["tweets"], n_words)


if __name__ == "__main__":
    main()
