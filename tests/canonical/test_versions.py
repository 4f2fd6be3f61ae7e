import pytest

from metaphorist import Detector
from tests.canonical import outputs

ADVICE = "Run: python -m tests.canonical.refresh"


@pytest.mark.parametrize("model", ["mrbert", "bilstm-crf"])
def test_results_and_version_change_together(model):
    stored, computed = (
        outputs.read(model),
        outputs.compute(Detector.load(model, device="cpu"), model),
    )
    assert stored["version"] == computed["version"], f"The version has changed. {ADVICE}"
    assert outputs.agree(stored, computed), f"Results changed under the same version. {ADVICE}"


def test_a_users_domains_change_the_version_but_call_for_no_scoring(detector, tmp_path):
    (tmp_path / "own.csv").write_text("lemma,domain\nattack,quarrel\n")
    own = Detector.load("bilstm-crf", domains=tmp_path / "own.csv")
    assert own.versions["bilstm-crf"] != detector.versions["bilstm-crf"]
    assert own.scoring_versions["bilstm-crf"] == detector.scoring_versions["bilstm-crf"]
