"""The spaCy component: `nlp.add_pipe("metaphorist")`.

The models score a document's text, split as they learnt it, and offsets carry the findings over to
spaCy's tokens. So the findings are those of `Detector.detect`, whatever the pipeline's tokenizer.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any

from metaphorist.detector import Detector
from metaphorist.errors import SetupError
from metaphorist.fields import FINDINGS
from metaphorist.reply import DocumentReply
from metaphorist.runtime.sessions import DeviceChoice
from metaphorist.text.forms import has_letter_or_digit

try:
    from spacy.language import Language
    from spacy.tokens import Doc, Span, Token
except ImportError as error:
    raise SetupError.missing_extra("spacy", error) from error

_ROLES = ("subject", "object")
_COPIED = ("metaphor", *FINDINGS)
_DEFAULTS = dict.fromkeys((*_COPIED, *_ROLES)) | {"metaphor": False, "probability": 0.0}


class MetaphorComponent:
    """Sets `token._.metaphor` and the other findings, and `doc.spans["metaphors"]`."""

    def __init__(
        self, detector: Detector, *, threshold: float | None, line_per_sentence: bool
    ) -> None:
        self.detector = detector
        self.threshold = threshold
        self.line_per_sentence = line_per_sentence

    def __call__(self, doc: Doc) -> Doc:
        [annotated] = self.pipe([doc])
        return annotated

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        """spaCy passes a `batch_size`, but the detector makes batches of its own."""
        waiting, sent = tee(docs)
        replies = self.detector.stream(
            (doc.text for doc in sent),
            threshold=self.threshold,
            line_per_sentence=self.line_per_sentence,
        )
        for doc, reply in zip(waiting, replies, strict=True):
            _annotate(doc, reply)
            yield doc


@Language.factory(
    "metaphorist",
    default_config={
        "model": "mrbert",
        "threshold": None,
        "line_per_sentence": False,
        "domains": None,
        "device": "auto",
        "threads": None,
    },
    assigns=["doc.spans", *(f"token._.{name}" for name in _DEFAULTS)],
)
def create_component(
    nlp: Language,
    name: str,
    model: str,
    threshold: float | None,
    line_per_sentence: bool,
    domains: str | None,
    device: DeviceChoice,
    threads: int | None,
) -> MetaphorComponent:
    _add_extensions()
    detector = Detector.load(model, domains=domains, device=device, threads=threads)
    return MetaphorComponent(detector, threshold=threshold, line_per_sentence=line_per_sentence)


def _add_extensions() -> None:
    for name, default in _DEFAULTS.items():
        if not Token.has_extension(name):
            Token.set_extension(name, default=default)


def _annotate(doc: Doc, reply: DocumentReply) -> None:
    """Each of spaCy's words takes the findings of the likeliest of ours that it overlaps."""
    _add_extensions()  # a process that unpickled the component has not run the factory
    words = [token for token in doc if has_letter_or_digit(token.text)]
    starts = [word.idx for word in words]
    ends = [word.idx + len(word) for word in words]

    def overlapping(ours: Mapping[str, Any]) -> list[Token]:
        return words[bisect_right(ends, ours["start"]) : bisect_left(starts, ours["end"])]

    found: dict[int, dict[str, Any]] = {}
    for sentence in reply["sentences"]:
        tokens: list[Any] = sentence["tokens"]
        for ours in tokens:
            values = {name: ours[name] for name in _COPIED}
            for role in _ROLES:  # a compound's head is its last part
                parts = [] if ours[role] is None else overlapping(tokens[ours[role]])
                values[role] = parts[-1].i if parts else None
            for word in overlapping(ours):
                if word.i not in found or values["probability"] > found[word.i]["probability"]:
                    found[word.i] = values
    for index, values in found.items():
        extensions = doc[index]._
        for name, value in values.items():
            extensions.set(name, value)
    marked = [index for index, values in found.items() if values["metaphor"]]
    doc.spans["metaphors"] = [Span(doc, index, index + 1, "METAPHOR") for index in marked]
