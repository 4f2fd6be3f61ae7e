"""A file of own labels: columns in text or in a workbook, CoNLL-U, or a Label Studio export."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist.formats.conllu import MISC, read_blocks
from metaphorist.formats.opening import File
from metaphorist.formats.signatures import binary_format
from metaphorist.labels.columns import read_columns
from metaphorist.labels.label_studio import read_export
from metaphorist.labels.names import parse_label
from metaphorist.labels.rows import document_mark, sheet_rows, text_rows
from metaphorist.labels.sample_sheet import Judgement, read_judgements
from metaphorist.labels.sentences import LabelledSentence

_JSON = re.compile(r'\s*(\[\s*\{\s*"|\[\s*\]\s*$|\{\s*"\w)')
_CONLLU_FIRST_WORD = re.compile(r"^1(\t[^\t\n]*){8}\t[^\t\n]*$", re.MULTILINE)
_MISC_LABEL = re.compile(r"(?:^|\|)\s*metaphor\s*=([^|]*)", re.IGNORECASE)


def read_own_labels(path: Path) -> list[LabelledSentence]:
    """The sentences that have a label, with both kinds of label among them.

    The format is told by the content. A file without document marks is one document, named "".
    An `InputError` names the file, the place and the cause.
    """
    with _naming(path):
        sample = read_judgements(path)
        found = _read(File(path)) if sample is None else (row.sentence() for row in sample)
        sentences = _labelled(found)
        _check_both_kinds(label for sentence in sentences for label in sentence.labels)
    return sentences


def read_sample(path: Path) -> list[Judgement] | None:
    """The rows of a file that `metaphorist sample` wrote, or None for any other file."""
    with _naming(path):
        sample = read_judgements(path)
        if sample is not None:
            _check_both_kinds(row.label for row in sample)
    return sample


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(file: File) -> Iterable[LabelledSentence]:
    if (found := binary_format(file)) == "spreadsheet":
        return _read_workbook(file)
    if found:
        raise InputError("It is a document, not a file of labels. Save the labels as CSV.")
    lines = [line.rstrip("\r\n") for line in file.lines()]
    text = "\n".join(lines)
    if _JSON.match(text):
        return read_export(text)
    if lines and "annotation_id" in lines[0] and "annotator" in lines[0]:
        raise InputError("This is Label Studio's CSV or TSV export. Export as JSON instead.")
    if _CONLLU_FIRST_WORD.search(text) and re.search(r"(?i)[\t|]\s*metaphor\s*=", text):
        return _read_conllu(lines)
    return read_columns(text_rows(lines), unit="line")


def _read_workbook(file: File) -> list[LabelledSentence]:
    """The one sheet that has labels. Notes may stand on others."""
    found: dict[str, list[LabelledSentence]] = {}
    for name, rows in sheet_rows(file).items():
        try:
            found[name] = _labelled(read_columns(rows, unit="row"))
        except InputError as error:
            # A mistake must not pass a sheet of labels off as notes.
            if 4 * sum(row.has_label for row in rows) >= sum(bool(row.cells) for row in rows):
                raise InputError(f"In the sheet {name}: {error}") from None
    names = [name for name, sentences in found.items() if sentences]
    if len(names) > 1:
        raise InputError(
            f"Several sheets have labels: {', '.join(names)}. Put them on one sheet, or save the "
            "one to use in a file of its own."
        )
    return found[names[0]] if names else []


def _read_conllu(lines: list[str]) -> Iterator[LabelledSentence]:
    document = ""
    for block in read_blocks(lines):
        for comment in block.comments:
            document = document_mark(comment, block.line) or document
        place = f"The sentence on line {block.line}"
        labels = []
        for word in block.words:
            given = {parse_label(name, place) for name in _MISC_LABEL.findall(word[MISC])}
            if len(given) > 1:
                raise InputError(f"{place} has two Metaphor keys on word {word[0]}. Keep one.")
            labels.append(given.pop() if given else None)
        yield LabelledSentence(block.tokens, labels, document, f"line {block.line}")


def _labelled(sentences: Iterable[LabelledSentence]) -> list[LabelledSentence]:
    return [sentence for sentence in sentences if set(sentence.labels) - {None}]


def _check_both_kinds(labels: Iterable[float | None]) -> None:
    found = set(labels) - {None}
    if not found:
        raise InputError(
            "It has no labels. Write 1 or 0 beside each token, or in a sample's gold column; or "
            "give CoNLL-U with Metaphor=Yes or No in MISC, or Label Studio's JSON export."
        )
    if 1 not in found:
        raise InputError("No token is labelled as a metaphor, and both kinds are needed.")
    if 0 not in found:
        raise InputError(
            "No token is labelled as literal, and both kinds are needed. "
            "An empty label or _ means unlabelled: write 0 for a literal use."
        )
