import itertools
from pathlib import Path

import numpy as np
import pytest

from metaphorist import Detector
from metaphorist.cli import main
from metaphorist_training.datasets.anchors import anchor_sentences, gauge_sentences


def write_labels(path, subjects):
    """A scheme that the shipped model does not follow: tea is a metaphor. Verbs are unlabelled."""
    sentences = [
        f"{subject}\t0\n{verb}\t_\nthe\t0\n{drink}\t{int(drink == 'tea')}\n.\t0\n"
        for subject, verb, drink in itertools.product(subjects, ["drank", "spilt"], ["tea", "milk"])
    ]
    path.write_text("\n".join(sentences))


@pytest.fixture
def fine_tune(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda output, *flags: main(
        ["train", "fine-tune", "--labels=own.conll", f"--output={output}", *flags]
    )


def test_the_shipped_model_learns_a_users_labels_and_keeps_its_other_answers(fine_tune, capsys):
    write_labels(Path("own.conll"), ["He", "She", "We", "They", "I", "You", "Ann", "Tom"] * 2)
    assert fine_tune("mine") == 0
    assert not Path("runs").exists()
    printed = capsys.readouterr().out
    assert "F1 before: 0.0" in printed
    assert "F1 after: 100.0, with precision 100.0 and recall 100.0" in printed
    detector = Detector.load("mrbert", "mine")
    reply = detector.detect("Sam drank the tea.", include="metaphors", model="mine")
    assert [token["text"] for token in reply["documents"][0]["sentences"][0]["tokens"]] == ["tea"]
    assert reply["threshold"] == detector.detect("")["threshold"]

    before, after = (detector.table(tokens=gauge_sentences(), model=m) for m in detector.models)
    words = detector.detect(tokens=gauge_sentences())["documents"][0]["n_words"]
    shift = 100 * (sum(after["metaphor"]) - sum(before["metaphor"])) / words
    assert abs(shift) < 2
    assert f"a shift of {shift:+.1f} points" in printed
    novelties = np.array([before["novelty"], after["novelty"]], float)
    assert np.nanmean(abs(novelties[0] - novelties[1])) < 0.03
    kinds = [a == b for a, b in zip(before["kind"], after["kind"], strict=True) if a and b]
    assert kinds.count(False) <= 1


def test_the_text_that_shows_the_shift_is_not_trained_on():
    anchors = anchor_sentences(10_000, seed=1)
    assert not [sentence for sentence in gauge_sentences() if sentence in anchors]


def test_a_run_that_is_named_stays_and_refuses_other_labels(fine_tune, capsys):
    tiny = Path(__file__).with_name("format-1")
    flags = "--run=run", f"--set=start_from={tiny}", "--set=schedule.epochs=1"
    write_labels(Path("own.conll"), ["He", "She", "We"])
    assert fine_tune("mine", *flags) == main(["export", "run", "--output=again"]) == 0
    write_labels(Path("own.conll"), ["He", "She"] * 4)
    assert fine_tune("stale", *flags) == 2
    assert "has changed" in capsys.readouterr().err


def test_too_few_labels_are_refused_before_training(fine_tune, capsys):
    Path("own.conll").write_text("Prices\t0\nsoared\t1\n")
    assert fine_tune("mine") == 2
    assert "too few labels" in capsys.readouterr().err
    assert fine_tune("runs/mine") == 2
    assert "for itself" in capsys.readouterr().err
    assert not Path("runs").exists()
