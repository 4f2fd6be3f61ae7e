import json
import shutil
from itertools import pairwise, product

import httpx
import numpy as np
import pytest
import torch

from benchmarks.service import Service
from metaphorist import Detector
from metaphorist.cli import main
from metaphorist.runtime.manifest import Manifest
from metaphorist_training.bilstm_crf.network import Architecture, BiLstmCrfNetwork
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import Shard

TINY = {
    "word2vec.dimensions": 16,
    "word2vec.tag_dimensions": 4,
    "network.hidden": 16,
    "network.dropout": 0.1,
    "network.tunes_vectors": True,
    "batch_tokens": 100,
    "schedule.epochs": 12,
    "schedule.learning_rate": 0.02,
}


def command(data, folder, **changes):
    pytest.importorskip("gensim", reason="needs gensim, which needs Python 3.13 or older")
    settings = [f"--set={key}={json.dumps(value)}" for key, value in (TINY | changes).items()]
    places = [f"--data={data}", f"--run={folder / 'run'}", f"--output={folder / 'tiny'}"]
    return ["train", "bilstm-crf-paper", *places, *settings]


def train(data, folder, **changes):
    assert main(command(data, folder, **changes)) == 0
    return folder / "tiny"


def metaphors(reply):
    sentences = reply["documents"][0]["sentences"]
    return [[t["text"] for t in sentence["tokens"] if t["metaphor"]] for sentence in sentences]


@pytest.fixture(scope="module")
def model(tiny_data, tmp_path_factory):
    return train(tiny_data, tmp_path_factory.mktemp("bilstm-crf"))


def test_the_loss_is_the_expected_negative_log_likelihood_over_all_paths():
    torch.manual_seed(0)
    network = BiLstmCrfNetwork(Architecture(hidden=2), torch.zeros(3, 2), torch.zeros(17, 2))
    torch.nn.init.normal_(network.transitions)
    emissions, labels, lengths = torch.randn(4, 3), torch.rand(4, 3), torch.tensor([4, 1, 3])
    labels[:, 0] = labels[:, 0].round()
    expected = 0
    for row, length in enumerate(lengths.tolist()):
        paths = torch.tensor(list(product([0, 1], repeat=length)))
        steps = [sum(network.transitions[p] for p in pairwise([2, *path, 2])) for path in paths]
        scores = paths.float() @ emissions[:length, row] + torch.stack(steps)
        shares = torch.where(paths == 1, labels[:length, row], 1 - labels[:length, row]).prod(1)
        expected -= (shares * scores.log_softmax(0)).sum().item()
    assert network.loss(emissions, labels, lengths).item() == pytest.approx(expected, abs=1e-4)


def test_a_trained_folder_is_served_and_has_learnt_from_context(model):
    request = {"text": "She absorbed the costs. She absorbed the water.", "model": "tiny"}
    with Service("--model", str(model)) as service:
        reply = httpx.post(f"{service.url}/detect", json=request, trust_env=False).json()
    assert metaphors(reply) == [["absorbed"], []]


def test_viterbi_scores_the_shared_task(model, tiny_data, tmp_path):
    flags = [f"--model={model}", f"--data={tiny_data}", f"--json={tmp_path / 'report.json'}"]
    assert main(["evaluate", "--protocol", "viterbi", *flags]) == 0
    sets = json.loads((tmp_path / "report.json").read_text())["sets"]
    assert sets["vua-content-words"]["f1"] == sets["vua-shared-verbs"]["f1"] == 1


def test_a_killed_run_resumes_to_the_same_weights(
    model, run_until_killed, tiny_data, tmp_path, capsys
):
    run_until_killed(command(tiny_data, tmp_path, **{"schedule.checkpoint_every_s": 0}))
    assert main(["export", str(tmp_path / "run"), f"--output={tmp_path / 'early'}"]) == 2
    assert "no finished run" in capsys.readouterr().err
    assert Manifest.read(train(tiny_data, tmp_path)).version == Manifest.read(model).version


def test_teacher_labels_teach_a_verb_and_a_kind_that_the_gold_labels_lack(tiny_data, tmp_path):
    data = shutil.copytree(tiny_data, tmp_path / "data")
    sentences = [["We", "drowned", "the", noun, "."] for noun in ("argument", "box")] * 60
    (data / "unlabelled/more.txt").write_text("\n".join(map(" ".join, sentences)))
    assert not any("drowned" in example.tokens for example in read_set("vua-train", data))
    logits = np.full((len(sentences), 5, 3), -6, np.float32)
    logits[1::2, 1] = 6  # with "box", the opposite of what the gold labels suggest
    (tmp_path / "labels").mkdir()
    Shard.pack(sentences, logits.reshape(-1, 3)).save(tmp_path / "labels/0.npz")
    changes = {"network.features": ["tokens"], "network.reads_punctuation": True}
    changes |= {"network.direct": True, "teacher_labels": str(tmp_path / "labels")}
    folder = train(data, tmp_path, training_set="vua-train", **changes)
    reply = Detector.load(folder).detect(
        tokens=[*sentences[:2], ["We", "absorbed", "the", "costs", "."]]
    )
    assert metaphors(reply) == [[], ["drowned"], ["absorbed"]]
    kinds = [sentence["tokens"][1]["kind"] for sentence in reply["documents"][0]["sentences"]]
    assert kinds == [None, "direct", "indirect"]
