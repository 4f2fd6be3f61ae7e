"""Sets that label target verbs, with the arguments that Song et al. 2021 parsed for them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from metaphorist.tokens import Parse
from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.tables import damaged, label, read_table, reading

VERB_COLUMNS = ("sentence", "verb", "verb_idx", "label")

_SUBJECT, _VERB, _OBJECT = 1, 2, 3


@dataclass(frozen=True)
class VerbRow:
    tokens: list[str]
    lemma: str
    index: int
    label: float

    @classmethod
    def from_cells(cls, text: str, lemma: str, index: str, gold: str) -> "VerbRow":
        row = cls(split_tokens(text), lemma, int(index), label(gold))
        if not 0 <= row.index < len(row.tokens):
            raise ValueError(f"its sentence has no token {row.index}")
        return row


@dataclass(frozen=True)
class Target:
    index: int
    lemma: str
    label: float
    subject: int | None
    object: int | None


def read_moh_x(data: Path) -> list[Example]:
    """Mohammad et al. 2016, in the subset of Shutova et al. 2016."""
    path = data / "moh-x" / "mohx_labels.csv"
    return _read_verbs(data / "moh-x" / "MOH-X_formatted_svo_cleaned.csv", path, read_roles(path))


def read_trofi(data: Path) -> list[Example]:
    """Birke and Sarkar 2006."""
    path = data / "trofi" / "trofi_labels.txt"
    with reading(path):
        lines = path.read_text("utf-8-sig").splitlines()
        roles = [[int(role) for role in line.split()] for line in lines if line.strip()]
    return _read_verbs(data / "trofi" / "TroFi_formatted_all3737.csv", path, roles)


def read_roles(path: Path) -> list[list[int]]:
    return read_table(path, ("svo_label",), lambda cell: [int(role) for role in json.loads(cell)])


def find_targets(
    rows: Sequence[VerbRow], roles: Sequence[list[int]], roles_path: Path
) -> list[Target]:
    """Pair rows with their roles, which also say which token is the verb.

    A row's own index is the first token that looks like its verb: the wrong one when the verb
    occurs twice. It counts only where the roles mark the verb as its own argument, as in TroFi.
    """
    if len(rows) != len(roles):
        raise damaged(roles_path, f"it has {len(roles)} rows for the {len(rows)} verbs of its set")
    targets = []
    for number, (row, marks) in enumerate(zip(rows, roles, strict=True), 1):
        if len(marks) != len(row.tokens):
            raise damaged(roles_path, f"row {number} does not fit its set's sentence")
        verb = marks.index(_VERB) if _VERB in marks else row.index
        places = {role: index for index, role in enumerate(marks) if index != verb}
        targets.append(
            Target(verb, row.lemma, row.label, places.get(_SUBJECT), places.get(_OBJECT))
        )
    return targets


def as_parse(tokens: list[str], targets: Sequence[Target]) -> Parse:
    count = len(tokens)
    parse = Parse(["X"] * count, [t.lower() for t in tokens], [None] * count, [None] * count)
    for target in targets:
        parse.pos[target.index] = "VERB"
        parse.lemmas[target.index] = target.lemma
        parse.subjects[target.index] = target.subject
        parse.objects[target.index] = target.object
    return parse


def as_labels(tokens: list[str], targets: Sequence[Target]) -> list[float | None]:
    labels = {target.index: target.label for target in targets}
    return [labels.get(index) for index in range(len(tokens))]


def _read_verbs(path: Path, roles_path: Path, roles: list[list[int]]) -> list[Example]:
    """The sentences are unrelated, so each is a document."""
    rows = read_table(path, VERB_COLUMNS, VerbRow.from_cells)
    targets = find_targets(rows, roles, roles_path)
    return [
        Example(
            row.tokens,
            as_labels(row.tokens, [target]),
            document=f"{path.parent.name}-{number}",
            targets=as_parse(row.tokens, [target]),
        )
        for number, (row, target) in enumerate(zip(rows, targets, strict=True), 1)
    ]


def split_tokens(text: str) -> list[str]:
    """At spaces only: damaged tokens hold bytes that count as other white space."""
    return [token for token in text.split(" ") if token]
