import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.service import Service
from metaphorist.cli import main
from metaphorist_training.datasets.examples import Example, Scores
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation import metrics, scorecard
from metaphorist_training.evaluation.calibration import fit_join
from metaphorist_training.evaluation.raw_text import detokenise, score_as_text

GOLD = np.array([True, True, True, False, False])
PROBABILITIES = np.array([1.0, 0.95, 0.25, 0.55, 0.25])


def evaluate(data, tmp_path, *flags):
    path = tmp_path / "report.json"
    assert main(["evaluate", "--data", str(data), "--json", str(path), *flags]) == 0
    return json.loads(path.read_text())


def test_metrics_match_a_worked_example():
    counts = metrics.count(GOLD, PROBABILITIES >= 0.9)
    assert (counts["precision"], counts["recall"]) == (1, 2 / 3)
    assert (counts["f1"], counts["accuracy"]) == (0.8, 0.8)
    assert metrics.auc(GOLD, PROBABILITIES) == 4.5 / 6
    gaps = 2 * 0.025 + 2 * 0.25 + 0.55
    assert metrics.calibration_error(GOLD, PROBABILITIES) == pytest.approx(gaps / 5)


def test_undefined_metrics_are_none():
    assert metrics.auc(GOLD[:3], PROBABILITIES[:3]) is None
    assert metrics.correlation(np.ones(5), PROBABILITIES) is None


def test_the_bootstrap_resamples_whole_documents():
    gold, found = np.ones(400, bool), np.arange(400) < 200
    assert metrics.f1_interval(gold, found, np.where(found, "right", "wrong")) == (0, 1)
    low, high = metrics.f1_interval(gold, found, np.arange(400).astype(str))
    assert 0.6 < low < 2 / 3 < high < 0.72


def test_density_counts_words_and_gives_bias_by_genre():
    examples = [
        Example(["Time", "flies", "!", "!"], [0, 1, 0, 0], "a", genre="news"),
        Example(["Birds", "fly", "far", "off"], [0, 0, 0, 0], "b", genre="fiction"),
    ]
    tokens = metrics.Tokens.of(examples, [Scores([0, 0.9, 0, 0])] * 2)
    genres = scorecard.density(tokens, 0.5)["genres"]
    assert genres["news"] == {"documents": 1, "gold": 0.5, "predicted": 0.5, "bias": 0}
    assert genres["fiction"]["bias"] == 0.25


def test_novelty_is_compared_with_word_frequency_on_the_same_tokens():
    example = Example(["a", "b", "c", "d"], [1, 1, 1, 1], novelties=[0.1, 0.45, 0.9, 0.8])
    tokens = metrics.Tokens.of([example], [Scores([1, 1, 0, 1], [0.2, 0.3, 0.4, np.nan])])
    found = scorecard.novelty(tokens, 0.5, {"a": 1, "b": 5, "c": 9})
    assert (found["rated"], found["scored"]) == (4, 3)
    assert (found["spearman"], found["word_frequency_spearman"]) == pytest.approx((1, -1))
    cases = scorecard.hard_cases(tokens, 0.5, {"a": True, "b": False, "d": False})
    assert cases["novelty"]["0.75 to 1"]["recall"] == 0.5
    assert cases["vocabulary"]["unseen"]["recall"] == 0


def test_kind_is_scored_among_gold_metaphors_where_the_model_has_it():
    example = Example(list("abcde"), [1, 1, 1, 1, 0], directs=[1, 1, 0, 1, None])
    probabilities = [1, 1, 1, 0, 1]
    tokens = metrics.Tokens.of([example], [Scores(probabilities, directs=[1, 0, 1, 1, 1])])
    rows = scorecard.kind(tokens, 0.5)["kind"]
    assert (rows["direct"]["f1"], rows["direct, if found"]["f1"]) == (2 / 3, 1 / 2)
    assert scorecard.kind(metrics.Tokens.of([example], [Scores(probabilities)]), 0.5) == {}


