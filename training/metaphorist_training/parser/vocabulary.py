"""Learning a parser's traits, and its exceptions to the lemma rules, from a treebank."""

from collections import Counter, defaultdict

from metaphorist.parsing.features import traits
from metaphorist.parsing.lemmas import INFLECTIONS, Lemmatiser
from metaphorist.parsing.vocabulary import Vocabulary
from metaphorist_training.datasets.treebank import Node, Tree
from metaphorist_training.parser.irregular import REGULAR_HOMOGRAPHS, irregular_forms

_MIN_MISSPELLINGS = 4  # a misspelling's lemma is the intended word's: only common ones generalise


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
    names = sorted(common | shapes)

    by_rule = Lemmatiser(Vocabulary(words=words, traits=names, lemmas={})).lemma
    exceptions: dict[str, dict[str, str]] = defaultdict(dict)
    nouns = Counter(node.lemma for tree in trees for node in tree if node.pos == "NOUN")
    for (tag, word), readings in sorted(_readings(trees).items()):
        for kind in INFLECTIONS if "have" in readings else INFLECTIONS[:2]:
            # A word with one known reading has it whatever inflection the network chooses.
            lemma = readings.get(kind) or next(iter(readings.values()))
            ruled = by_rule(tag, kind, word)
            # A plural is its own lemma only if it outnumbers the singular: `troops`, not `seas`.
            is_slip = tag == "NOUN" and lemma == word and nouns[ruled] > nouns[word]
            if lemma not in (ruled, ruled.lower()) and not is_slip:
                exceptions[f"{tag} {kind}"][word] = lemma
    return Vocabulary(words=words, traits=names, lemmas=exceptions)


def _readings(trees: list[Tree]) -> dict[tuple[str, str], dict[str, str]]:
    """Per tag and lower-case form, the commonest lemma of each inflection. Names go by rule."""
    nodes = [node for tree in trees for node in tree if node.pos not in ("PROPN", "PUNCT", "SYM")]
    well_spelt = {(node.pos, node.form.lower()) for node in nodes if not node.misspelt}
    votes = Counter((n.pos, n.form.lower(), inflection(n), n.lemma, n.misspelt) for n in nodes)
    readings: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for (tag, word, kind, lemma, misspelt), count in votes.most_common():
        if not misspelt or (count >= _MIN_MISSPELLINGS and (tag, word) not in well_spelt):
            readings[tag, word].setdefault(kind, lemma if lemma == "I" else lemma.lower())
    for tag, lemmas in irregular_forms().items():
        for word, lemma in lemmas.items():
            readings[tag, word]["inflected"] = lemma
            if word in REGULAR_HOMOGRAPHS:
                readings[tag, word]["plain"] = word
    return readings
