"""`format-1/` is a tiny int8 MrBERT as release 0.1.0 wrote it, trained on made-up sentences."""

from pathlib import Path

import pytest

from metaphorist import Detector
from metaphorist.cli import main

FOLDER = Path(__file__).with_name("format-1")


def verbs(folder, *texts):
    reply = Detector.load(folder).detect(texts=list(texts))
    return [document["sentences"][0]["tokens"][1] for document in reply["documents"]]


def test_it_gives_the_scores_that_its_release_gave():
    absorbed, built = verbs(FOLDER, "He absorbed the costs.", "We built the house.")
    found = absorbed["probability"], absorbed["novelty"], built["probability"]
    assert found == pytest.approx((0.8157, 0.2759, 0.2156), abs=0.01)
    assert absorbed["kind"] is None


def test_it_fine_tunes(tmp_path):
    sentences = [
        f"{subject}\t0\nabsorbed\t{int(noun == 'water')}\nthe\t0\n{noun}\t0\n.\t0\n"
        for subject in ["He", "She", "We", "They"] * 8
        for noun in ("water", "costs")
    ]
    (tmp_path / "own.conll").write_text("\n".join(sentences))
    places = [f"--labels={tmp_path}/own.conll", f"--run={tmp_path}/run", f"--output={tmp_path}/new"]
    settings = [f"start_from={FOLDER}", "schedule.learning_rate=0.01", "schedule.epochs=15"]
    assert main(["train", "fine-tune", *places, *(f"--set={s}" for s in settings)]) == 0
    water, costs = verbs(tmp_path / "new", "He absorbed the water.", "He absorbed the costs.")
    assert (water["metaphor"], costs["metaphor"]) == (True, False)
