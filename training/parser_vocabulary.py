"""Learning a parser's traits, lemma rules and exceptions from a treebank."""

from collections import Counter, defaultdict
from os.path import commonprefix

from metaphorist.parsing.features import traits
from metaphorist.parsing.lemmas import MAX_ENDING_CHARS, Lemmatiser
from metaphorist.parsing.vocabulary import Vocabulary
from metaphorist.training.data.irregular import irregular_forms
from metaphorist.training.data.treebank import Node, Tree

_MIN_RULE_WORDS = 2
_MIN_MISSPELLINGS = 4  # a misspelling's lemma is the intended word's: only common ones generalise

Listing = dict[tuple[str, str], dict[str, str]]  # per tag and inflection, each word's lemma


def inflection(node: Node) -> str:
    if node.lemma == "have" and node.form.lower() in ("'s", "s"):
        return "have"
    return "inflected" if node.inflected else "plain"


def learn_vocabulary(trees: list[Tree], words: list[str], *, max_traits: int) -> Vocabulary:
    forms = Counter(node.form for tree in trees for node in tree)
    counts: Counter[str] = Counter()
    for form, count in forms.items():
        counts.update(dict.fromkeys(traits(form), count))
    shapes = {traits(case(form))[-1] for form in forms for case in (str, str.upper, str.title)}
    common = {name for name, count in counts.most_common(max_traits) if count > 1}

    listing = _list_lemmas(trees)
    endings = {
        f"{tag} {kind}": _learn_endings(lemmas)
        for (tag, kind), lemmas in listing.items()
        if kind == "inflected"
    }
    for tag, lemmas in irregular_forms().items():
        listing[tag, "inflected"] |= lemmas
    rules = Vocabulary(words=words, traits=sorted(common | shapes), lemmas={}, endings=endings)
    by_rule = Lemmatiser(rules).lemma
    exceptions = {
        f"{tag} {kind}": {
            word: lemma for word, lemma in lemmas.items() if by_rule(tag, kind, word) != lemma
        }
        for (tag, kind), lemmas in sorted(listing.items())
    }
    return rules.model_copy(update={"lemmas": exceptions})


def _list_lemmas(trees: list[Tree]) -> Listing:
    votes = Counter(
        (node.pos, inflection(node), node.form.lower(), node.lemma, node.misspelt)
        for tree in trees
        for node in tree
        if node.pos != "PUNCT"
    )
    listing: Listing = defaultdict(dict)
    for (tag, kind, word, lemma, misspelt), count in votes.most_common():
        if count >= _MIN_MISSPELLINGS or not misspelt:
            listing[tag, kind].setdefault(word, lemma)
    return listing


def _learn_endings(lemmas: dict[str, str]) -> dict[str, list[str]]:
    votes: Counter[tuple[str, str]] = Counter()
    for word, cased_lemma in lemmas.items():
        lemma = cased_lemma.lower()
        shared = len(commonprefix([word, lemma]))  # noqa: RUF071 (letters, not paths)
        if word[shared - 1 : shared] == word[shared : shared + 1]:
            shared -= 1  # a doubled consonant belongs to the ending
        for cut in range(max(1, len(word) - MAX_ENDING_CHARS), min(shared, len(word) - 1) + 1):
            votes[word[cut:], lemma[cut:]] += 1
    endings = defaultdict(list)
    for (ending, replacement), count in votes.most_common():
        if count >= _MIN_RULE_WORDS:
            endings[ending].append(replacement)
    return dict(endings)