def test_two_heads_are_joined_by_how_much_each_knows():
    chance = np.random.default_rng(0)
    first, second = chance.normal(size=(2, 20_000))
    labels = chance.logistic(size=20_000) < 2 * first + 0.5 * second - 1
    assert fit_join([first, second], labels) == pytest.approx([2, 0.5, -1], abs=0.1)


def test_detokenised_text_reads_as_typed_and_spans_follow_respelling():
    tokens = ["‘", "I", "ca", "n't", "pay", "(", "Straße", ")", ",", "’", "he", "said", "."]
    assert detokenise(tokens)[0] == "‘I can't pay (Straße),’ he said."
    text, spans = detokenise(tokens, str.upper)
    assert [text[start:end] for start, end in spans] == [token.upper() for token in tokens]


def test_raw_text_scores_land_on_the_labelled_tokens(detector):
    tokens = ["He", "did", "n't", "absorb", "the", "costs", "."]
    (scores,) = score_as_text(detector.detect, [Example(tokens, [0] * 7)], "detokenised")
    (sentence,) = detector.detect(tokens=[tokens])["documents"][0]["sentences"]
    expected = [token["probability"] for token in sentence["tokens"]]
    assert scores.probabilities == pytest.approx(expected, abs=1e-3)


def test_the_command_reports_what_the_detector_finds(tiny_data, tmp_path, detector, capsys):
    report = evaluate(tiny_data, tmp_path, "--plot", str(tmp_path / "plot.png"))
    examples = read_set("vua-test", tiny_data)
    reply = detector.detect(tokens=[example.tokens for example in examples])
    found = [t["metaphor"] for s in reply["documents"][0]["sentences"] for t in s["tokens"]]
    gold = [label == 1 for example in examples for label in example.labels]
    expected = metrics.count(np.array(gold), np.array(found))
    test = report["sets"]["vua-test"]
    assert {key: test[key] for key in expected} == expected
    assert set(test["breakdowns"]["genre"]) == {"news", "academic", "fiction"}
    assert test["baselines"]["always metaphor"]["recall"] == 1
    assert test["novelty"]["rated"] == sum(gold)
    assert report["sets"]["gao-test"]["breakdowns"]["pos"]["four POS"]["tokens"] == 60
    assert report["model_version"] == reply["model_version"]
    assert "input: upper-cased" in capsys.readouterr().out
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_service_scores_as_this_process_does(tiny_data, tmp_path, monkeypatch, capsys):
    flags = ["--model", "bilstm-crf", "--set", "vua-test", "--set", "raw-text"]
    with Service("--api-key", "a-key-for-this-test") as service:
        assert main(["evaluate", "--data", str(tiny_data), "--url", service.url]) == 2
        assert "401" in capsys.readouterr().err
        monkeypatch.setenv("METAPHORIST_API_KEY", "a-key-for-this-test")
        remote = evaluate(tiny_data, tmp_path, *flags, "--url", service.url)
    local = evaluate(tiny_data, tmp_path, *flags)
    assert remote["sets"]["raw-text"] == local["sets"]["raw-text"]
    assert remote["sets"]["vua-test"]["f1"] == local["sets"]["vua-test"]["f1"]


def test_the_mrbert_protocol_scores_each_track_at_one_half(tiny_data, tmp_path):
    report = evaluate(tiny_data, tmp_path, "--protocol", "mrbert")
    assert report["threshold"] == 0.5
    assert [found["tokens"] for found in report["sets"].values()] == [150, 30, 30, 30]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--protocol", "viterbi"], "is for a BiLSTM-CRF"),
        (["--protocol", "mrbert", "--model", "bilstm-crf"], "is for a MrBERT"),
        (["--threshold", "40"], "threshold"),
        (["--url", "localhost"], "http://"),
        (["--json", "no/such/report.json"], "no folder"),
        (["--data", "no-such-data"], "metaphorist data"),
    ],
)
def test_a_wrong_argument_is_explained(tiny_data, capsys, flags, cause):
    assert main(["evaluate", "--data", str(tiny_data), *flags]) == 2
    assert cause in capsys.readouterr().err


def test_evaluation_loads_no_torch():
    code = "import sys, metaphorist_training.evaluation.command; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
