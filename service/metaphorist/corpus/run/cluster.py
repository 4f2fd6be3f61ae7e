"""Scoring on a Ray cluster. Only the driver reads and writes files."""

import logging
import socket
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.scoring import Result, Scorer, seldom_collecting
from metaphorist.detector import Detector
from metaphorist.domains.lexicon import Lexicon
from metaphorist.errors import MetaphoristError, ModelError, SetupError
from metaphorist.pool import Pool
from metaphorist.runtime.sessions import Device
from metaphorist.runtime.slices import slices

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
except ImportError as error:
    raise SetupError.missing_extra("ray", error) from error

_TASK_TOKENS = {"cpu": 10_000, "cuda": 200_000}
_MAX_RETRIES = 10
_CONNECT_TIMEOUT_S = 10
_RESOURCES = {"cpu": "CPU", "cuda": "GPU"}


@dataclass(frozen=True)
class Worker:
    """What a worker process loads, once. `model` and `parser` are names or absolute paths."""

    model: str
    parser: str
    device: Device
    model_version: str
    lexicon: Lexicon | None = field(default=None, compare=False)  # the version covers it


def score_on_cluster(
    address: str, worker: Worker, scorer: Scorer, passages: Iterable[Passage]
) -> Iterator[Result]:
    """Results come in order. Ray runs a task again if its worker or node dies."""
    if address in ("", "local"):  # Ray would start a cluster, and open ports
        raise SetupError("--ray takes the address of a running cluster, or auto.")
    try:
        target = urlsplit(address if "://" in address else f"//{address}")
        if target.port:  # Ray itself keeps trying a mistyped address for minutes
            socket.create_connection((target.hostname, target.port), _CONNECT_TIMEOUT_S).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise SetupError(f"Cannot join the Ray cluster at {address}: {error}") from error
    try:
        task = ray.remote(
            num_cpus=1, num_gpus=int(worker.device == "cuda"), max_retries=_MAX_RETRIES, max_calls=0
        )(_score)
        stored = ray.put(worker)
        pending: deque[Any] = deque()
        for batch in slices(passages, Passage.size, _TASK_TOKENS[worker.device]):
            pending.append(task.remote(stored, scorer, batch))
            # Asked anew each time, as nodes come and go; waiting tasks make an autoscaler add more.
            slots = ray.cluster_resources().get(_RESOURCES[worker.device], 1)
            while len(pending) > 3 * slots:
                yield from ray.get(pending.popleft())
        while pending:
            yield from ray.get(pending.popleft())
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        reason = cause if isinstance(cause, MetaphoristError) else error
        raise SetupError(f"A Ray worker failed: {reason}") from error
    finally:
        ray.shutdown()


def _score(worker: Worker, scorer: Scorer, passages: list[Passage]) -> list[Result]:
    with seldom_collecting():
        return list(scorer.results(Pool(_load(worker), workers=1), passages))


@cache
def _load(worker: Worker) -> Detector:
    threads = 1 if worker.device == "cpu" else None
    detector = Detector.load(
        worker.model,
        parser=worker.parser,
        device=worker.device,
        threads=threads,
        domains=worker.lexicon,
    )
    version = detector.versions[detector.default_model]
    if version != worker.model_version:
        raise ModelError(
            f"Its model has version {version}, and the driver's has {worker.model_version}. "
            "Install the same release and model on every node."
        )
    return detector
