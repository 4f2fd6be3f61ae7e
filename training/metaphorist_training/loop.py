"""The training loop of every network. A run that is killed resumes to the same result."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from metaphorist.errors import InputError
from metaphorist.files import replacing

Batch = TypeVar("Batch")

_CHECKPOINT_VERSION = 2


class Schedule(BaseModel):
    """A recipe's `[schedule]`: AdamW, with linear warm-up and then linear decay or none."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    epochs: int = Field(gt=0)
    learning_rate: float = Field(gt=0)
    warmup: float = Field(default=0.1, ge=0, lt=1)  # a share of all steps
    decay: bool = True
    weight_decay: float = 0.01
    max_gradient_norm: float = 1.0
    seed: int = 1
    keep_best: bool = True  # end with the best epoch's weights instead of the last one's
    mixed_precision: bool = True  # bf16, where the hardware has it
    checkpoint_every_s: float = 120
    workers: int = Field(default=0, ge=0)  # processes that build batches ahead, to feed a GPU


@dataclass(frozen=True)
class Task(Generic[Batch]):
    """What to learn.

    `batches(epoch)` must return the same batches whenever it is asked for the same epoch.
    `score()` measures the network on held-out data after each epoch; higher is better.
    `rate_factor(parameter's name)` multiplies the learning rate.
    """

    batches: Callable[[int], Sequence[Batch]]
    loss: Callable[[Batch], torch.Tensor]
    score: Callable[[], float] | None = None
    rate_factor: Callable[[str], float] | None = None


class Computed(Sequence[Batch]):
    """`function(item)` for each of `items`, computed when it is asked for."""

    def __init__(self, function: Callable[[Any], Batch], items: Sequence[Any]) -> None:
        self._function = function
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._function(self._items[index])


def training_device() -> torch.device:
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for every shape of batch
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """bf16 where the hardware multiplies it natively; emulating it is slower than float32."""
    on_gpu = device.type == "cuda"
    native = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and native)


def prefetch(items: Sequence[Batch], *, start: int = 0, workers: int) -> Iterable[Batch]:
    """Go through a sequence that computes its items, on `workers` other processes if any."""
    return DataLoader(
        cast("Dataset[Batch]", items),
        batch_size=None,
        sampler=range(start, len(items)),
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,  # closures cannot be pickled
        collate_fn=lambda item: item,
        generator=torch.Generator(),  # or it would draw from the stream that dropout uses
    )


def fit(
    network: torch.nn.Module, task: Task[Batch], schedule: Schedule, *, checkpoint: Path
) -> list[float]:
    """Train `network` in place, on its own device, and return each epoch's score.

    If `checkpoint` exists the run goes on from it, so a finished run only loads its weights.
    """
    device = next(network.parameters()).device
    optimiser = _optimiser(network, schedule, task.rate_factor)
    torch.manual_seed(schedule.seed)
    state: dict[str, Any] = {"epoch": 0, "step": 0, "scores": [], "best": None}
    if checkpoint.exists():
        state = _restore(checkpoint, network, optimiser)
    saved_at = time.monotonic()

    def save_if_due() -> None:
        nonlocal saved_at
        if time.monotonic() - saved_at >= schedule.checkpoint_every_s:
            _save(checkpoint, network, optimiser, state)
            saved_at = time.monotonic()

    for epoch in range(state["epoch"], schedule.epochs):
        batches = task.batches(epoch)
        network.train()
        last_score = f" (held out: {state['scores'][-1]:.4f})" if state["scores"] else ""
        for batch in tqdm(
            prefetch(batches, start=state["step"], workers=schedule.workers),
            desc=f"epoch {epoch + 1}/{schedule.epochs}{last_score}",
            initial=state["step"],
            total=len(batches),
            mininterval=2,
        ):
            progress = (epoch + (state["step"] + 0.5) / len(batches)) / schedule.epochs
            for group in optimiser.param_groups:
                group["lr"] = _learning_rate(schedule, progress) * group["factor"]
            with mixed_precision(device, enabled=schedule.mixed_precision):
                loss = task.loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), schedule.max_gradient_norm)
            optimiser.step()
            optimiser.zero_grad()
            state["step"] += 1
            save_if_due()
        network.eval()
        if task.score is not None:
            with torch.no_grad():
                score = float(task.score())
            if schedule.keep_best and score > max(state["scores"], default=-math.inf):
                state["best"] = {k: v.clone() for k, v in network.state_dict().items()}
            state["scores"].append(score)
        state["epoch"], state["step"] = epoch + 1, 0
        if state["epoch"] == schedule.epochs:
            if state["best"] is not None:
                network.load_state_dict(state["best"])
            _save(checkpoint, network, None, state | {"best": None})
    network.eval()
    return list(state["scores"])


def _learning_rate(schedule: Schedule, progress: float) -> float:
    if progress < schedule.warmup:
        return schedule.learning_rate * progress / schedule.warmup
    left = (1 - progress) / (1 - schedule.warmup) if schedule.decay else 1
    return schedule.learning_rate * left


def _optimiser(
    network: torch.nn.Module, schedule: Schedule, rate_factor: Callable[[str], float] | None
) -> torch.optim.Optimizer:
    alike = defaultdict(list)
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            decay = schedule.weight_decay if parameter.dim() > 1 else 0.0
            alike[decay, rate_factor(name) if rate_factor else 1.0].append(parameter)
    groups = [
        {"params": parameters, "weight_decay": decay, "factor": factor}
        for (decay, factor), parameters in alike.items()
    ]
    return torch.optim.AdamW(groups, lr=schedule.learning_rate, fused=True)


def _save(
    checkpoint: Path,
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer | None,
    state: dict[str, Any],
) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    saved = {
        "version": _CHECKPOINT_VERSION,
        "state": state,
        "network": network.state_dict(),
        "optimiser": optimiser and optimiser.state_dict(),
        "cpu_random": torch.get_rng_state(),
        "cuda_random": torch.cuda.get_rng_state() if torch.cuda.is_available() else None,
    }
    with replacing(checkpoint) as file:
        torch.save(saved, file)


def _restore(
    checkpoint: Path, network: torch.nn.Module, optimiser: torch.optim.Optimizer
) -> dict[str, Any]:
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if saved.get("version") != _CHECKPOINT_VERSION:
        raise InputError(
            f"{checkpoint.parent} was begun by another release. Delete it, or choose another --run."
        )
    network.load_state_dict(saved["network"])
    if saved["optimiser"] is not None:
        optimiser.load_state_dict(saved["optimiser"])
    torch.set_rng_state(saved["cpu_random"])
    if saved["cuda_random"] is not None and torch.cuda.is_available():
        torch.cuda.set_rng_state(saved["cuda_random"])
    return dict(saved["state"])
