"""Running the graph of a parser folder of format 1: a BiLSTM, which reads padded windows."""

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from metaphorist.runtime.batches import pad_windows
from metaphorist.text.windows import cover
from metaphorist.tokens import NO_TOKEN, Indices

_MAX_WINDOW_TOKENS = 160
_MAX_BATCH_TOKENS = 480


def run_recurrent(
    session: InferenceSession, features: NDArray[np.int32], edges: Indices
) -> tuple[Indices, Indices]:
    """Each token's class, and (2, tokens) with its subject and object."""
    classes, arguments = np.empty(len(features), np.int64), np.empty((2, len(features)), np.int64)
    windows = cover(edges, max_size=_MAX_WINDOW_TOKENS)
    for tokens, lengths, is_kept in pad_windows(windows, budget=_MAX_BATCH_TOKENS):
        is_real = np.arange(tokens.shape[1]) < lengths[:, None]
        inputs = {"features": features[tokens] * is_real[..., None], "lengths": np.int32(lengths)}
        kinds, roles = session.run(["classes", "arguments"], inputs)
        firsts = tokens[:, :1]
        shifts = firsts - edges[edges.searchsorted(firsts, "right") - 1]
        roles = roles.transpose(1, 0, 2)
        classes[tokens[is_kept]] = kinds[is_kept]
        arguments[:, tokens[is_kept]] = np.where(roles < 0, NO_TOKEN, roles + shifts)[:, is_kept]
    return classes, arguments
