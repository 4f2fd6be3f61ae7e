"""Latency, throughput, fairness, overload and memory of the real server, over loopback.

    python -m benchmarks.load [MEASURE]... [--model NAME] [--texts FOLDER]

The client shares the server's cores. Each measure starts a server of its own, on its defaults.
"""

import argparse
import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice, product
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import orjson
import uvloop

from benchmarks.nuisances import NUISANCES, pester
from benchmarks.service import Service, encode_request, sending_s, with_open_files
from benchmarks.timing import seconds
from benchmarks.traffic import DEFAULT_TEXTS, Client, Texts, detect_request
from metaphorist import Detector
from metaphorist.web.settings import Settings
from metaphorist.web.transport.connections import allow_open_files

MAX_BODY_BYTES = Settings.model_construct().max_body_bytes
FLOOD_CONNECTIONS = 2000


def latency(texts: Texts, model: str) -> None:
    """One 20-word sentence at a time, beside the same call in Python."""
    sentences = list(islice(texts.sentences_of(20), 1000))
    bodies = [orjson.dumps({"text": sentence, "model": model}) for sentence in sentences]
    with Service() as service:
        over_http = [_time(service.post, body) for body in bodies][50:]
        print(f"ready in {service.ready_s:.2f} s, with {service.memory_mb():.0f} MB resident")
    detector = Detector.load(model)
    direct = [_time(detector.detect, sentence) for sentence in sentences][50:]
    print(f"20 words over HTTP: {_spread(over_http)}; in Python: {_spread(direct)}")


def throughput(texts: Texts, model: str) -> None:
    """One long request, 32 clients with the same text in single sentences, and one thread."""
    sentences = texts.sentences[:4000]
    text = " ".join(sentences)
    with Service() as service:
        bulk = _words_per_s(service, text=text, model=model)
        requests = [detect_request(text=sentence, model=model) for sentence in sentences]
        single = len(text.split()) / _time(uvloop.run, _share(service, iter(requests), clients=32))
        print(f"bulk: {bulk:,.0f} words/s; 32 clients: {single:,.0f} ({single / bulk:.0%} of bulk)")
        print(f"peak memory: {service.peak_memory_mb():.0f} MB")
    with Service("--threads", "1") as service:
        alone = _words_per_s(service, text=text, model=model)
        print(f"one thread: {alone:,.0f} words/s; all cores give {bulk / alone:.2f} times that")


def fairness(texts: Texts, model: str) -> None:
    """Short requests, 20 a second, for as long as a novel of 200,000 words is being scored."""

    async def measure(service: Service) -> list[float]:
        novel = detect_request(text=texts.document(200_000), model=model)
        running = asyncio.create_task(_share(service, iter([novel]), clients=1))
        short = (detect_request(text=s, model=model) for s in texts.sentences_of(20))
        return await _probe(service, short, until=running)

    with Service() as service:
        print(f"20 words beside a novel: {_spread(uvloop.run(measure(service)))}")
        print(f"peak memory: {service.peak_memory_mb():.0f} MB")


def nuisances(texts: Texts, model: str, duration_s: float = 8) -> None:
    """Short requests beside 2 clients, and beside 260, that would stall a server of 256 files."""
    for kind, n_clients in product(NUISANCES, (2, 260)):
        bodies = (orjson.dumps({"text": sentence}) for sentence in texts.sentences_of(20))
        waits: list[float] = []
        statuses: Counter[int] = Counter()
        with Service("--default-model", model, command=with_open_files(256)) as service:
            with pester(service.port, kind, n_clients):
                end = time.perf_counter() + duration_s
                while (started := time.perf_counter()) < end or len(waits) < 2:
                    with service.connect() as connection:
                        statuses[connection.call("/detect", next(bodies)).status] += 1
                    waits.append(time.perf_counter() - started)
                    time.sleep(0.05)
            print(f"{n_clients} x {kind}: {dict(statuses)}, {_spread(waits)}; ", end="")
            print(f"peak {service.peak_memory_mb():.0f} MB")


