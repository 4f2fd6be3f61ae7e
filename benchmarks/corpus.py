"""Words per second through HTTP, Python and `metaphorist detect`, by kind of text and format.

    python -m benchmarks.corpus breadth [--model NAME] [--shape SHAPE] [--texts FOLDER]
    python -m benchmarks.corpus million [--model NAME] [--shape SHAPE] [--texts FOLDER]

`breadth` gives each case about a second and a half of text, and takes the command's start-up off
its time. `million` writes an output folder, start-up and report included, and sends the same texts,
or a sample, to the service. `--words 20000000` is a million posts. Words are counted between
spaces. Peak memory is that of the main process, and needs Linux.
"""

import argparse
import csv
import lzma
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from benchmarks.service import Service, sending_s
from benchmarks.timing import seconds
from metaphorist import Detector
from metaphorist.detector import SHIPPED_MODELS

DEFAULT_TEXTS = Path(__file__).parents[2] / "shared" / "data" / "unlabelled"
SHAPES = {  # the files that the text comes from, and the words in a document
    "tweets": ("masc_web*", 20),
    "articles": ("wikinews*", 800),
    "novel": ("gutenberg_novels*", sys.maxsize),
}
CASE_S = 1.5
REQUEST_WORDS = 50_000
SERVICE_WORDS = 2_000_000  # of a larger corpus, the service gets about as many

