import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaphorist import Detector, InputError, ModelError, SetupError
from metaphorist.runtime.host import memory_limit_bytes, usable_cores
from metaphorist.runtime.manifest import Manifest, shipped_folder

MODELS = ["mrbert", "bilstm-crf"]
PROSE = (
    "The minister attacked the plan. Costs, which had been climbing for years, went through "
    "the roof, and the committee that had shaped the policy quietly buried its own report. We ate."
)


def tokens_of(reply, document=0):
    return [t for sentence in reply["documents"][document]["sentences"] for t in sentence["tokens"]]


def test_tells_a_metaphor_from_the_literal_use_of_the_same_verb(detector):
    texts = ["He absorbed the costs for the accident", "The sponge absorbed the water"]
    reply = detector.detect(texts=texts)
    figurative, literal = tokens_of(reply, 0)[1], tokens_of(reply, 1)[2]
    assert (figurative["lemma"], figurative["subject"], figurative["object"]) == ("absorb", 0, 3)
    assert figurative["metaphor"]
    assert 0 <= figurative["novelty"] <= 1
    assert (literal["text"], literal["metaphor"], literal["novelty"]) == ("absorbed", False, None)


def test_a_striking_metaphor_is_more_novel_than_a_conventional_one(detector):
    reply = detector.detect("I see your point. Rumours metastasized through the party.")
    novelty = {token["text"]: token["novelty"] for token in tokens_of(reply)}
    assert novelty["metastasized"] > novelty["see"]


@pytest.mark.parametrize("model", MODELS)
def test_a_long_document_scores_like_its_sentences_alone(detector, model):
    alone = [token["probability"] for token in tokens_of(detector.detect(PROSE, model=model))]
    repeated = tokens_of(detector.detect(f"{PROSE} " * 60, model=model))
    assert [token["probability"] for token in repeated] == pytest.approx(alone * 60, abs=1e-3)


@pytest.mark.parametrize("model", MODELS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(texts=st.lists(st.text(), min_size=1, max_size=4))
def test_any_text_gets_probabilities_that_its_neighbours_do_not_change(detector, model, texts):
    together = tokens_of(detector.detect(texts=[*texts, PROSE], model=model))
    alone = [token["probability"] for token in tokens_of(detector.detect(texts[0], model=model))]
    assert all(0 <= probability <= 1 for probability in alone)
    assert [token["probability"] for token in together] == pytest.approx(alone, abs=1e-3)


def test_every_verb_of_a_sentence_of_verbs_is_scored(detector):
    found = tokens_of(detector.detect(tokens=[["we", "grasp", "ideas", "and"] * 300]))
    assert [token["index"] for token in found] == list(range(1200))
    assert all(token["metaphor"] for token in found[1::4])
    assert not any(token["metaphor"] for token in found[3::4])


def test_bad_arguments_name_their_field(detector):
    with pytest.raises(InputError) as raised:
        detector.detect("Time flies.", threshold=2)
    assert raised.value.field == "threshold"


def test_the_version_follows_the_weights_and_not_the_folder_name(detector, tmp_path):
    copy = shutil.copytree(shipped_folder("mrbert"), tmp_path / "copy")
    assert Detector.load(copy).versions == {"copy": detector.versions["mrbert"]}
    assert detector.versions["mrbert"] != detector.versions["bilstm-crf"]


def test_a_damaged_or_newer_folder_is_refused_with_its_cause(tmp_path):
    copy = shutil.copytree(shipped_folder("mrbert"), tmp_path / "copy")
    (copy / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(ModelError, match=r"model\.onnx is damaged"):
        Detector.load(copy)
    (copy / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="format version 99"):
        Detector.load(copy)


def test_asking_for_cuda_without_it_is_an_error(detector):
    if detector.models["mrbert"].device == "cuda":
        pytest.skip("CUDA is active here")
    with pytest.raises(SetupError, match="CUDA"):
        Detector.load(device="cuda")


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000\n"},
        {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"},
    ],
)
def test_threads_follow_a_containers_quota(tmp_path, files):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == 1


def test_detecting_loads_no_torch_and_leaves_no_telemetry(tmp_path):
    program = (
        "import sys; from metaphorist import Detector; Detector.load().detect('Time flies.');"
        "assert 'torch' not in sys.modules"
    )
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", program], env=kept | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("model", MODELS)
def test_only_words_are_metaphors_or_counted_at_any_threshold(detector, model):
    reply = detector.detect("Prices soared 🚀🚀, & fell!", threshold=0, model=model)
    [document] = reply["documents"]
    marked = [token["text"] for token in tokens_of(reply) if token["metaphor"]]
    assert marked == ["Prices", "soared", "fell"]
    assert (document["n_words"], document["n_metaphors"], document["density"]) == (3, 3, 1)
    listed = detector.detect("Prices soared 🚀🚀, & fell!", threshold=0, include="metaphors")
    assert [token["text"] for token in tokens_of(listed)] == marked


def test_a_sentence_in_fragments_is_one_sentence_with_its_own_arguments(detector):
    words = ["and", "we", "attacked", "ideas"] * 130
    [sentence] = detector.detect(" ".join(words))["documents"][0]["sentences"]
    assert [(t["index"], t["text"]) for t in sentence["tokens"]] == list(enumerate(words))
    verbs = sentence["tokens"][2::4]
    assert {t["index"] - t["subject"] for t in verbs} == {1}
    assert detector.detect(tokens=[words])["documents"][0]["sentences"] == [sentence]


def test_a_metaphorical_content_word_has_its_source_domain(detector):
    found = tokens_of(detector.detect("Critics attacked the plan. Wolves ate the deer."))
    assert {t["text"]: t["domain"] for t in found if t["domain"]} == {"attacked": "war"}


@pytest.mark.parametrize("lost", ["model.onnx", "tokenizer.json", "weights.safetensors"])
def test_a_folder_without_a_file_is_refused_with_its_name(tmp_path, lost):
    copy = shutil.copytree(shipped_folder("mrbert"), tmp_path / "copy")
    manifest = Manifest.read(copy)
    (copy / lost).unlink()
    manifest.write(copy)
    with pytest.raises(ModelError, match="copy"):
        Detector.load(copy)


def test_a_containers_memory_limit_is_read(tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    assert memory_limit_bytes(tmp_path) is None
    (tmp_path / "memory.max").write_text("1073741824\n")
    assert memory_limit_bytes(tmp_path) == 2**30
