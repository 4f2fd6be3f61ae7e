import random
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaphorist.errors import ModelError
from metaphorist.parsing.embedded import GRAPH_FILE
from metaphorist.parsing.features import FeatureExtractor, sentence_bounds
from metaphorist.parsing.loader import load_parser
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.runtime.sessions import open_session
from metaphorist.text.form_tables import Forms
from metaphorist.text.forms import is_punctuation, normalise
from metaphorist.text.segmenter import segment
from metaphorist.tokens import Parse, edges_of
from metaphorist_training.parser.evaluation import evaluate_parser


def parse_all(parser, sentences):
    return parser.parse(sentences).parses()


@pytest.fixture(scope="module")
def parser():
    return load_parser("embedded")


def parse(parser, text):
    [sentence] = segment(text)
    return sentence.forms, parse_all(parser, [sentence.forms])[0]


def random_sentences(count):
    chance = random.Random(0)
    text = "the old bank , it rose and she 's laid-back plans drown in debt to fight them ."
    return [chance.choices(text.split(), k=chance.randint(1, 40)) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "verb", "subject", "object_"),
    [
        ("He absorbed the costs for the accident.", "absorbed", "He", "costs"),
        ("The price of bread soared.", "soared", "price", None),
        ("The plan was buried by the committee.", "buried", "plan", None),
        ("She gave the board her answer.", "gave", "She", "answer"),
        ("They didn't want to kill the bill.", "kill", None, "bill"),
        ("A laid-back manager steered the long-term plan.", "steered", "manager", "plan"),
    ],
)
def test_finds_a_verbs_arguments(parser, text, verb, subject, object_):
    forms, result = parse(parser, text)
    index = forms.index(verb)
    found = [result.subjects[index], result.objects[index]]
    assert [None if i is None else forms[i] for i in found] == [subject, object_]


@pytest.mark.parametrize("recase", [str.upper, str.lower, str.title, str.capitalize])
def test_letter_case_does_not_hide_a_verb(parser, recase):
    _, result = parse(parser, recase("markets drown in debt"))
    assert (result.pos[1], result.lemmas[1], result.subjects[1]) == ("VERB", "drown", 0)


@pytest.mark.parametrize(
    "text",
    [
        "Rebels torpedo deal as anger boils",
        "Senate kills climate bill",
        "Storm of protest hits White House",
        "Bank of England slashes rates to fight inflation",
        "Obama's plan won't fly in Ohio",
        "Zorbek hails thaw with China",
    ],
)
def test_a_headline_is_parsed_as_its_ordinary_sentence(parser, text):
    ordinary = parse(parser, text)[1]
    for is_raised in (lambda word: True, lambda word: len(word) > 3):
        words = [w[0].upper() + w[1:] if is_raised(w) else w for w in text.split()]
        assert parse(parser, " ".join(words))[1] == ordinary
    shouted = parse(parser, text.upper())[1]
    assert shouted.pos == ordinary.pos
    assert list(map(str.lower, shouted.lemmas)) == list(map(str.lower, ordinary.lemmas))


def test_names_in_a_headline_stay_names(parser):
    _, result = parse(parser, "Ann Lee Attacks NATO Over Syria's War")
    assert [tag == "PROPN" for tag in result.pos] == [1, 1, 0, 1, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("sentences", "lemma"),
    [
        (["PM Attacks Rivals"], "PM"),
        (["They met the PM today"], "PM"),
        (["It rose by 5", "PM attacks rivals"], "PM"),
        (["We left at 5 PM today"], "p.m."),
    ],
)
def test_pm_is_a_time_only_after_a_number(parser, sentences, lemma):
    batch = parser.parse([text.split() for text in sentences])
    assert batch.lemmas[batch.forms.index("PM")] == lemma


@pytest.mark.parametrize(
    ("text", "lemmas"),
    [
        ("She wove stories and slew the wolves", "she weave story and slay the wolf"),
        ("I saw that they were hoping and hopping", "I see that they be hope and hop"),
        ("They found a bank and founded another", "they find a bank and found another"),
        ("It's raining and we can't stop it", "it be rain and we can not stop it"),
        ("He's got bigger boxes", "he have get big box"),
        ("She's never been sure it's not here", "she have never be sure it be not here"),
        ("We're gonna win", "we be go to win"),
        ("The French critics savaged McDonald", "the French critic savage McDonald"),
        ("She re-examined the side-effects", "she re-examine the side-effect"),
        ("They hid their supplies in her boat", "they hide their supply in her boat"),
        (
            "He wriggled and scurried past the demonstrators",
            "he wriggle and scurry past the demonstrator",
        ),
        ("She timed the aches and untied the boatmen", "she time the ache and untie the boatman"),
        ("A united front faced the closest rivals", "a united front face the close rival"),
        ("He was blorfing the zindles", "he be blorf the zindle"),
    ],
)
def test_lemmas(parser, text, lemmas):
    assert parse(parser, text)[1].lemmas == lemmas.split()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(st.text(max_size=6) | st.sampled_from(["we", "ate", "it", "!"]))))
