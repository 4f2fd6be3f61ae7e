"""From tokens to the encoder's subword pieces."""

from array import array
from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from metaphorist.text.cache import FormCache
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import Indices

TOKENIZER_FILE = "tokenizer.json"
MAX_TOKEN_PIECES = 16  # the encoder reads this much of a longer token, such as a URL

_MAX_TOKEN_CHARACTERS = 96
_CLITICS = frozenset({"n't", "'s", "'re", "'ve", "'ll", "'d", "'m"})


class Pieces:
    """A form has at least one piece, and never a special one for text like [SEP]."""

    def __init__(self, tokenizer: Tokenizer, *, unknown_id: int, tight: bool = False) -> None:
        """With `tight`, punctuation and clitics get no leading space, as in running text."""
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # that is, as ordinary text
        self.tokenizer = tokenizer
        self._unknown_id = unknown_id
        self._tight = tight
        self._cache = FormCache(self._pack, max_forms=100_000)

    def __call__(self, forms: Sequence[str]) -> tuple[Indices, Indices]:
        """The pieces end to end, and the edges of each form's among them."""
        packed = b"".join([*map(self._cache.__getitem__, forms), b"\xff\xff\xff\xff"])
        ids = np.frombuffer(packed, np.int32).astype(np.int64)
        (edges,) = (ids < 0).nonzero()
        ids[edges] = ~ids[edges]
        return ids[:-1], edges

    def __getitem__(self, form: str) -> list[int]:
        # RoBERTa's pieces begin a word with its space; BERT's ignore it.
        is_attached = self._tight and (is_punctuation(form) or form.lower() in _CLITICS)
        spelling = ("" if is_attached else " ") + form[:_MAX_TOKEN_CHARACTERS]
        ids: list[int] = self.tokenizer.encode(spelling, add_special_tokens=False).ids
        return ids[:MAX_TOKEN_PIECES] or [self._unknown_id]

    def _pack(self, form: str) -> bytes:
        """The first piece is inverted, so that a joined run of forms still shows their edges."""
        first, *rest = self[form]
        return array("i", [~first, *rest]).tobytes()
