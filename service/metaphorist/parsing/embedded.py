"""The default parser: a small convolutional network on ONNX Runtime."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from metaphorist.errors import ModelError
from metaphorist.parsing.features import FeatureExtractor, sentence_bounds
from metaphorist.parsing.headlines import SentenceCase, is_headline
from metaphorist.parsing.lemmas import INFLECTIONS, Lemmatiser, mend_clock_lemmas, mend_has_lemmas
from metaphorist.parsing.recurrent import run_recurrent
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, WORD_TAGS, Vocabulary
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.ragged import Ragged
from metaphorist.runtime.sessions import open_session
from metaphorist.runtime.slices import slices
from metaphorist.text.form_tables import Forms, FormTable
from metaphorist.tokens import NO_TOKEN, TAG_IDS, Batch, Indices, edges_of

GRAPH_FILE = "model.onnx"
# The graph answers with an index into this list.
CLASSES = [(tag, inflection) for tag in (*WORD_TAGS, "PUNCT") for inflection in INFLECTIONS]

_BATCH_TOKENS = 2048  # then a batch's states still fit a core's cache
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
        self._lemmas = FormTable(
            lambda form, kind: lemma(*CLASSES[kind], form), object, readings=len(CLASSES)
        )
        self._session = open_session(folder / GRAPH_FILE)
        self._run = run_recurrent if manifest.settings.get("is_recurrent") else _run

    def parse(self, sentences: Sequence[list[str]]) -> Batch:
        forms = Forms(chain.from_iterable(sentences))
        if not forms:
            return Batch.of(sentences, [])
        edges = edges_of(map(len, sentences))
        features = self._features(forms)
        if headlines := [number for number, own in enumerate(sentences) if is_headline(own)]:
            recased = Forms(form for n in headlines for form in self._recase(sentences[n]))
            places = Ragged.ranges(edges[headlines], np.diff(edges)[headlines]).values
            features[places] = self._features(recased)
        classes, arguments = self._classify(features, edges)
        lemmas = self._lemmas(forms, classes).tolist()
        mend_clock_lemmas(forms, lemmas, edges)
        mend_has_lemmas(forms, lemmas, edges)
        return Batch(edges, forms, lemmas, _TAGS[classes], arguments)

    def _classify(self, features: NDArray[np.int32], edges: Indices) -> tuple[Indices, Indices]:
        """As `_run`, a batch of sentences at a time."""
        if len(features) <= _BATCH_TOKENS:
            return self._run(self._session, features, edges)
        results, start = [], 0
        for lengths in slices(filter(None, np.diff(edges).tolist()), int, _BATCH_TOKENS):
            own = features[start : (start := start + sum(lengths))]
            results.append(self._run(self._session, own, edges_of(lengths)))
        classes, arguments = zip(*results, strict=True)
        return np.concatenate(classes), np.concatenate(arguments, axis=1)


def _run(
    session: InferenceSession, features: NDArray[np.int32], edges: Indices
) -> tuple[Indices, Indices]:
    """Each token's class, and (2, tokens) with its subject and object."""
    inputs = {"features": features, "bounds": sentence_bounds(edges)}
    classes, verbs, found = session.run(["classes", "verbs", "arguments"], inputs)
    arguments = np.full((2, len(classes)), NO_TOKEN)
    arguments[:, verbs] = found
    return classes, arguments
