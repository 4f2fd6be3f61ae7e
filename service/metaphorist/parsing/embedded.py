"""The default parser: a small BiLSTM on ONNX Runtime."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from operator import getitem
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metaphorist.errors import ModelError
from metaphorist.parsing.features import COLUMNS, FeatureExtractor
from metaphorist.parsing.headlines import SentenceCase, is_headline
from metaphorist.parsing.lemmas import INFLECTIONS, Lemmatiser, mend_clock_lemmas
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, WORD_TAGS, Vocabulary
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.sessions import open_session
from metaphorist.text.cache import FormCache
from metaphorist.text.windows import cover
from metaphorist.tokens import NO_TOKEN, TAG_IDS, Batch, Indices, edges_of

GRAPH_FILE = "model.onnx"
# The graph answers with an index into this list.
CLASSES = [(tag, inflection) for tag in (*WORD_TAGS, "PUNCT") for inflection in INFLECTIONS]

MAX_WINDOW_TOKENS = 160
_MAX_BATCH_TOKENS = 480  # larger batches lose more to padding than they gain
_TAGS = np.array([TAG_IDS[tag] for tag, _ in CLASSES])


class EmbeddedParser:
    """Runs on the CPU. A parse does not depend on its batch neighbours."""

    def __init__(self, folder: Path) -> None:
        manifest = Manifest.read(folder)
        if manifest.kind != "parser":
            raise ModelError(f"{folder} holds a {manifest.kind} model, not a parser.")
        self.version = manifest.version
        vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY_FILE).read_bytes())
        self._features = FeatureExtractor(vocabulary.words, vocabulary.traits)
        self._recase = SentenceCase(vocabulary)
        lemma = Lemmatiser(vocabulary).lemma
        self._lemmas = [FormCache(partial(lemma, *kind), max_forms=10_000) for kind in CLASSES]
        self._session = open_session(folder / GRAPH_FILE)

    def parse(self, sentences: Sequence[list[str]]) -> Batch:
        forms = list(chain.from_iterable(sentences))
        edges = edges_of(map(len, sentences))
        seen = [self._recase(own) if is_headline(own) else own for own in sentences]
        answers = self._run(self._features.flat(chain.from_iterable(seen)), edges)
        classes = answers[0]
        lemmas = list(map(getitem, map(self._lemmas.__getitem__, classes.tolist()), forms))
        mend_clock_lemmas(forms, lemmas, edges)
        return Batch(edges, forms, lemmas, _TAGS[classes], answers[1:])

    def _run(self, features: NDArray[np.int32], edges: Indices) -> Indices:
        """(3, tokens): each one's class, subject and object.

        All batches are laid out, and read back, at once: a call of numpy costs as much as a token.
        """
        if not len(features):
            return np.empty((3, 0), np.int64)
        windows = cover(edges, max_size=MAX_WINDOW_TOKENS)
        sizes = (windows[1] - windows[0]).tolist()
        batches = plan_batches(sizes, budget=_MAX_BATCH_TOKENS)
        rows = list(chain.from_iterable(batches))
        widths = [sizes[batch[-1]] for batch in batches for _ in batch]
        firsts = edges_of(widths)
        # For each cell of each batch: its window, and the token that it holds.
        starts, ends, keep_starts, keep_ends = windows[:, rows].repeat(widths, 1)
        tokens = starts + np.arange(firsts[-1]) - firsts[:-1].repeat(widths)
        cells = features.take(tokens, 0, mode="clip")
        cells[tokens >= ends] = 0
        lengths = np.array([sizes[row] for row in rows], np.int32)
        found = np.empty((3, len(cells)), np.int64)
        for top, bottom in pairwise(accumulate(map(len, batches), initial=0)):
            own = slice(firsts[top], firsts[bottom])
            inputs = cells[own].reshape(bottom - top, -1, COLUMNS)
            classes, roles = self._session.run(
                ["classes", "arguments"], {"features": inputs, "lengths": lengths[top:bottom]}
            )
            found[0, own] = classes.ravel()
            found[1:, own] = roles.transpose(1, 0, 2).reshape(2, -1)
        if max(sizes) == MAX_WINDOW_TOKENS:  # a window need not begin where its sentence does
            shifts = starts - edges[edges.searchsorted(starts, "right") - 1]
            found[1:] = np.where(found[1:] < 0, NO_TOKEN, found[1:] + shifts)
        kept = np.flatnonzero((tokens >= keep_starts) & (tokens < keep_ends))
        order = np.empty_like(kept)
        order[tokens[kept]] = kept
        return found.take(order, 1)
