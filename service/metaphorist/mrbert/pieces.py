"""From tokens to the encoder's subword pieces."""

from tokenizers import Tokenizer

TOKENIZER_FILE = "tokenizer.json"
MAX_TOKEN_PIECES = 16  # the encoder reads this much of a longer token, such as a URL

_MAX_TOKEN_CHARACTERS = 96
_MAX_REMEMBERED = 100_000


class Pieces(dict[str, tuple[int, ...]]):
    """`pieces[form]` gives at least one piece id, and never a special one for text like [SEP]."""

    def __init__(self, tokenizer: Tokenizer, *, unknown_id: int) -> None:
        super().__init__()
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # that is, as ordinary text
        self.tokenizer = tokenizer
        self._unknown_id = unknown_id

    def __missing__(self, form: str) -> tuple[int, ...]:
        # RoBERTa's pieces begin a word with its space; BERT's ignore it.
        spelling = " " + form[:_MAX_TOKEN_CHARACTERS]
        ids = self.tokenizer.encode(spelling, add_special_tokens=False).ids
        pieces = tuple(ids[:MAX_TOKEN_PIECES]) or (self._unknown_id,)
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        if len(form) <= _MAX_TOKEN_CHARACTERS:
            self[form] = pieces
        return pieces
