"""The second parser: stanza (Qi et al. 2020), on our own sentences and tokens."""

import shlex
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metaphorist.errors import ModelError, SetupError
from metaphorist.parsing.arguments import find_arguments
from metaphorist.parsing.vocabulary import WORD_TAGS
from metaphorist.runtime.manifest import file_checksum, fingerprint
from metaphorist.text.forms import has_letter_or_digit, is_punctuation
from metaphorist.text.windows import split_windows
from metaphorist.tokens import Batch, Parse

_PROCESSORS = "tokenize,pos,lemma,depparse"
# stanza pads every word to the longest, and scores every pair of words.
_MAX_FORM_CHARS = 64
_MAX_WINDOW_TOKENS = 128
_MAX_CALL_SENTENCES = 64


class StanzaParser:
    """Loads English from stanza's own models folder, or from another. It never downloads."""

    def __init__(self, folder: Path | None = None) -> None:
        try:
            import stanza
        except ImportError as error:
            raise SetupError.missing_extra("stanza", error) from error
        place = str(folder or stanza.resources.common.DEFAULT_MODEL_DIR)
        try:
            self._pipeline = stanza.Pipeline(
                "en",
                dir=place,
                processors=_PROCESSORS,
                tokenize_pretokenized=True,
                download_method=None,
                use_gpu=False,
                logging_level="ERROR",
            )
        except Exception as error:  # stanza and torch raise a dozen kinds for a bad file
            cause = "are missing" if isinstance(error, FileNotFoundError) else "do not load"
            code = f'import stanza; stanza.download("en", model_dir="{Path(place).as_posix()}")'
            raise ModelError(
                f"stanza's English models in {place} {cause} ({type(error).__name__}). "
                f"Get them with: python -c {shlex.quote(code)}"
            ) from error
        self.version = fingerprint("stanza", stanza.__version__, *_checksums(self._pipeline.config))
        self._lock = threading.Lock()  # a pipeline is not thread-safe

    def parse(self, sentences: Sequence[list[str]]) -> Batch:
        wholes = [Parse([], [], [], []) for _ in sentences]
        windows = [
            (whole, window, forms[window.start : window.end])
            for whole, forms in zip(wholes, sentences, strict=True)
            if forms
            for window in split_windows([1] * len(forms), max_size=_MAX_WINDOW_TOKENS)
        ]
        parts = self._parse_short([forms for _, _, forms in windows])
        for (whole, (start, _, keep_start, keep_end), _), part in zip(windows, parts, strict=True):
            kept = slice(keep_start - start, keep_end - start)
            whole.pos.extend(part.pos[kept])
            whole.lemmas.extend(part.lemmas[kept])
            whole.subjects.extend(None if i is None else i + start for i in part.subjects[kept])
            whole.objects.extend(None if i is None else i + start for i in part.objects[kept])
        return Batch.of(sentences, wholes)

    def _parse_short(self, sentences: list[list[str]]) -> list[Parse]:
        parses = []
        for start in range(0, len(sentences), _MAX_CALL_SENTENCES):
            part = sentences[start : start + _MAX_CALL_SENTENCES]
            with self._lock:
                document = self._pipeline([[_as_read(form) for form in forms] for forms in part])
            for forms, sentence in zip(part, document.sentences, strict=True):
                parses.append(_parse(forms, sentence.words))
        return parses


def _as_read(form: str) -> str:
    return form[:_MAX_FORM_CHARS] or "-"


def _parse(forms: list[str], words: list[Any]) -> Parse:
    tags = [_tag(form, word.upos) for form, word in zip(forms, words, strict=True)]
    lemmas = [
        word.lemma if word.lemma and word.text == form and tag != "PUNCT" else form
        for form, word, tag in zip(forms, words, tags, strict=True)
    ]
    arcs = ((word.head - 1 if word.head else None, word.deprel) for word in words)
    return Parse(tags, lemmas, *find_arguments(tags, arcs))


def _tag(form: str, tag: str | None) -> str:
    if is_punctuation(form):
        return "PUNCT"
    if tag is not None and tag in WORD_TAGS:
        return tag
    return "X" if has_letter_or_digit(form) else "SYM"


def _checksums(config: dict[str, Any]) -> list[str]:
    paths = {Path(value) for key, value in config.items() if key.endswith("_path")}
    checksums = []
    for path in filter(Path.is_file, paths):
        checksums.append(file_checksum(path))
    return sorted(checksums)
