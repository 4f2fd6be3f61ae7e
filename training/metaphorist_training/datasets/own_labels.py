"""A user's own labels: token and label columns, CoNLL-U, or a Label Studio export."""

import re
from collections.abc import Iterator
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist.formats.conllu import MISC, read_blocks
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.label_columns import document_mark, read_columns
from metaphorist_training.datasets.label_names import parse_label
from metaphorist_training.datasets.label_studio_export import read_export

_JSON = re.compile(r'\s*(\[\s*\{\s*"|\[\s*\]\s*$|\{\s*"\w)')
_CONLLU_FIRST_WORD = re.compile(r"^1(\t[^\t\n]*){8}\t[^\t\n]*$", re.MULTILINE)
_MISC_LABEL = re.compile(r"(?:^|\|)\s*metaphor\s*=([^|]*)", re.IGNORECASE)


def read_own_labels(path: Path) -> list[Example]:
    """The sentences that have a label, with both kinds of label among them.

    The format is told by the content. A file without document marks is one document, named "".
    An `InputError` names the file, the place and the cause.
    """
    try:
        examples = [e for e in _read(path.read_text("utf-8-sig")) if set(e.labels) - {None}]
        _check_both_kinds(examples)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return examples


def _read(text: str) -> Iterator[Example]:
    if _JSON.match(text):
        return read_export(text)
    lines = text.split("\n")
    if "annotation_id" in lines[0] and "annotator" in lines[0]:
        raise InputError("This is Label Studio's CSV or TSV export. Export as JSON instead.")
    if _CONLLU_FIRST_WORD.search(text) and re.search(r"(?i)[\t|]\s*metaphor\s*=", text):
        return _read_conllu(lines)
    return read_columns(lines)


def _read_conllu(lines: list[str]) -> Iterator[Example]:
    document = ""
    for block in read_blocks(lines):
        for comment in block.comments:
            document = document_mark(comment, block.line) or document
        found = (_MISC_LABEL.search(word[MISC]) for word in block.words)
        place = f"The sentence on line {block.line}"
        labels = [parse_label(match[1] if match else "", place) for match in found]
        yield Example(block.tokens, labels, document, f"line {block.line}")


def _check_both_kinds(examples: list[Example]) -> None:
    found = {label for example in examples for label in example.labels}
    if not examples:
        raise InputError(
            "It has no labels. Give a token and its label, 1 or 0, on each line; or CoNLL-U with "
            "Metaphor=Yes or No in MISC; or Label Studio's JSON export of annotated tasks."
        )
    if 1 not in found:
        raise InputError("No token is labelled as a metaphor, and training needs both kinds.")
    if 0 not in found:
        raise InputError(
            "No token is labelled as literal, and training needs both kinds. "
            "An empty label or _ means unlabelled: write 0 for a literal use."
        )
