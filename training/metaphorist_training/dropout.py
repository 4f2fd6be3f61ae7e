"""Dropout whose masks are cheap on a CPU, where torch's own take an eighth of a training step."""

import numpy as np
import torch
from torch import Tensor

_LEVELS = 2**16


def drop(values: Tensor, share: float) -> Tensor:
    """As torch's `dropout`. It follows torch's seed too, so a resumed run draws the same masks."""
    if not share or not values.is_cpu:
        return torch.dropout(values, share, train=True)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    is_kept = bits.view(np.uint16)[: values.numel()] >= int(share * _LEVELS)
    return values * torch.from_numpy(is_kept.view(np.uint8)).view(values.shape) * (1 / (1 - share))