def sizes(texts: Texts, model: str) -> None:
    """Prose from 1,000 words to the body limit."""
    at_limit = texts.document(MAX_BODY_BYTES // 4)[:MAX_BODY_BYTES]
    while (excess := len(orjson.dumps({"text": at_limit, "model": model})) - MAX_BODY_BYTES) > 0:
        at_limit = at_limit[:-excess]
    with Service() as service:
        _words_per_s(service, text=texts.document(2000), model=model)
        for text in (*(texts.document(n) for n in (1000, 10_000, 200_000)), at_limit):
            speed, n_words = _words_per_s(service, text=text, model=model), len(text.split())
            print(f"{n_words:,} words: {n_words / speed:.2f} s, {speed:,.0f} words/s, ", end="")
            print(f"peak {service.peak_memory_mb():.0f} MB")


def shapes(texts: Texts, model: str) -> None:
    """Awkward bodies at two sizes: ten times the size should take ten times as long."""
    kinds: dict[str, Callable[[int], dict[str, Any]]] = {
        "no space": lambda n: {"text": "a" * 10 * n},
        "digits and dots": lambda n: {"text": "1." * 5 * n},
        "punctuation": lambda n: {"text": "(;" * (n // 2)},
        "emoji": lambda n: {"text": "🔥 " * n, "offset_unit": "utf16"},
        "raw verbs": lambda n: {"text": "they run eat " * (n // 3)},
        "one sentence of ready-made verbs": lambda n: {"tokens": [["eat"] * n]},
        "one-token sentences": lambda n: {"tokens": [["go"]] * n},
        "empty documents": lambda n: {"texts": [""] * n},
        "one-word documents": lambda n: {"texts": ["go"] * n},
    }
    for name, make in kinds.items():
        with Service() as service:
            bodies = [orjson.dumps({**make(n), "model": model}) for n in (3000, 30_000)]
            small, large = (_time(service.post, body) for body in bodies)
            print(
                f"{name}: {small:.2f} s, then {large:.2f} s for {len(bodies[1]):,} bytes, ", end=""
            )
            print(f"peak {service.peak_memory_mb():.0f} MB")


def overload(texts: Texts, model: str, duration_s: float = 20) -> None:
    """Requests at ten times the rate that the server can answer, whatever it replies."""

    async def measure(service: Service, requests: list[bytes], per_s: float) -> None:
        statuses: Counter[int] = Counter()
        flood = asyncio.create_task(_flood(service, cycle(requests), per_s, statuses))
        await asyncio.sleep(duration_s / 4)  # until the queue is full
        before = await asyncio.to_thread(_scored_pieces, service)
        health = cycle([encode_request("/health/ready")])
        waits = await _probe(service, health, until=asyncio.create_task(asyncio.sleep(duration_s)))
        after = await asyncio.to_thread(_scored_pieces, service)
        flood.cancel()
        print(
            f"  {per_s:,.0f} requests/s: {_rate(before, after) / peak:.0%} of what 32 clients got"
        )
        print(f"  statuses {dict(statuses)}; health: {_spread(waits)}")

    for n_words in (20, 1000, 20_000):
        starts = range(0, max(100_000, 8 * n_words), n_words)
        requests = [
            detect_request(text=texts.document(n_words, start=s), model=model) for s in starts
        ]
        with Service() as service:
            before = _scored_pieces(service)
            took_s = _time(uvloop.run, _share(service, iter(requests), clients=32))
            peak = _rate(before, _scored_pieces(service))
            print(f"{n_words:,}-word requests, at most {len(requests) / took_s:,.1f} a second")
            uvloop.run(measure(service, requests, 10 * len(requests) / took_s))
            print(f"  peak memory: {service.peak_memory_mb():.0f} MB")


async def _share(service: Service, requests: Iterator[bytes], *, clients: int) -> None:
    async def send() -> None:
        client = await Client.connect(service.port)
        for request in requests:
            if (status := await client.call(request)) != 200:
                raise RuntimeError(f"The server answered {status}.")
        client.close()

    await asyncio.gather(*(send() for _ in range(clients)))


async def _probe(
    service: Service, requests: Iterator[bytes], *, until: asyncio.Task[None]
) -> list[float]:
    client = await Client.connect(service.port)
    waits = []
    while not until.done():
        started = time.perf_counter()
        if (status := await client.call(next(requests))) != 200:
            raise RuntimeError(f"The server answered {status}.")
        waits.append(time.perf_counter() - started)
        await asyncio.sleep(0.05)
    client.close()
    await until
    return waits


async def _flood(
    service: Service, requests: Iterator[bytes], per_s: float, statuses: Counter[int]
) -> None:
    """Send on schedule, over more connections than the queue has places."""
    due: asyncio.Queue[bytes] = asyncio.Queue()

    async def send(client: Client) -> None:
        try:
            while True:
                status = await client.call(await due.get())
                statuses[status] += 1
        finally:
            client.close()

    async with asyncio.TaskGroup() as tasks:
        for _ in range(FLOOD_CONNECTIONS):
            tasks.create_task(send(await Client.connect(service.port)))
        started = time.perf_counter()
        for number in count():
            if number / per_s > time.perf_counter() - started:
                await asyncio.sleep(max(number / per_s - (time.perf_counter() - started), 0.01))
            due.put_nowait(next(requests))


def _scored_pieces(service: Service) -> tuple[float, float]:
    """Pieces are counted per slice, and so also for documents that are not finished yet."""
    return service.metric("metaphorist_batch_pieces_sum"), time.perf_counter()


def _rate(before: tuple[float, float], after: tuple[float, float]) -> float:
    return (after[0] - before[0]) / (after[1] - before[1])


def _words_per_s(service: Service, *, text: str, model: str) -> float:
    body = orjson.dumps({"text": text, "model": model})
    return len(text.split()) / sending_s([service], [body], clients=1)


def _time(function: Callable[[Any], object], argument: object) -> float:
    return seconds(lambda: function(argument))


def _spread(times_s: list[float]) -> str:
    figures = median(times_s), quantiles(times_s, n=100, method="inclusive")[98], max(times_s)
    return "median {:.2f} ms, 99% {:.1f} ms, most {:.1f} ms".format(*(t * 1000 for t in figures))


def main() -> None:
    measures = (latency, throughput, fairness, nuisances, sizes, shapes, overload)
    by_name = {measure.__name__: measure for measure in measures}
    parser = argparse.ArgumentParser(description="Measure the server under load.")
    parser.add_argument("measures", nargs="*", help=f"Of {', '.join(by_name)}. Default: all.")
    parser.add_argument("--model", default="mrbert")
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="A folder of .txt files.")
    arguments = parser.parse_args()
    texts = Texts(arguments.texts)
    allow_open_files()
    for name in arguments.measures or by_name:
        print(f"# {name}, {arguments.model}", flush=True)
        by_name[name](texts, arguments.model)


if __name__ == "__main__":
    main()
