"""What a run has to do for each input, given what the folder holds."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from metaphorist.corpus.run.corpus import Input
from metaphorist.corpus.run.drafts import Checksum
from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.ledger import Attempt
from metaphorist.corpus.run.origins import Origin
from metaphorist.corpus.run.writers import JsonLines


@dataclass(frozen=True)
class Task:
    """`attempt` is finished, begun or new. It succeeds `earlier`, whose files are in the folder.

    With `has_scores`, the earlier NAME.jsonl holds this run's scores, and no model is needed.
    """

    item: Input
    attempt: Attempt
    earlier: Attempt | None = None
    has_scores: bool = False

    @property
    def needs_model(self) -> bool:
        return not (self.attempt.is_finished or self.has_scores)

    @property
    def characters_scored(self) -> int:
        return self.attempt.characters if self.needs_model else self.item.characters

    @property
    def displaces_another(self) -> bool:
        """Whether the files of its name hold other documents, from a pipe or another path."""
        earlier, own = self.earlier, self.attempt
        if earlier is None or earlier.documents_key == own.documents_key:
            return False
        return not own.origin.path or earlier.origin.path != own.origin.path


@dataclass(frozen=True, kw_only=True)
class RunKeys:
    """Beside the documents, `scoring` is what changes scores, and `writing` what changes files."""

    suffixes: Sequence[str]
    scoring: Sequence[object]
    writing: Sequence[object]


def plan(inputs: Sequence[Input], folder: OutputFolder, recipe: RunKeys) -> list[Task]:
    attempts = {(a.name, a.is_finished): a for a in folder.ledger.attempts()}
    tasks = []
    for item in inputs:
        name = item.source.name
        scores_key = _key(item.text_checksum, recipe.scoring)
        wanted = Attempt(
            name=name,
            origin=Origin.of(item.source.lasting_path, real_root=folder.real_root),
            documents_key=_key(item.text_checksum, item.details_checksum),
            scores_key=scores_key,
            files_key=_key(scores_key, item.details_checksum, recipe.suffixes, recipe.writing),
            checksums=dict.fromkeys(recipe.suffixes, Checksum()),
        )
        finished, begun = attempts.get((name, True)), attempts.get((name, False))
        task = _task(item, wanted, finished, begun, folder)
        if begun and task.attempt is not begun:
            folder.ledger.forget(begun)
        if task.attempt.origin != wanted.origin:  # the input has moved
            task.attempt.origin = wanted.origin
            folder.ledger.record(task.attempt)
        tasks.append(task)
    folder.ledger.commit()
    return tasks


def _task(
    item: Input,
    wanted: Attempt,
    finished: Attempt | None,
    begun: Attempt | None,
    folder: OutputFolder,
) -> Task:
    has_scores = False
    if finished and finished.scores_key == wanted.scores_key:
        intact = {suffix for suffix in finished.checksums if _is_intact(finished, suffix, folder)}
        if finished.files_key == wanted.files_key and intact == finished.checksums.keys():
            return Task(item, finished)
        has_scores = JsonLines.suffix in intact
    if begun and begun.files_key == wanted.files_key and _can_go_on(begun, folder):
        return Task(item, begun, finished, has_scores)
    return Task(item, wanted, finished, has_scores)


def _is_intact(finished: Attempt, suffix: str, folder: OutputFolder) -> bool:
    file, checksum = finished.name + suffix, finished.checksums[suffix]
    if Checksum.of(folder.draft(file)) == checksum:
        folder.publish({file: checksum})  # a kill came between the record and the renaming
    return Checksum.of(folder.path(file)) == checksum


def _can_go_on(begun: Attempt, folder: OutputFolder) -> bool:
    return all(
        Checksum.of(folder.draft(begun.name + suffix), limit=checksum.size) == checksum
        for suffix, checksum in begun.checksums.items()
    )


def _key(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()
