"""Universal Dependencies treebanks in CoNLL-U: English EWT and PUD."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from metaphorist.errors import InputError
from metaphorist.formats.conllu import Block, read_blocks
from metaphorist.parsing.arguments import find_arguments
from metaphorist.text.forms import normalise
from metaphorist.tokens import Parse

Split = Literal["train", "dev", "test", "pud"]

FILES: dict[Split, str] = {
    "train": "ud-ewt/en_ewt-ud-train.conllu",
    "dev": "ud-ewt/en_ewt-ud-dev.conllu",
    "test": "ud-ewt/en_ewt-ud-test.conllu",
    "pud": "ud-pud/en_pud-ud-test.conllu",
}
# The subject and the object, as columns of a parse.


_INFLECTED = frozenset(
    {"NNS", "NNPS", "PRP$", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS", "RBR", "RBS"}
)


@dataclass(frozen=True, slots=True)
class Node:
    """A token of a tree. `head` is an index from 0; the root is its own head."""

    form: str
    lemma: str
    pos: str
    head: int
    relation: str
    inflected: bool = False
    misspelt: bool = False
    space_after: bool = True


Tree = list[Node]


def read_treebank(data: Path, split: Split) -> list[Tree]:
    """Read one part of a data folder that `metaphorist data` laid out."""
    return read_conllu(data / FILES[split])


def read_conllu(path: Path) -> list[Tree]:
    """Forms and lemmas are normalised; multiword ranges and empty nodes are left out."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            trees = [_tree(block) for block in read_blocks(file)]
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Get it with: metaphorist data") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if not trees:
        raise InputError(f"{path} holds no sentence. Get it again with: metaphorist data")
    return trees


def gold_parse(tree: Tree) -> Parse:
    tags = [node.pos for node in tree]
    arguments = find_arguments(tags, ((node.head, node.relation) for node in tree))
    return Parse(tags, [node.lemma for node in tree], *arguments)


def join_hyphens(tree: Tree) -> Tree:
    """Make `laid - back` one token, as our tokenizer and VUA have it."""
    groups: list[list[int]] = []
    for index in range(len(tree)):
        if _is_inner_hyphen(tree, index) or _is_inner_hyphen(tree, index - 1):
            groups[-1].append(index)
        else:
            groups.append([index])
    if len(groups) == len(tree):
        return tree
    moved = {index: new for new, group in enumerate(groups) for index in group}
    nodes = [_joined(tree, group) for group in groups]
    return [replace(node, head=moved[node.head]) for node in nodes]


def _is_inner_hyphen(tree: Tree, index: int) -> bool:
    if not 0 < index < len(tree) - 1 or tree[index].form != "-":
        return False
    before, hyphen, after = tree[index - 1 : index + 2]
    unspaced = not (before.space_after or hyphen.space_after)
    return unspaced and before.form[-1:].isalnum() and after.form[:1].isalnum()


def _joined(tree: Tree, group: list[int]) -> Node:
    if len(group) == 1:
        return tree[group[0]]
    tops = [i for i in group[::2] if tree[i].head == i or tree[i].head not in group]
    top, last = tree[tops[-1] if tops else group[-1]], tree[group[-1]]
    form = "".join(tree[index].form for index in group)
    if top.pos == "VERB" and top.relation in ("amod", "compound"):
        return Node(form, form.lower(), "ADJ", top.head, "amod", space_after=last.space_after)
    stem = form.removesuffix(last.form)
    lemma = (stem if top.pos == "PROPN" else stem.lower()) + last.lemma
    return replace(
        top, form=form, lemma=lemma, inflected=last.inflected, space_after=last.space_after
    )


def _tree(block: Block) -> Tree:
    tree: Tree = []
    for index, word in enumerate(block.words):
        _, form, lemma, pos, fine_pos, features, head, relation, _, notes = word
        if head == "_":
            raise InputError(f"The sentence on line {block.line} has a word with no HEAD.")
        tree.append(
            Node(
                form=normalise(form),
                lemma=normalise(form if lemma == "_" else lemma),
                pos=pos,
                head=int(head) - 1 if int(head) else index,
                relation=relation,
                inflected=fine_pos in _INFLECTED,
                misspelt="Typo=Yes" in features,
                space_after="SpaceAfter=No" not in notes,
            )
        )
    return tree
