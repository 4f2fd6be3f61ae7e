"""Reading a user's own scheme of domains from a table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from metaphorist.domains.lexicon import NONE
from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key, find_column, list_columns
from metaphorist.formats.tables import Table
from metaphorist.parsing.lemmas import Lemmatiser
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import shipped_folder
from metaphorist.text.forms import has_letter_or_digit, normalise
from metaphorist.text.segmenter import segment
from metaphorist.tokens import CONTENT_POS

_WORD_COLUMNS = ("lemma", "lemmas", "word", "words", "term", "terms", "keyword", "keywords")
_DOMAIN_COLUMNS = ("domain", "domains", "source domain", "source_domain", "category")
_POS_COLUMNS = (
    *("pos", "upos", "tag", "pos tag", "pos_tag", "word class"),
    *("part of speech", "part-of-speech", "part_of_speech"),
)
_POS = {
    **dict.fromkeys(("noun", "n", "nn"), "NOUN"),
    **dict.fromkeys(("verb", "v", "vb"), "VERB"),
    **dict.fromkeys(("adjective", "adj", "a", "jj"), "ADJ"),
    **dict.fromkeys(("adverb", "adv", "r", "rb"), "ADV"),
}
_ANY_POS = ("any", "all", "*", "-", "na", "n/a")
_NO_DOMAIN = (NONE, "null", "na", "n/a", "-", "—")
_OTHER_WORDS = "*"
_LIST_SEPARATOR = re.compile("[,;|/\r\n]")


class Scheme(NamedTuple):
    """`domains` is by lemma and part of speech. One that `stands_alone` replaces the lexicon."""

    domains: dict[tuple[str, str], str]
    stands_alone: bool


class _Entry(NamedTuple):
    line: int
    word: str
    pos: str | None
    domain: str


def read_scheme(
    path: Path, *, known: Mapping[str, Mapping[str, str]], names: Sequence[str]
) -> Scheme:
    """`known` is the shipped lexicon, by part of speech, and `names` the shipped domains."""
    try:
        entries = list(_entries(_open(path), names))
        if not entries:
            raise InputError("It has no rows below its header.")
        words = [entry for entry in entries if entry.word != _OTHER_WORDS]
        return Scheme(_by_lemma(words, known), stands_alone=len(words) < len(entries))
    except InputError as error:
        raise InputError(f"Cannot read the domains in {path}. {error}") from error


def _open(path: Path) -> Table:
    for name in _DOMAIN_COLUMNS:
        table = Table.open(path, column=name)
        if find_column(table.columns, name) and _column(table, _WORD_COLUMNS):
            return table
    raise InputError(
        "It needs a header row with the columns lemma and domain, and pos if you wish. "
        f"Its columns are: {list_columns(table.columns)}."
    )


def _column(table: Table, names: Sequence[str]) -> str:
    return next(filter(None, (find_column(table.columns, name) for name in names)), "")


def _entries(table: Table, names: Sequence[str]) -> Iterator[_Entry]:
    columns = [_column(table, names) for names in (_WORD_COLUMNS, _POS_COLUMNS, _DOMAIN_COLUMNS)]
    spellings = dict.fromkeys(_NO_DOMAIN, NONE) | {name: name for name in names}
    for line, cells in table.rows():
        word_cell, pos_cell, domain_cell = (cells.get(column, "") for column in columns)
        words, name = _items(word_cell), normalise(" ".join(domain_cell.split()))
        if not words and not name:  # only a note, in another column
            continue
        if not words:
            raise InputError(f"Line {line} has a domain and no word. Add one, or remove the row.")
        if not name:
            raise InputError(f"Line {line} has no domain. Name one, or write {NONE}.")
        domain = spellings.setdefault(column_key(name), name)
        tags = _tags(pos_cell, line)
        for word in words:
            if word != _OTHER_WORDS:
                _check_word(word, line)
            elif domain != NONE or tags != [None]:
                raise InputError(
                    f"Line {line} has *, which drops the shipped lexicon. Give it the domain "
                    f"{NONE} and no part of speech."
                )
            yield from (_Entry(line, word, pos, domain) for pos in tags)


def _items(cell: str) -> list[str]:
    return [item for part in _LIST_SEPARATOR.split(cell) if (item := normalise(part).lower())]


def _tags(cell: str, line: int) -> list[str | None]:
    if column_key(cell) in ("", *_ANY_POS):
        return [None]
    try:
        return [_POS[item.removesuffix(".")] for item in _items(cell)] or [None]
    except KeyError:
        raise InputError(
            f"Line {line} has a part of speech that takes no domain. Write noun, verb, adjective "
            "or adverb, or leave it empty for all four."
        ) from None


def _check_word(word: str, line: int) -> None:
    if word.isalpha():
        return
    if "*" in word:
        raise InputError(
            f"Line {line} has a wildcard, which would never match. List the words: each one "
            "matches its inflected forms."
        )
    if [s.forms for s in segment(word)] != [[word]] or not has_letter_or_digit(word):
        raise InputError(
            f"Line {line} has a phrase or punctuation, which would never match: a domain belongs "
            "to one word. Keep the word that carries the image, or put commas between words."
        )


def _by_lemma(
    entries: list[_Entry], known: Mapping[str, Mapping[str, str]]
) -> dict[tuple[str, str], str]:
    """A row with a part of speech outranks one without, and a lemma outranks its other forms."""
    vocabulary = (shipped_folder("parser") / VOCABULARY_FILE).read_bytes()
    lemmatiser = Lemmatiser(Vocabulary.model_validate_json(vocabulary))
    chosen: dict[tuple[str, str, tuple[bool, bool]], _Entry] = {}
    for entry in entries:
        for pos in [entry.pos] if entry.pos else sorted(CONTENT_POS):
            # "building" is a lemma as well as a form of "build"; "battles" is only a form.
            is_lemma = entry.word in known[pos]
            stem = _stem(entry, pos, lemmatiser, known[pos])
            for lemma in dict.fromkeys((entry.word, stem)):
                rank = (lemma == entry.word or not is_lemma, entry.pos is not None)
                first = chosen.setdefault((lemma, pos, rank), entry)
                if first.domain != entry.domain and rank[0]:
                    raise InputError(
                        f"Lines {first.line} and {entry.line} give different domains to one word, "
                        "or to forms of it. Keep one, or give each a different part of speech."
                    )
    by_rank = sorted(chosen, key=lambda key: key[2])
    return {key[:2]: chosen[key].domain for key in by_rank}


def _stem(entry: _Entry, pos: str, lemmatiser: Lemmatiser, known: Mapping[str, str]) -> str:
    """`fought` is a form of `fight`, but `rose` has another domain than `rise`: it is a word."""
    word = entry.word
    plain, inflected = (lemmatiser.lemma(pos, way, word).lower() for way in ("plain", "inflected"))
    if word not in known:
        return inflected if pos in ("NOUN", "VERB") or inflected in known else plain
    if known[word] == known.get(inflected):
        return inflected
    return plain if entry.pos or word.endswith(("s", "ed", "ing", "en")) else word
