"""Files that list words under the names of their domains."""

from collections.abc import Iterator
from pathlib import Path

from metaphorist.domains.lexicon import NONE, inventory
from metaphorist.errors import InputError

LABELS_FILE = Path(__file__).with_name("labels.txt")
HYPERNYMS_FILE = Path(__file__).with_name("hypernyms.txt")

ANY_POS = ""
_POS = {"": ANY_POS, "n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}

Labels = dict[tuple[str, str], str]  # by word and part of speech


def read_labels(path: Path) -> Labels:
    """`[domain]` starts a list of words, and `word/v` is a word as a verb only."""
    labels: Labels = {}
    for line, item, domain in _items(path):
        word, _, letter = item.partition("/")
        if letter not in _POS or (word, _POS[letter]) in labels:
            raise InputError(f"{path}, line {line}: {item} is repeated, or has an unknown ending.")
        labels[word, _POS[letter]] = domain
    return labels


def _items(path: Path) -> Iterator[tuple[int, str, str]]:
    domain, names = NONE, {*inventory(), NONE}
    for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
        if line.startswith("["):
            domain = line.strip("[] ")
            if domain not in names:
                raise InputError(f"{path}, line {number}: {domain} is not in the inventory.")
        elif not line.startswith("#"):
            yield from ((number, item, domain) for item in line.split())
