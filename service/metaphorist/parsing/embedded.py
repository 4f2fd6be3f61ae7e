"""The default parser: a small BiLSTM on ONNX Runtime."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from metaphorist.errors import ModelError
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.lemmas import INFLECTIONS, Lemmatiser
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, WORD_TAGS, Vocabulary
from metaphorist.parsing.windows import parse_in_windows
from metaphorist.runtime.batches import plan_batches
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.sessions import open_session
from metaphorist.text.cache import FormCache
from metaphorist.tokens import Parse

GRAPH_FILE = "model.onnx"
# The graph answers with an index into this list.
CLASSES = [(tag, inflection) for tag in (*WORD_TAGS, "PUNCT") for inflection in INFLECTIONS]

_MAX_WINDOW_TOKENS = 160
_MAX_BATCH_TOKENS = 320  # larger batches lose more to padding than they gain
_TAGS = np.array([tag for tag, _ in CLASSES], object)
_INDICES = np.array([*range(_MAX_WINDOW_TOKENS), None], object)  # so -1 reads as None


class EmbeddedParser:
    """Runs on the CPU, in float32, so that a parse does not depend on its batch neighbours."""

    def __init__(self, folder: Path) -> None:
        manifest = Manifest.read(folder)
        if manifest.kind != "parser":
            raise ModelError(f"{folder} holds a {manifest.kind} model, not a parser.")
        self.version = manifest.version
        vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY_FILE).read_bytes())
        self._features = FeatureExtractor(vocabulary.words, vocabulary.traits)
        lemma = Lemmatiser(vocabulary).lemma
        self._lemmas = [FormCache(partial(lemma, *kind), max_forms=10_000) for kind in CLASSES]
        self._session = open_session(folder / GRAPH_FILE)

    def parse(self, sentences: Sequence[list[str]]) -> list[Parse]:
        return parse_in_windows(self._parse_short, sentences, max_tokens=_MAX_WINDOW_TOKENS)

    def _parse_short(self, sentences: list[list[str]]) -> list[Parse]:
        parses: dict[int, Parse] = {}
        for batch in plan_batches([len(forms) for forms in sentences], budget=_MAX_BATCH_TOKENS):
            rows = [sentences[index] for index in batch]
            lengths = np.array([len(forms) for forms in rows], np.int32)
            inputs = {"features": self._features(rows), "lengths": lengths}
            classes, arguments = self._session.run(["classes", "arguments"], inputs)
            columns = classes.tolist(), _TAGS[classes].tolist(), _INDICES[arguments].tolist()
            for index, forms, kinds, tags, roles in zip(batch, rows, *columns, strict=True):
                count = len(forms)
                lemmas = [self._lemmas[k][form] for k, form in zip(kinds, forms, strict=False)]
                parses[index] = Parse(tags[:count], lemmas, roles[0][:count], roles[1][:count])
        return [parses[index] for index in range(len(sentences))]
