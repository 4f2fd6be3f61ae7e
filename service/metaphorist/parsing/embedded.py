"""The default parser: a small BiLSTM on ONNX Runtime."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from operator import getitem
from pathlib import Path

import numpy as np

from metaphorist.errors import ModelError
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.headlines import SentenceCase, is_headline
from metaphorist.parsing.lemmas import INFLECTIONS, Lemmatiser, mend_clock_lemmas
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, WORD_TAGS, Vocabulary
from metaphorist.runtime.batches import pad_windows
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.sessions import open_session
from metaphorist.text.cache import FormCache
from metaphorist.text.windows import cover
from metaphorist.tokens import NO_TOKEN, TAG_IDS, Batch, edges_of

GRAPH_FILE = "model.onnx"
# The graph answers with an index into this list.
CLASSES = [(tag, inflection) for tag in (*WORD_TAGS, "PUNCT") for inflection in INFLECTIONS]

_MAX_WINDOW_TOKENS = 160
_MAX_BATCH_TOKENS = 320  # larger batches lose more to padding than they gain
_TAGS = np.array([TAG_IDS[tag] for tag, _ in CLASSES])


class EmbeddedParser:
    """Runs on the CPU, in float32, so that a parse does not depend on its batch neighbours."""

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
        classes = np.empty(len(forms), np.int64)
        arguments = np.empty((2, len(forms)), np.int64)
        seen = (self._recase(own) if is_headline(own) else own for own in sentences)
        features = self._features([list(chain.from_iterable(seen))])[0] if forms else np.empty(0)
        windows = cover(edges, max_size=_MAX_WINDOW_TOKENS)
        for tokens, lengths, is_kept in pad_windows(windows, budget=_MAX_BATCH_TOKENS):
            padded = features.take(tokens, 0)
            padded[np.arange(tokens.shape[1]) >= lengths[:, None]] = 0
            inputs = {"features": padded, "lengths": lengths.astype(np.int32)}
            own_classes, roles = self._session.run(["classes", "arguments"], inputs)
            kept = tokens[is_kept]
            classes[kept] = own_classes[is_kept]
            firsts = tokens[:, :1]  # of each window, which need not be its sentence's
            shifts = firsts - edges[edges.searchsorted(firsts, "right") - 1]
            roles = roles.transpose(1, 0, 2)  # (2, rows, width)
            arguments[:, kept] = np.where(roles < 0, NO_TOKEN, roles + shifts)[:, is_kept]
        lemmas = list(map(getitem, map(self._lemmas.__getitem__, classes.tolist()), forms))
        mend_clock_lemmas(forms, lemmas, set(edges.tolist()))
        return Batch(edges, forms, lemmas, _TAGS[classes], arguments)
