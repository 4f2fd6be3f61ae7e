"""A parser's teacher: the same network over a pretrained encoder. It labels plain text."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from metaphorist.mrbert.tensors import collate
from metaphorist.runtime.slices import slices
from metaphorist_training.loop import mixed_precision
from metaphorist_training.mrbert.network import NetworkOptions
from metaphorist_training.mrbert.pretrained import from_pretrained
from metaphorist_training.mrbert.samples import unparsed
from metaphorist_training.parser.labels import Batch, Batcher
from metaphorist_training.parser.network import ParserNetwork

_LABELLED_AT_ONCE = 1024  # tokens


class Reader(nn.Module):
    """Each token's state in a BERT or a RoBERTa."""

    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.network = from_pretrained(NetworkOptions(encoder=encoder, layout="none"))
        self.width = self.network.encoder.shape.width

    def forward(self, batch: Batch) -> Tensor:
        rows = self.network.builder.rows(unparsed(batch.sentences))
        return torch.as_tensor(self.network(self.network.to_batch(collate(rows))).states)


def label(
    teacher: ParserNetwork, sentences: list[list[str]], batcher: Batcher
) -> NDArray[np.int16]:
    """(the fields of Labels, tokens). It is quickest on sentences in order of length."""
    parts = []
    for part in tqdm(
        list(slices(sentences, len, _LABELLED_AT_ONCE)), "labels", delay=10, mininterval=2
    ):
        batch = batcher.batch(part)
        with mixed_precision(batch.features.device):
            parts.append(torch.stack(teacher.predict(batch)).short().cpu().numpy())
    return np.concatenate(parts, axis=1)