# The child reports its own peak: the kernel's figure for a child includes the parent's memory.
DETECT = """
import sys
from metaphorist.cli import main
status = main(["detect", *sys.argv[1:]])
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], file=sys.stderr)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    cpu_s: float
    peak_mb: float


def make_documents(folder: Path, shape: str, n_words: int) -> list[str]:
    """Paragraphs stay apart within a document. Short sources are repeated."""
    pattern, size = SHAPES[shape]
    paths = sorted(folder.glob(pattern)) or sorted(folder.glob("*.txt*"))
    if not paths:
        raise SystemExit(f"{folder} has no text. Name a folder of .txt or .txt.xz with --texts.")
    prose = b"\n".join(
        lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        for path in paths
    )
    paragraphs = cycle(line.split() for line in prose.decode().splitlines() if line.strip())
    words: list[str] = []
    while len(words) < n_words:
        *most, last = next(paragraphs)
        words += [*(f"{word} " for word in most), f"{last}\n\n"]
    del words[n_words:]
    return ["".join(words[start : start + size]).strip() for start in range(0, n_words, size)]


def write_csv(documents: list[str], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((number, 1990 + number % 30, text) for number, text in enumerate(documents))
        csv.writer(file).writerows([("id", "year", "text"), *rows])


def run_command(
    folder: Path, model: str, *flags: str, stdin: str = os.devnull, stdout: str = os.devnull
) -> Run:
    command = [sys.executable, "-c", DETECT, "--model", model, *flags]
    log = folder / "log"

    def run() -> None:
        with (
            (folder / stdin).open("rb") as source,
            (folder / stdout).open("wb") as target,
            log.open("wb") as errors,
        ):
            done = subprocess.run(command, cwd=folder, stdin=source, stdout=target, stderr=errors)
        if done.returncode:
            raise SystemExit(log.read_text())

    before_s = children_cpu_s()
    wall_s = seconds(run)
    return Run(wall_s, children_cpu_s() - before_s, int(log.read_text().split()[-1]) * 1024 / 1e6)


def children_cpu_s() -> float:
    """Of those that have ended, with their own children."""
    times = os.times()
    return times.children_user + times.children_system


def service_cpu_s(service: Service) -> float:
    server = psutil.Process(service.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children(True)))


def time_service(service: Service, model: str, documents: list[str]) -> float:
    """Two clients, so that the server never waits for a request."""
    step = max(1, REQUEST_WORDS // len(documents[0].split()))
    bodies = [
        orjson.dumps({"texts": documents[start : start + step], "model": model})
        for start in range(0, len(documents), step)
    ]
    return sending_s([service], bodies, clients=2)


def command_cases(model: str, documents: list[str], folder: Path) -> Iterator[tuple[str, float]]:
    write_csv(documents, folder / "in.csv")
    lines = (orjson.dumps({"id": n, "text": text}) for n, text in enumerate(documents))
    (folder / "in.jsonl").write_bytes(b"\n".join(lines))
    (folder / "texts").mkdir()
    for number, text in enumerate(documents):
        (folder / "texts" / f"{number}.txt").write_text(text, "utf-8")
    run = partial(run_command, folder, model)
    start_up_s = min(run("-").seconds for _ in range(3))
    cases: dict[str, Callable[[], Run]] = {
        "CSV to JSON Lines": lambda: run("in.csv"),
        "CSV to CSV": lambda: run("in.csv", "--format", "csv"),
        "CSV to CoNLL-U": lambda: run("in.csv", "--format", "conllu", stdout="in.conllu"),
        "CSV to vertical": lambda: run("in.csv", "--format", "vertical"),
        "CSV to highlights": lambda: run("in.csv", "--format", "highlight"),
        "CSV to a folder": lambda: run("in.csv", "--output", "a", "--group-by", "year"),
        "Piped JSON Lines to JSON Lines": lambda: run("-", stdin="in.jsonl"),
        "CoNLL-U to CoNLL-U": lambda: run("in.conllu", "--format", "conllu"),
        "Text files to JSON Lines": lambda: run("texts"),
        "Text files to a folder": lambda: run("texts", "--output", "b"),
    }
    for name, case in cases.items():
        yield name, case().seconds - start_up_s


def breadth(texts: Path, models: list[str], shapes: list[str]) -> None:
    rates: dict[str, list[float]] = {}
    with Service() as service:
        for model in models:
            detector = Detector.load(model)
            for shape in shapes:
                sample = make_documents(texts, shape, 5000)
                time_service(service, model, sample)
                sample_s = min(seconds(partial(detector.detect, texts=sample)) for _ in range(2))
                n_words = round(5000 / sample_s * CASE_S, -3) or 1000
                documents = make_documents(texts, shape, int(n_words))
                with tempfile.TemporaryDirectory() as folder:
                    times = {
                        "HTTP": time_service(service, model, documents),
                        "Python": seconds(partial(detector.detect, texts=documents)),
                        **dict(command_cases(model, documents, Path(folder))),
                    }
                for name, spent in times.items():
                    rates.setdefault(name, []).append(n_words / spent)
    headings = [f"{model}, {shape}" for model in models for shape in shapes]
    print(f"| Words/s | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
    for name, row in rates.items():
        print(f"| {name} | {' | '.join(f'{round(rate, -2):,.0f}' for rate in row)} |")


def million(texts: Path, models: list[str], shapes: list[str], n_words: int) -> None:
    print("| Words/s | Service | Command | Share | By processor time | Command's peak memory |")
    print(f"|---|{'--:|' * 5}")
    for model in models:
        for shape in shapes:
            documents = make_documents(texts, shape, n_words)
            with tempfile.TemporaryDirectory() as name, Service() as service:
                folder = Path(name)
                write_csv(documents, folder / "in.csv")
                if shape == "novel":  # one request cannot hold it
                    words = documents[0].split(" ")
                    starts = range(0, len(words), REQUEST_WORDS // 2)
                    documents = [" ".join(words[at : at + REQUEST_WORDS // 2]) for at in starts]
                step = 2 * max(1, n_words // SERVICE_WORDS)
                halves = documents[::step], documents[step // 2 :: step]
                scale = len(documents) / sum(map(len, halves))
                ready_cpu_s = service_cpu_s(service)
                # Half before and half after, so that a drift in the machine's speed cancels out.
                service_s = scale * time_service(service, model, halves[0])
                run = run_command(folder, model, "in.csv", "--output", "out", "--group-by", "year")
                service_s += scale * time_service(service, model, halves[1])
                cpu_s = scale * (service_cpu_s(service) - ready_cpu_s)
            print(
                f"| {model}, {shape} | {n_words / service_s:,.0f} | {n_words / run.seconds:,.0f} "
                f"| {service_s / run.seconds:.0%} | {cpu_s / run.cpu_s:.0%} "
                f"| {run.peak_mb:.0f} MB |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=("breadth", "million"))
    parser.add_argument("--model", action="append", choices=SHIPPED_MODELS)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS)
    parser.add_argument("--words", type=int, default=1_000_000, help="for million")
    given = parser.parse_args()
    if given.measure == "breadth":
        breadth(given.texts, given.model or [*SHIPPED_MODELS], given.shape or [*SHAPES])
    else:
        million(given.texts, given.model or ["mrbert"], given.shape or ["tweets"], given.words)


if __name__ == "__main__":
    main()
