"""What the detector needs from a metaphor model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.sessions import Device
from metaphorist.tokens import Parse, Scores


@dataclass
class Usage:
    """What one call of `Detector.score` spent. Each batch adds `(pieces, padding pieces)`."""

    parse_s: float = 0.0
    model_s: float = 0.0
    batches: list[tuple[int, int]] = field(default_factory=list)


class Model(Protocol):
    manifest: Manifest
    device: Device

    def score(
        self, sentences: Sequence[list[str]], parses: Sequence[Parse], usage: Usage
    ) -> list[Scores]:
        """Score sentences of normalised forms, of any length, on this thread. Thread-safe."""