def test_any_forms_get_a_well_formed_parse(parser, sentences):
    sentences = [[normalise(token) for token in tokens] for tokens in sentences]
    for forms, result in zip(sentences, parse_all(parser, sentences), strict=True):
        assert [tag == "PUNCT" for tag in result.pos] == list(map(is_punctuation, forms))
        assert list(map(bool, result.lemmas)) == list(map(bool, forms))
        for column in (result.subjects, result.objects):
            for verb, (tag, argument) in enumerate(zip(result.pos, column, strict=True)):
                if argument is not None:
                    assert tag == "VERB" and argument != verb and result.pos[argument] != "PUNCT"


def test_no_token_is_an_argument_twice_or_of_itself(parser):
    for result in parse_all(parser, random_sentences(500)):
        arcs = [*enumerate(result.subjects), *enumerate(result.objects)]
        arguments = [argument for _, argument in arcs if argument is not None]
        assert len(arguments) == len(set(arguments))
        assert all(verb != argument for verb, argument in arcs)


def test_batch_neighbours_and_threads_do_not_change_a_parse(parser):
    sentences = random_sentences(200)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda forms: parse_all(parser, [forms])[0], sentences))
    assert parse_all(parser, sentences) == alone


def test_batch_neighbours_do_not_change_a_logit():
    """A parse would only show it at a near tie."""
    folder = shipped_folder("parser")
    vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY_FILE).read_bytes())
    extract = FeatureExtractor(vocabulary.words, vocabulary.traits)
    session = open_session(folder / GRAPH_FILE)

    def logits(sentences):
        bounds = sentence_bounds(edges_of(map(len, sentences)))
        inputs = {"features": extract(Forms(chain(*sentences))), "bounds": bounds}
        return session.run(["tag_logits"], inputs)[0]

    sentences = random_sentences(40)
    alone = np.concatenate([logits([forms]) for forms in sentences])
    np.testing.assert_allclose(logits(sentences), alone, atol=1e-5)


def test_a_folder_of_format_1_parses_as_its_release_did():
    """`format-1/` is a tiny BiLSTM that release 0.1.0 trained on `tiny.conllu`."""
    parser = load_parser(Path(__file__).with_name("format-1"))
    dogs = ["Dogs", "chased", "cats", "."]
    short, empty, long = parse_all(parser, [["She", "painted", "a", "door"], [], dogs * 100])
    assert (short.pos, short.lemmas[1]) == (["PRON", "VERB", "DET", "NOUN"], "paint")
    assert (short.subjects[1], short.objects[1], empty.pos) == (0, 3, [])
    assert (long.pos.count("VERB"), long.subjects[1], long.subjects[397]) == (100, 0, 396)


def test_empty_input(parser):
    assert parse_all(parser, []) == []
    assert parse_all(parser, [[]]) == [Parse([], [], [], [])]


def test_a_very_long_sentence_is_parsed_to_its_end(parser):
    forms = ["The", "dog", "chased", "the", "cat", ";"] * 5000
    [result] = parse_all(parser, [forms])
    verbs = range(2, len(forms), 6)
    assert [i for i, tag in enumerate(result.pos) if tag == "VERB"] == list(verbs)
    assert [result.subjects[i] for i in verbs] == [i - 1 for i in verbs]
    assert [result.objects[i] for i in verbs] == [i + 2 for i in verbs]


def test_huge_forms_are_not_cut_and_do_not_pile_up(parser):
    tracemalloc.start()
    for size in range(1_000_000, 1_000_060):
        assert len(parse_all(parser, [["the", "x" * size]])[0].lemmas[1]) == size
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 25_000_000  # of which 15 are the tables' unwritten zeros


def test_a_folder_that_is_no_parser_is_refused(tmp_path):
    with pytest.raises(ModelError, match="Choose embedded, stanza"):
        load_parser(tmp_path / "spacy")
    Manifest(kind="mrbert").write(tmp_path)
    with pytest.raises(ModelError, match="holds a mrbert model, not a parser"):
        load_parser(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    folder = shutil.copytree(shipped_folder("parser"), tmp_path / "parser")
    (folder / "vocabulary.json").write_text("{}")
    with pytest.raises(ModelError, match=r"vocabulary\.json is damaged"):
        load_parser(folder)


def test_the_shipped_folder_is_within_its_budget():
    assert sum(path.stat().st_size for path in shipped_folder("parser").iterdir()) <= 5_000_000


def test_the_shipped_parser_meets_its_targets(parser, shared):
    report = evaluate_parser(parser, shared / "data")
    for scores in (report["EWT test"], report["PUD"]):
        assert scores["verb_f1"] >= 94
        assert min(scores["noun_subject_f1"], scores["noun_object_f1"]) >= 80
    for case in ("lower", "upper", "title"):
        assert report[f"PUD, {case} case"]["verb_f1"] > report["PUD"]["verb_f1"] - 1
