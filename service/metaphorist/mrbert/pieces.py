"""From tokens to the encoder's subword pieces."""

from array import array
from collections.abc import Callable

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from metaphorist.text.form_tables import Forms, FormTable
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import Indices

TOKENIZER_FILE = "tokenizer.json"
MAX_TOKEN_PIECES = 16  # the encoder reads this much of a longer token, such as a URL

_COLUMNS = 1 + MAX_TOKEN_PIECES  # of a form in the table: its count of pieces, then those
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
        self._table = FormTable(self._pack, f"S{4 * _COLUMNS}")
        self._split = tokenizer.model.tokenize
        self._fold = _case_folding(tokenizer)

    def __call__(self, forms: Forms) -> tuple[Indices, Indices]:
        """The pieces end to end, and the edges of each form's among them."""
        cells = self._table(forms).view(np.int32)
        counts = cells[::_COLUMNS]
        edges = np.zeros(len(forms) + 1, np.int64)
        counts.cumsum(out=edges[1:])
        shifts = (np.arange(1, len(cells), _COLUMNS) - edges[:-1]).repeat(counts)
        return cells[shifts + np.arange(len(shifts))].astype(np.int64), edges

    def __getitem__(self, form: str) -> list[int]:
        if self._fold and form.isascii() and form.isalpha():
            # As `encode` would find, but many times sooner.
            found = self._split(self._fold(form[:_MAX_TOKEN_CHARACTERS]))
            return [piece.id for piece in found[:MAX_TOKEN_PIECES]]
        # RoBERTa's pieces begin a word with its space; BERT's ignore it.
        is_attached = self._tight and (is_punctuation(form) or form.lower() in _CLITICS)
        spelling = ("" if is_attached else " ") + form[:_MAX_TOKEN_CHARACTERS]
        ids: list[int] = self.tokenizer.encode(spelling, add_special_tokens=False).ids
        return ids[:MAX_TOKEN_PIECES] or [self._unknown_id]

    def _pack(self, form: str) -> bytes:
        ids = self[form]
        return array("i", (len(ids), *ids)).tobytes()


def _case_folding(tokenizer: Tokenizer) -> Callable[[str], str] | None:
    """For BERT's tokenizer, all that happens to ASCII letters before they are looked up."""
    normaliser, splitter = tokenizer.normalizer, tokenizer.pre_tokenizer
    is_berts = isinstance(normaliser, BertNormalizer) and isinstance(splitter, BertPreTokenizer)
    if is_berts and isinstance(tokenizer.model, WordPiece):
        return str.lower if normaliser.lowercase else str
    return None
