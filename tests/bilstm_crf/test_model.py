from itertools import pairwise, product

import numpy as np
import pytest

from metaphorist.bilstm_crf import crf
from metaphorist.bilstm_crf.features import FIRST_WORD, PADDING, UNKNOWN, Featuriser, parts_of
from metaphorist.runtime.manifest import shipped_folder
from metaphorist.tokens import Batch, Parse


def probabilities(detector, sentences):
    reply = detector.detect(tokens=sentences, model="bilstm-crf")
    return [[t["probability"] for t in s["tokens"]] for s in reply["documents"][0]["sentences"]]


@pytest.mark.parametrize("seed", range(10))
def test_marginals_and_viterbi_match_enumeration_of_all_paths(seed):
    random = np.random.default_rng(seed)
    lengths = random.permutation([0, 1, 2, 5, 9])
    emissions, transitions = 3 * random.normal(size=17), 2 * random.normal(size=(3, 3))
    marginals, best = [], []
    for scores in np.split(emissions, lengths.cumsum()[:-1]):
        paths = np.array(list(product([0, 1], repeat=len(scores))), int)
        steps = [sum(transitions[pair] for pair in pairwise([2, *path, 2])) for path in paths]
        weights = np.exp(paths @ scores + steps)
        marginals += list(weights @ paths / weights.sum())
        best += list(paths[weights.argmax()])
    found = 1 / (1 + np.exp(-crf.marginal_log_odds(emissions, lengths, transitions)))
    assert found == pytest.approx(marginals, abs=1e-9)
    assert crf.viterbi(emissions, lengths, transitions).tolist() == best


def test_extreme_scores_in_a_long_sentence_stay_finite():
    emissions = np.repeat([1e4, -1e4], 5000)
    log_odds = crf.marginal_log_odds(emissions, np.array([10_000]), 8 * np.eye(3))
    assert np.isfinite(log_odds).all()
    assert ((log_odds > 0) == (emissions > 0)).all()


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("laid-back", ["laid", "back"]),
        ("1989", ["year"]),
        ("1970s", ["year"]),
        ("£697m", ["dollars", "million"]),
        ("$2bn", ["dollars", "billion"]),
        ("4.5%", ["percent"]),
        ("21st", ["third"]),
        ("1,500", ["number"]),
        ("42-seat", ["number", "seat"]),
    ],
)
def test_compounds_and_numbers_stand_for_words(word, parts):
    assert parts_of(word) == parts


def test_features_are_the_papers():
    forms = ["Walls", ",", "went", "brick-wall", "zzz"]
    lemmas = ["wall", ",", "go", "brick-wall", "zzz"]
    parse = Parse(["NOUN", "PUNCT", "VERB", "NOUN", "X"], lemmas, [None] * 5, [None] * 5)
    featuriser = Featuriser(["wall", "walls", "brick", "go"], reads_punctuation=False)
    features = featuriser.encode(Batch.of([forms], [parse]))
    wall, walls, brick, go = range(FIRST_WORD, FIRST_WORD + 4)
    unknown = [UNKNOWN, PADDING]
    assert features.tokens.tolist() == [[walls, PADDING], unknown, [brick, wall], unknown]
    assert features.lemmas[:2, 0].tolist() == [wall, go]
    assert features.relations.tolist() == [1, 0, 2, 2]
    assert features.lengths.tolist() == [4]


def test_batch_neighbours_do_not_change_scores(detector):
    sentence = ["Prices", "climbed", "steeply", "."]
    neighbours = [["Oh"], ["!"], ["a", "well-to-do", "jack-of-all-trades"] * 9]
    (alone,) = probabilities(detector, [sentence])
    assert probabilities(detector, [*neighbours, sentence])[-1] == pytest.approx(alone, abs=2e-4)


def test_every_token_of_a_very_long_sentence_is_scored(detector):
    clause = ["and", "the", "market", "collapsed", "under", "the", "pressure"]
    (scores,) = probabilities(detector, [clause * 400])
    clauses = np.array(scores).reshape(400, 7)
    assert clauses[:, clause.index("under")].min() > 0.2
    assert clauses[:, clause.index("the")].max() < 0.05


def test_sentences_without_words_score_zero(detector):
    assert probabilities(detector, [["!", "..."], [""]]) == [[0, 0], [0]]
    assert detector.answer([], model="bilstm-crf") == []


def test_the_shipped_model_fits_its_budget():
    assert sum(path.stat().st_size for path in shipped_folder("bilstm-crf").iterdir()) <= 9e6
