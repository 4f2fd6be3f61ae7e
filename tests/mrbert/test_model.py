import shutil

import numpy as np
import pytest

from metaphorist import Detector
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.runtime.model import Sharing, Usage
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation.calibration import f1_at

TEXT = (
    "Inflation ate their savings, and the bank poured cold water on any hope of a rescue. "
    "The children ate lunch and poured water on the sand. Her argument rests on shaky ground. "
    "After a long battle the union dropped its demands, but the wounds have not healed."
)


def probabilities(reply):
    sentences = reply["documents"][0]["sentences"]
    return np.array([token["probability"] for s in sentences for token in s["tokens"]])


def test_the_gpus_float16_graph_agrees_with_int8(detector, tmp_path):
    folder = shutil.copytree(shipped_folder("mrbert"), tmp_path / "float16")
    manifest = Manifest.read(folder)
    shutil.copy(folder / "model-float16.onnx", folder / "model.onnx")
    manifest.write(folder)
    ours, theirs = (probabilities(d.detect(TEXT)) for d in (detector, Detector.load(folder)))
    assert np.abs(ours - theirs).max() < 0.08
    assert np.abs(ours - theirs).mean() < 0.005


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Juliet is the sun.", {"sun": "direct"}),
        ("Juliet is the sun", {"sun": "direct"}),
        ("My job is a jail.", {"jail": "direct"}),
        ("Prices soared.", {"soared": "indirect"}),
        ("The sun is a star.", {}),
        ("The sun is a star", {}),
    ],
)
def test_the_shipped_model_tells_direct_from_indirect_and_literal(detector, text, kinds):
    (sentence,) = detector.detect(text)["documents"][0]["sentences"]
    assert {t["text"]: t["kind"] for t in sentence["tokens"] if t["metaphor"]} == kinds


@pytest.mark.parametrize(
    ("name", "least_f1"), [("gao-test", 80.9), ("gao-test-verbs", 78.7), ("moh-x", 85)]
)
def test_the_shipped_model_keeps_its_accuracy(detector, shared, name, least_f1):
    examples = read_set(name, shared / "data")
    reply = detector.detect(tokens=[example.tokens for example in examples])
    labels = np.array([label for example in examples for label in example.labels], float)
    known = ~np.isnan(labels)
    f1 = f1_at(probabilities(reply)[known], labels[known], reply["threshold"])
    assert 100 * f1 > least_f1 - 0.2  # processors round differently


def test_a_spare_core_changes_no_score(detector):
    sentences = ["The scandal buried her career .", "Rain fell , and the river rose " * 12]
    batch = detector.parser.parse([sentence.split() for sentence in sentences])
    one, two = (
        detector.models["mrbert"].score(batch, Usage(), sharing=Sharing(has_spare_core))
        for has_spare_core in (False, True)
    )
    for name, scores in one.items():
        np.testing.assert_allclose(two[name], scores, atol=1e-5)
