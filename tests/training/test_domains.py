import pytest

from metaphorist.detector import Detector
from metaphorist.domains.lexicon import LEXICON_FILE
from metaphorist.errors import InputError
from metaphorist_training.domains.build import Builder
from metaphorist_training.domains.candidates import candidates
from metaphorist_training.domains.labels import LABELS_FILE, read_labels
from metaphorist_training.domains.wordnet import WordNet

# By file: each synset's one word, and its pointers.
SYNSETS = {
    "noun": {
        "animal": [],
        "bird": ["@ 0 n 0000"],
        "egret": ["@ 1 n 0000"],
        "Pegasus": ["@ 0 n 0000"],
        "erosion": ["+ 0 v 0101"],
        "retail": [],
        "tail": [],
    },
    "verb": {"erode": [], "hop": [], "hope": [], "tread": [], "retread": []},
    "adj": {"stormy": []},
    "adv": {},
}


@pytest.fixture
def wordnet(tmp_path):
    for name, synsets in SYNSETS.items():
        index, data = ["  a licence"], ["  a licence"]
        for offset, (word, pointers) in enumerate(synsets.items()):
            index.append(f"{word.lower()} {name[0]} 1 0 1 0 {offset}")
            data.append(f"{offset} 0 n 01 {word} 0 {len(pointers)} {' '.join(pointers)} | a gloss")
        (tmp_path / f"index.{name}").write_text("\n".join(index))
        (tmp_path / f"data.{name}").write_text("\n".join(data))
    (tmp_path / "verb.exc").write_text("trodden tread\n")
    return WordNet(tmp_path)


def test_rarer_words_are_reached_from_stems_and_hypernyms(wordnet):
    labelled = {"erode": "weather", "stormy": "weather", "tail": "animal", "hope": "person"}
    labels = {(word, ""): domain for word, domain in labelled.items()}
    labels |= {("hop", ""): "journey", ("tread", ""): "none", ("tread", "VERB"): "journey"}
    reached = {
        "egret": ("animal", "wordnet"),
        "erosion": ("weather", "derived"),
        "storminess": ("weather", "derived"),
        "hoping": ("person", "derived"),
        "hopping": ("journey", "derived"),
        "trodden": ("journey", "derived"),
        "retread": ("journey", "derived"),
    }
    builder = Builder(labels, {("animal.1", ""): "animal"}, wordnet)
    rows = builder.rows([*reached, "pegasus", "egrets", "retail", "tail"])
    assert {row[0]: row[2:] for row in rows if row[3] != "labelled"} == reached


def test_the_shipped_lexicon_was_built_from_the_current_labels():
    rows = [line.split("\t") for line in LEXICON_FILE.read_text("utf-8").splitlines()]
    shipped = {(lemma, pos): domain for lemma, pos, domain, source in rows if source == "labelled"}
    assert shipped == read_labels(LABELS_FILE)


@pytest.mark.parametrize("content", ["[war]\nraid raid", "[war]\nraid/q", "[war]\n[wars]"])
def test_a_faulty_label_is_refused_by_its_line(tmp_path, content):
    (tmp_path / "labels.txt").write_text(content)
    with pytest.raises(InputError, match="line 2"):
        read_labels(tmp_path / "labels.txt")


def test_candidates_are_the_marked_words_that_the_lexicon_lacks():
    texts = ["They glorped the flood.", "We glorped a battle."]
    found = list(candidates(Detector.load("bilstm-crf"), texts, threshold=0))
    assert found == [("glorp", 2, texts)]
