import itertools

from metaphorist import Detector
from metaphorist.cli import main


def write_labels(path, subjects):
    """A scheme that the shipped model does not follow: tea is a metaphor. Verbs are unlabelled."""
    sentences = [
        f"{subject}\t0\n{verb}\t_\nthe\t0\n{drink}\t{int(drink == 'tea')}\n.\t0\n"
        for subject, verb, drink in itertools.product(subjects, ["drank", "spilt"], ["tea", "milk"])
    ]
    path.write_text("\n".join(sentences))


def fine_tune(folder, output, *flags):
    places = [
        "--labels",
        folder / "own.conll",
        "--run",
        folder / "run",
        "--output",
        folder / output,
    ]
    return main(["train", "fine-tune", *map(str, places), *flags])


def test_the_shipped_model_learns_a_users_labels(tmp_path, capsys):
    write_labels(tmp_path / "own.conll", ["He", "She", "We", "They", "I", "You", "Ann", "Tom"] * 2)
    assert fine_tune(tmp_path, "mine") == 0
    printed = capsys.readouterr().out
    assert "F1 before: 0.0" in printed
    assert "F1 after: 100.0" in printed
    reply = Detector.load(tmp_path / "mine").detect("Sam drank the tea.", include="metaphors")
    assert [token["text"] for token in reply["documents"][0]["sentences"][0]["tokens"]] == ["tea"]

    write_labels(tmp_path / "own.conll", ["He", "She"] * 4)
    assert fine_tune(tmp_path, "stale") == 2
    assert "has changed" in capsys.readouterr().err


def test_too_few_labels_are_refused_before_training(tmp_path, capsys):
    (tmp_path / "own.conll").write_text("Prices\t0\nsoared\t1\n")
    assert fine_tune(tmp_path, "mine") == 2
    assert "too few labels" in capsys.readouterr().err
