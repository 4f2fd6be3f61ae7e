"""The synchronous pipeline: text, sentences, parses, scores."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from metaphorist.answers import Answer, describe
from metaphorist.bilstm_crf.model import BiLstmCrf
from metaphorist.domains.lexicon import Lexicon
from metaphorist.errors import InputError, ModelError, SetupError
from metaphorist.excerpts import Excerpt, TextOrTokens, cut_documents
from metaphorist.library.inputs import CallOptions, Texts, Tokens, read_call
from metaphorist.library.notebook import Preview, ShownReply
from metaphorist.library.table import Columns, token_columns
from metaphorist.mrbert.model import MrBert
from metaphorist.parsing.interface import Parser
from metaphorist.parsing.loader import from_anywhere, load_parser
from metaphorist.reply import DocumentReply, Header, Reply, SentenceReply
from metaphorist.request import DetectRequest
from metaphorist.runtime.host import usable_cores
from metaphorist.runtime.manifest import Manifest, fingerprint, loading, shipped_folder
from metaphorist.runtime.model import UNSHARED, Model, Sharing, Usage
from metaphorist.runtime.sessions import Device, DeviceChoice, choose_device
from metaphorist.runtime.slices import in_order, slices
from metaphorist.scored import Scored
from metaphorist.tally import Tally
from metaphorist.tokens import Batch, Sentence, edges_of
from metaphorist.versions import scoring_version

SHIPPED_MODELS = ("mrbert", "bilstm-crf")

_LOADERS: dict[str, Callable[[Path, Manifest, Device], Model]] = {
    "mrbert": MrBert,
    "bilstm-crf": BiLstmCrf,
}


class Detector:
    """Finds metaphors with one or more models, of which the first is the default. Thread-safe."""

    def __init__(
        self, models: Mapping[str, Model], parser: Parser, lexicon: Lexicon, *, threads: int
    ) -> None:
        self.models = dict(models)
        self.parser = parser
        self.lexicon = lexicon
        self.threads = threads
        self.default_model = next(iter(models))
        self.scoring_versions = {
            name: scoring_version(model.manifest, parser.version) for name, model in models.items()
        }
        self.versions = {
            name: fingerprint(version, lexicon.version)
            for name, version in self.scoring_versions.items()
        }
        self._origin: _Origin | None = None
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
        domains: str | Path | Lexicon | None = None,
    ) -> "Detector":
        """Load shipped models by name and others by folder; with none given, the shipped ones.

        A folder's model takes the folder's name. `threads` defaults to the usable cores.
        `domains` is a table that adds to or overrides the shipped source domains.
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
        lexicon = domains if isinstance(domains, Lexicon) else Lexicon.load(domains)
        detector = cls(loaded, load_parser(parser), lexicon, threads=threads or usable_cores())
        detector._origin = _Origin(
            models=tuple(s if s in SHIPPED_MODELS else Path(s).resolve() for s in models),
            parser=from_anywhere(parser),
            device=device,
            threads=threads,
            lexicon=None if domains is None else lexicon,
            versions=tuple(detector.versions.items()),
        )
        return detector

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds how to load the models, and not the models."""
        if self._origin is None:
            raise TypeError("Only a detector from Detector.load can be pickled.")
        return _restore, (self._origin, self.default_model)

    def detect(
        self,
        text: str | None = None,
        *,
        texts: Texts | None = None,
        tokens: Tokens | None = None,
        **options: Unpack[CallOptions],
    ) -> Reply:
        """Take the fields of `POST /detect`, and return its reply.

        `texts` is any iterable, in which a missing value is an empty document. `tokens` is one
        document, as sentences of tokens, or any iterable of such documents.
        """
        request, documents = read_call(text, texts, tokens, options)
        preview = Preview()
        replies = list(self._describe(preview.watch(documents), request))
        return cast(Reply, ShownReply({**self.header(request), "documents": replies}, preview))

    def stream(
        self,
        texts: Texts | None = None,
        *,
        tokens: Tokens | None = None,
        **options: Unpack[CallOptions],
    ) -> Iterator[DocumentReply]:
        """The `documents` of `detect`, one at a time. It reads only a little ahead."""
        request, documents = read_call(None, texts, tokens, options)
        return self._describe(documents, request)

    def table(
        self,
        texts: Texts | None = None,
        *,
        tokens: Tokens | None = None,
        **options: Unpack[CallOptions],
    ) -> Columns:
        """A row per token, with its `document` and `sentence`: `DataFrame(detector.table(…))`."""
        documents = self.stream(texts, tokens=tokens, **options)
        return token_columns(documents, tokens if texts is None else texts)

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

    def _describe(
        self, documents: Iterable[TextOrTokens], request: DetectRequest
    ) -> Iterator[DocumentReply]:
        """Score any number of documents on all threads, in order and in bounded memory."""
        header = self.header(request)
        model, options = header["model"], request.options(header)

        def work(part: list[Excerpt]) -> Iterator[tuple[Excerpt, Answer]]:
            return zip(part, self.answer(part, model=model), strict=True)

        excerpts = cut_documents(documents, options, size=self.slice_tokens // 2)
        parts = slices(excerpts, attrgetter("size"), self.slice_tokens, threads=self.threads)
        return _join(chain.from_iterable(in_order(work, parts, threads=self.threads)))

    def answer(
        self,
        excerpts: Sequence[Excerpt],
        *,
        model: str,
        usage: Usage | None = None,
        sharing: Sharing = UNSHARED,
        for_json: bool = False,
    ) -> list[Answer]:
        """Do a slice of about `slice_tokens` tokens, on the caller's thread.

        With `for_json`, the answers are for `splicing.excerpt_items` alone.
        """
        usage = usage or Usage()
        started = time.perf_counter()
        grouped = [excerpt.sentences() for excerpt in excerpts]
        sentences = [sentence for own in grouped for sentence in own]
        if not sentences:
            return [Answer([], Tally()) for _ in excerpts]
        segmented = time.perf_counter()
        batch = self.parse(sentences)
        parsed = time.perf_counter()
        outputs = self.models[model].score(batch, usage, sharing=sharing)
        modelled = time.perf_counter()
        edges = batch.edges[edges_of(map(len, grouped))]
        sizes = edges[1:] - edges[:-1]
        thresholds = np.array([e.options.threshold for e in excerpts], np.float64).repeat(sizes)
        lists_all = np.array([e.options.include == "all" for e in excerpts]).repeat(sizes)
        scored = Scored(sentences, batch, outputs, thresholds=thresholds, lexicon=self.lexicon)
        is_listed = lists_all | scored.is_metaphor
        answers = describe(scored, grouped, edges=edges, is_listed=is_listed, for_json=for_json)
        usage.segment_s += segmented - started
        usage.parse_s += parsed - segmented
        usage.model_s += modelled - parsed
        usage.reply_s += time.perf_counter() - modelled
        return answers

    def parse(self, sentences: Sequence[Sentence]) -> Batch:
        batch = self.parser.parse([s.forms for s in sentences if s.parse is None])
        if len(batch.edges) > len(sentences):
            return batch
        fresh = iter(batch.parses())
        return Batch.of([s.forms for s in sentences], [s.parse or next(fresh) for s in sentences])


def _join(answered: Iterable[tuple[Excerpt, Answer]]) -> Iterator[DocumentReply]:
    sentences: list[SentenceReply] = []
    total = Tally()
    for excerpt, (own, tally) in answered:
        if excerpt.opens:
            sentences, total = own, tally
        elif (fragment := excerpt.fragment) and not fragment.opens:
            sentences[-1]["tokens"] += own[0]["tokens"]
            total = total.plus(tally)
        else:
            sentences += own
            total = total.plus(tally)
        if excerpt.closes:
            yield {**total.counts(), "sentences": sentences}


@dataclass(frozen=True)
class _Origin:
    """The arguments of `Detector.load`, good from any folder, and the versions that they gave."""

    models: tuple[str | Path, ...]
    parser: str | Path
    device: DeviceChoice
    threads: int | None
    lexicon: Lexicon | None = field(compare=False)  # its version is part of `versions`
    versions: tuple[tuple[str, str], ...]


def _restore(origin: _Origin, default_model: str) -> Detector:
    loaded = _load_again(origin)
    detector = Detector(loaded.models, loaded.parser, loaded.lexicon, threads=loaded.threads)
    detector.default_model, detector._origin = default_model, origin
    return detector


@lru_cache(maxsize=2)  # a pool's worker is sent the detector anew with every task
def _load_again(origin: _Origin) -> Detector:
    detector = Detector.load(
        *origin.models,
        parser=origin.parser,
        device=origin.device,
        threads=origin.threads,
        domains=origin.lexicon,
    )
    if detector.versions != dict(origin.versions):
        raise ModelError(
            f"The models had the versions {dict(origin.versions)}, and loaded again they have "
            f"{detector.versions}. Their files, or metaphorist, have changed since."
        )
    return detector


def _load_model(folder: Path, device: Device) -> Model:
    if not folder.is_dir():
        raise ModelError(f"{folder} is not a folder. Name one, or {' or '.join(SHIPPED_MODELS)}.")
    manifest = Manifest.read(folder)
    if manifest.kind not in _LOADERS:
        raise ModelError(f"{folder} holds a {manifest.kind}, not a metaphor model.")
    with loading(folder):
        return _LOADERS[manifest.kind](folder, manifest, device)
