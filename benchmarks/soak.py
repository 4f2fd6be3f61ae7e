"""A long run of mixed sizes, files, bad input, disconnects and clients that stall.

It fails on a 5xx, on growing memory, or if a short request beside them is refused or slow.

python -m benchmarks.soak [--minutes 20] [--texts FOLDER]
"""

import argparse
import asyncio
import math
import random
import sys
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from statistics import median

import orjson
import uvloop

from benchmarks.nuisances import NUISANCES, pester
from benchmarks.service import Service, encode_request
from benchmarks.traffic import DEFAULT_TEXTS, Client, Texts, detect_request

N_CLIENTS = 8
SIZES = {12: 700, 40: 200, 500: 80, 5000: 19, 200_000: 1}  # words: how often
MAX_GROWTH = 1.1
MAX_SHORT_S = 1
N_NUISANCES = 20
CLIENT_TIMEOUT_S = 10  # short, so that many of them reach it
BAD_BODIES = (b"{", b'{"text": 1}', b'{"text": "\\ud83d"}', b'{"text": "", "model": "none"}')


def make_request(texts: Texts, rng: random.Random) -> bytes:
    if rng.random() < 0.03:
        return encode_request("/detect", rng.choice(BAD_BODIES))
    if rng.random() < 0.002:
        return encode_request("/detect", b" " * 6 * 2**20)
    [n_words] = rng.choices(list(SIZES), list(SIZES.values()))
    text = texts.document(n_words, start=rng.randrange(10**9))
    text += f" @user{rng.randrange(10**9)} 🔥"  # ever new words, for any cache to keep
    if rng.random() < 0.01:
        return encode_request("/detect/file?name=a.txt", text.encode())
    sentences = [sentence for sentence in text.split(". ") if sentence]
    form = rng.choice(
        [{"text": text}, {"texts": sentences}, {"tokens": [s.split() for s in sentences]}]
    )
    return detect_request(
        **form,
        model=rng.choice(["mrbert", "bilstm-crf"]),
        include=rng.choice(["all", "metaphors"]),
        offset_unit=rng.choice(["codepoint", "utf16"]),
    )


def warm_up(service: Service, texts: Texts) -> None:
    """The largest request is rare, and the first of them should not pass for a leak."""
    sentences = [sentence.split() for sentence in texts.document(max(SIZES)).split(". ")]
    for model in ("mrbert", "bilstm-crf"):
        service.post(orjson.dumps({"tokens": [s for s in sentences if s], "model": model}))
    with service.connect() as connection:
        connection.call("/extract", b"The reader starts.")


async def use(
    port: int, texts: Texts, seed: int, pause_s: float, end: float, outcomes: Counter[str]
) -> None:
    """One client. It leaves during one upload in 20, and early from one request in 10."""
    rng = random.Random(seed)
    client = await Client.connect(port)
    while time.monotonic() < end:
        request = make_request(texts, rng)
        patience_s = rng.expovariate(1e5 / len(request)) if rng.random() < 0.1 else None
        try:
            if rng.random() < 0.05:
                client.send(request[: rng.randrange(len(request))])
                await asyncio.sleep(0.01)
                raise TimeoutError
            outcomes[str(await asyncio.wait_for(client.call(request), patience_s))] += 1
        except (TimeoutError, ConnectionError, asyncio.IncompleteReadError) as error:
            outcomes["left" if isinstance(error, TimeoutError) else "cut"] += 1
            client.close()
            client = await Client.connect(port)
        await asyncio.sleep(rng.uniform(0, 2 * pause_s))
    client.close()


def keep_pestering(port: int, end: float) -> None:
    for kind in cycle(NUISANCES):
        if (left_s := end - time.monotonic()) <= 0:
            return
        with pester(port, kind, N_NUISANCES):
            time.sleep(min(1.5 * CLIENT_TIMEOUT_S, left_s))


async def time_short_requests(port: int, end: float) -> float:
    """The longest wait, or infinity if one was not answered with 200."""
    client, longest_s = await Client.connect(port), 0.0
    while (started := time.monotonic()) < end:
        status = await client.call(detect_request(text="Prices soared."))
        longest_s = max(longest_s, time.monotonic() - started if status == 200 else math.inf)
        await asyncio.sleep(0.2)
    client.close()
    return longest_s


async def soak(service: Service, texts: Texts, *, minutes: float, pause_s: float) -> bool:
    outcomes: Counter[str] = Counter()
    end = time.monotonic() + 60 * minutes
    clients = asyncio.gather(
        *(use(service.port, texts, seed, pause_s, end, outcomes) for seed in range(N_CLIENTS))
    )
    pestering = asyncio.create_task(asyncio.to_thread(keep_pestering, service.port, end))
    short = asyncio.create_task(time_short_requests(service.port, end))
    memory = []
    while not clients.done():
        await asyncio.sleep(1)
        memory.append(service.memory_mb())
        if len(memory) % 60 == 0:
            print(f"minute {len(memory) // 60}: {median(memory[-60:]):.0f} MB", flush=True)
    await asyncio.gather(clients, pestering, short)
    await asyncio.sleep(1)

    size = len(memory) // 4
    quarters = [median(memory[n * size : (n + 1) * size]) for n in range(4)]
    errors = [line for line in service.logs() if line["level"] == "error"]
    n_failures = outcomes["cut"] + sum(n for status, n in outcomes.items() if status[0] == "5")
    n_stuck = service.metric("metaphorist_queue_requests")
    print(f"{outcomes.total():,} requests: {dict(sorted(outcomes.items()))}")
    print(f"{service.metric('metaphorist_words_total'):,.0f} words scored")
    print(f"{service.metric('metaphorist_connections_dropped_total'):,.0f} connections dropped")
    print(f"slowest short request: {short.result():.2f} s")
    print(f"median MB by quarter: {[round(mb) for mb in quarters]}; peak {max(memory):.0f}")
    print(f"errors logged: {len(errors)}; left in the queue: {n_stuck:.0f}", *errors[:5], sep="\n")
    # The first quarter fills the caches and the allocators' pools.
    has_grown = quarters[3] > MAX_GROWTH * quarters[1]
    return not (errors or n_failures or n_stuck or has_grown or short.result() > MAX_SHORT_S)


def main() -> int:
    parser = argparse.ArgumentParser(description="Soak the server, and watch its memory.")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--pause-s", type=float, default=0.3, help="A client's mean pause.")
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="A folder of .txt files.")
    arguments = parser.parse_args()
    texts = Texts(arguments.texts)
    # One reader, since a second would come and go, and pass for growth.
    with Service("--client-timeout-s", str(CLIENT_TIMEOUT_S), "--readers", "1") as service:
        warm_up(service, texts)
        run = soak(service, texts, minutes=arguments.minutes, pause_s=arguments.pause_s)
        has_passed = uvloop.run(run)
    print("passed" if has_passed else "FAILED")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
