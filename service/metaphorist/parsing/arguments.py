"""A verb's subject and object, from a dependency tree."""

from collections.abc import Iterable, Sequence

# 0 is the subject and 1 the object. `nsubjpass` and `dobj` are as spaCy and UD 1 spell them.
ROLES = {"nsubj": 0, "nsubj:pass": 0, "nsubjpass": 0, "obj": 1, "dobj": 1}


def find_arguments(
    tags: Sequence[str], arcs: Iterable[tuple[int | None, str]]
) -> tuple[list[int | None], list[int | None]]:
    """Each token's subject and object. An arc is a token's head, from 0, and its relation.

    Of two candidates, the one nearer to the verb counts, and of two as near, the first.
    """
    roles: tuple[list[int | None], list[int | None]] = [None] * len(tags), [None] * len(tags)
    for index, (head, relation) in enumerate(arcs):
        if head is None or relation not in ROLES or tags[head] != "VERB" or tags[index] == "PUNCT":
            continue
        found = roles[ROLES[relation]]
        rival = found[head]
        if rival is None or abs(index - head) < abs(rival - head):
            found[head] = index
    return roles
