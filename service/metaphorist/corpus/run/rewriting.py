"""Results made anew from the scores in NAME.jsonl, when only what surrounds them has changed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from metaphorist.corpus.run.ledger import Extent
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.run.scoring import Result
from metaphorist.corpus.run.writers import JsonLines, Writer
from metaphorist.corpus.study.digest import digest
from metaphorist.domains.lexicon import Lexicon
from metaphorist.tally import Tally


def rewrite(
    path: Path,
    passages: Iterable[tuple[Passage, Extent]],
    *,
    skip: int,
    writers: Sequence[Writer],
    lexicon: Lexicon,
) -> Iterator[Result]:
    """The results of the passages after the first `skip`, as scoring them would give."""
    remaining = iter(passages)
    with path.open("rb") as stored:
        stored.seek(sum(extent[0] for _, extent in islice(remaining, skip)))
        for passage, (size, *counts) in remaining:
            sentences, tally = JsonLines.sentences(passage, stored.read(size)), Tally(*counts)
            for sentence in sentences:
                for token in sentence["tokens"]:
                    if token["metaphor"]:
                        token["domain"] = lexicon.domain(token["lemma"], token["pos"])
            bodies = [writer.body(passage, sentences) for writer in writers]
            digested = digest(passage, sentences, tally)
            yield Result(bodies, digested, tally, len(passage.text), passage.is_last)
