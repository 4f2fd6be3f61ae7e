"""The synchronous pipeline: text, sentences, parses, scores."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

from metaphorist.bilstm_crf.model import BiLstmCrf
from metaphorist.errors import InputError, ModelError, SetupError
from metaphorist.mrbert.model import MrBert
from metaphorist.parsing.interface import Parser
from metaphorist.parsing.loader import load_parser
from metaphorist.reply import DocumentBuilder, Header, Include, OffsetUnit, Reply
from metaphorist.request import DetectRequest
from metaphorist.runtime.manifest import Manifest, fingerprint, shipped_folder
from metaphorist.runtime.model import Model, Usage
from metaphorist.runtime.sessions import Device, DeviceChoice, choose_device, usable_cores
from metaphorist.text.forms import has_letter_or_digit
from metaphorist.text.segmenter import segmenter_version
from metaphorist.tokens import ScoredSentence, Scores, Sentence

SHIPPED_MODELS = ("mrbert", "bilstm-crf")

_LOADERS: dict[str, Callable[[Path, Manifest, Device], Model]] = {
    "mrbert": MrBert,
    "bilstm-crf": BiLstmCrf,
}


class Detector:
    """Finds metaphors with one or more models, of which the first is the default. Thread-safe."""

    def __init__(self, models: Mapping[str, Model], parser: Parser, *, threads: int) -> None:
        self.models = dict(models)
        self.parser = parser
        self.threads = threads
        self.default_model = next(iter(models))
        self.versions = {
            name: fingerprint(segmenter_version(), parser.version, model.manifest.version)
            for name, model in models.items()
        }
        on_gpu = any(model.device == "cuda" for model in models.values())
        # Enough tokens to sort into full batches, and few enough that requests take turns.
        self.slice_tokens = 8192 if on_gpu else 768

    @classmethod
    def load(
        cls,
        *models: str | Path,
        parser: str | Path = "embedded",
        device: DeviceChoice = "auto",
        threads: int | None = None,
    ) -> "Detector":
        """Load shipped models by name and others by folder; with none given, the shipped ones.

        A folder's model takes the folder's name. `threads` defaults to the usable cores.
        """
        if threads is not None and threads < 1:
            raise SetupError(f"threads is {threads}, and must be at least 1.")
        chosen_device = choose_device(device)
        loaded: dict[str, Model] = {}
        for source in models or SHIPPED_MODELS:
            is_shipped = source in SHIPPED_MODELS
            folder = shipped_folder(str(source)) if is_shipped else Path(source).resolve()
            if folder.name in loaded:
                raise ModelError(f"Two models are named {folder.name}. Rename {folder}.")
            loaded[folder.name] = _load_model(folder, chosen_device)
        return cls(loaded, load_parser(parser), threads=threads or usable_cores())

    def detect(
        self,
        text: str | None = None,
        *,
        texts: list[str] | None = None,
        tokens: list[list[str]] | None = None,
        model: str | None = None,
        threshold: float | None = None,
        line_per_sentence: bool = False,
        offset_unit: OffsetUnit = "codepoint",
        include: Include = "all",
    ) -> Reply:
        """Take the fields of `POST /detect`, and return its reply."""
        request = DetectRequest.check(
            {
                "text": text,
                "texts": texts,
                "tokens": tokens,
                "model": model,
                "threshold": threshold,
                "line_per_sentence": line_per_sentence,
                "offset_unit": offset_unit,
                "include": include,
            }
        )
        header = self.header(request)
        documents = [(source, list(sentences)) for source, sentences in request.documents()]
        scored = self.stream(chain.from_iterable(s for _, s in documents), model=header["model"])
        replies = [
            DocumentBuilder(
                source,
                threshold=header["threshold"],
                offset_unit=header["offset_unit"],
                include=request.include or "all",
            ).build(islice(scored, len(sentences)))
            for source, sentences in documents
        ]
        return {**header, "documents": replies}

    def header(self, request: DetectRequest) -> Header:
        """The reply's fields other than `documents`, with the defaults filled in."""
        name = self.default_model if request.model is None else request.model
        if name not in self.models:
            raise InputError(
                f"model: no such model is loaded. Choose one of {', '.join(self.models)}.",
                code="unknown_model",
                field="model",
            )
        default_threshold = self.models[name].manifest.threshold
        return {
            "model": name,
            "model_version": self.versions[name],
            "threshold": default_threshold if request.threshold is None else request.threshold,
            "offset_unit": request.offset_unit or "codepoint",
        }

    def stream(self, sentences: Iterable[Sentence], *, model: str) -> Iterator[ScoredSentence]:
        """Score any number of sentences on all threads, in order and in bounded memory."""
        slices = self._slices(sentences)
        first = list(islice(slices, 2))
        if len(first) < 2:  # not worth a thread
            yield from self.score(list(chain.from_iterable(first)), model=model)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            pending: deque[Future[list[ScoredSentence]]] = deque()
            for part in chain(first, slices):
                pending.append(pool.submit(self.score, part, model=model))
                if len(pending) > 2 * self.threads:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()

    def score(
        self, sentences: Sequence[Sentence], *, model: str, usage: Usage | None = None
    ) -> list[ScoredSentence]:
        """Parse and score a slice of about `slice_tokens` tokens, on the caller's thread."""
        usage = usage or Usage()
        started = time.perf_counter()
        fresh = iter(self.parser.parse([s.forms for s in sentences if s.parse is None]))
        parses = [sentence.parse or next(fresh) for sentence in sentences]
        parsed = time.perf_counter()
        scores = self.models[model].score([s.forms for s in sentences], parses, usage)
        usage.parse_s += parsed - started
        usage.model_s += time.perf_counter() - parsed
        return [
            ScoredSentence(sentence, parse, _as_printed(raw, sentence.forms, parse.pos))
            for sentence, parse, raw in zip(sentences, parses, scores, strict=True)
        ]

    def _slices(self, sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
        part: list[Sentence] = []
        size = 0
        for sentence in sentences:
            part.append(sentence)
            size += len(sentence.tokens)
            if size >= self.slice_tokens:
                yield part
                part, size = [], 0
        if part:
            yield part


def _load_model(folder: Path, device: Device) -> Model:
    if not folder.is_dir():
        raise ModelError(f"{folder} is not a folder. Name one, or {' or '.join(SHIPPED_MODELS)}.")
    manifest = Manifest.read(folder)
    if manifest.kind not in _LOADERS:
        raise ModelError(f"{folder} holds a {manifest.kind}, not a metaphor model.")
    return _LOADERS[manifest.kind](folder, manifest, device)


def _as_printed(scores: Scores, forms: list[str], tags: list[str]) -> Scores:
    """Four decimals, and 0 for punctuation and symbols."""
    probabilities = [
        int(probability * 1e4 + 0.5) / 1e4 if tag != "PUNCT" and has_letter_or_digit(form) else 0.0
        for probability, form, tag in zip(scores.probabilities, forms, tags, strict=True)
    ]
    return Scores(probabilities, scores.novelties)
