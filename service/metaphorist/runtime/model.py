"""What the detector needs from a metaphor model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.sessions import Device
from metaphorist.tokens import Batch, Floats

# By name, a number from 0 to 1 for each token: `metaphor`, and maybe `novelty` and `direct`.
Outputs = dict[str, Floats]


@dataclass
class Usage:
    """What a slice spent. Each batch adds `(pieces, padding pieces)`."""

    segment_s: float = 0.0
    parse_s: float = 0.0
    model_s: float = 0.0
    reply_s: float = 0.0
    batches: list[tuple[int, int]] = field(default_factory=list)


def _go_on() -> None:
    """Unlike a lambda, it can be sent to another process."""


class Sharing(NamedTuple):
    """How a slice shares the cores with other work. It changes no score."""

    has_spare_core: bool = False  # so a second thread may help
    give_way: Callable[[], None] = _go_on  # called before each batch


UNSHARED = Sharing()


class Model(Protocol):
    manifest: Manifest
    device: Device

    def score(self, batch: Batch, usage: Usage, *, sharing: Sharing = UNSHARED) -> Outputs:
        """Score sentences of any length, on this thread. Thread-safe."""


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)  # tanh cannot overflow
