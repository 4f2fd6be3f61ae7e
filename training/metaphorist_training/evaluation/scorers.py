"""Ways to get a model's scores for labelled sentences: in this process, or from a service."""

import json
import math
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from http.client import HTTPException
from typing import Any

import numpy as np

from metaphorist.bilstm_crf.model import BiLstmCrf
from metaphorist.detector import Detector
from metaphorist.errors import InputError, SetupError
from metaphorist.excerpts import Excerpt, Options
from metaphorist.reply import DocumentReply, Reply, SentenceReply
from metaphorist.runtime.slices import in_order
from metaphorist.text.segmenter import from_tokens
from metaphorist_training.datasets.examples import Example, Scores
from metaphorist_training.datasets.verbs import as_parse

Detect = Callable[..., Reply]  # takes the fields of POST /detect
Scorer = Callable[[Sequence[Example]], list[Scores]]

_SENTENCES_PER_REQUEST = 256
_TIMEOUT_S = 600


def service_client(url: str, *, api_key: str | None = None) -> Detect:
    if not url.startswith(("http://", "https://")):
        raise InputError("--url must begin with http:// or https://.")

    def detect(**fields: Any) -> Reply:
        request = urllib.request.Request(
            f"{url.rstrip('/')}/detect",
            json.dumps(fields).encode(),
            {"Content-Type": "application/json"},
        )
        if api_key:
            request.add_unredirected_header("Authorization", f"Bearer {api_key}")
        try:
            with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
                reply: Reply = json.load(response)
        except urllib.error.HTTPError as error:
            body = error.read(500).decode(errors="replace")
            raise SetupError(f"{request.full_url} answered {error.code}: {body}") from error
        except (OSError, ValueError, HTTPException) as error:
            raise SetupError(f"No reply from {url}: {error}. Is metaphorist serving?") from error
        return reply

    return detect


def score_tokens(detect: Detect, examples: Sequence[Example]) -> list[Scores]:
    """Send ready-made tokens. A threshold of 0 makes every word show its novelty and kind."""
    return [
        _scores(sentence)
        for part in _parts([example.tokens for example in examples])
        for sentence in detect(tokens=part, threshold=0.0)["documents"][0]["sentences"]
    ]


def detect_texts(detect: Detect, texts: list[str]) -> list[DocumentReply]:
    return [document for part in _parts(texts) for document in detect(texts=part)["documents"]]


def score_as_mrbert_paper(detector: Detector, examples: Sequence[Example]) -> list[Scores]:
    """With no parser: a verb track has its own arguments, and other sets the token head alone."""
    if detector.models[detector.default_model].manifest.kind != "mrbert":
        raise InputError("--protocol mrbert is for a MrBERT model. Try --protocol viterbi.")
    is_verb_track = all(map(_labels_only_targets, examples))
    sentences = (
        replace(sentence, parse=e.targets if is_verb_track else as_parse(e.tokens, []))
        for e, sentence in zip(examples, from_tokens(e.tokens for e in examples), strict=True)
    )
    options = Options(threshold=0)
    excerpts = [Excerpt(part, options) for part in _parts(list(sentences))]
    work = partial(detector.answer, model=detector.default_model)
    answers = in_order(work, ([excerpt] for excerpt in excerpts), threads=detector.threads)
    return [_scores(sentence) for (answer,) in answers for sentence in answer.sentences]


def score_by_viterbi(detector: Detector, examples: Sequence[Example]) -> list[Scores]:
    model = detector.models[detector.default_model]
    if not isinstance(model, BiLstmCrf):
        raise InputError("--protocol viterbi is for a BiLSTM-CRF. Try --protocol mrbert.")
    batches = map(detector.parser.parse, _parts([example.forms for example in examples]))
    return [
        Scores(path.tolist())
        for batch in batches
        for path in np.split(model.decode(batch), batch.edges[1:-1])
    ]


def _scores(sentence: SentenceReply) -> Scores:
    return Scores(
        [token["probability"] for token in sentence["tokens"]],
        [math.nan if t["novelty"] is None else t["novelty"] for t in sentence["tokens"]],
        [math.nan if t["kind"] is None else t["kind"] == "direct" for t in sentence["tokens"]],
    )


def _labels_only_targets(example: Example) -> bool:
    return example.targets is not None and all(
        label is None or tag == "VERB"
        for label, tag in zip(example.labels, example.targets.pos, strict=True)
    )


def _parts(items: list[Any]) -> Iterator[list[Any]]:
    for start in range(0, len(items), _SENTENCES_PER_REQUEST):
        yield items[start : start + _SENTENCES_PER_REQUEST]
