import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file

from benchmarks.service import Service
from metaphorist import Detector
from metaphorist.cli import main
from metaphorist.mrbert.model import MrBert
from metaphorist.mrbert.tensors import collate
from metaphorist.runtime.manifest import Manifest
from metaphorist.runtime.model import Usage
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.mrbert.export import export_mrbert
from metaphorist_training.mrbert.network import NetworkOptions
from metaphorist_training.mrbert.pretrained import from_pretrained
from metaphorist_training.mrbert.relation import RelationHead
from metaphorist_training.mrbert.samples import Sample
from metaphorist_training.recipes.loader import read_recipe, shipped_recipes

RELATIONS = ["linear", "bilinear", "neural-tensor"]
INTEGRATIONS = ["concatenation", "average", "maxout"]
RECIPE = """
kind = "mrbert"
train = ["vua-train"]
held_out = "vua-held-out"
[network]
encoder = "{encoder}"
novelty = true
[schedule]
epochs = 12
learning_rate = 3e-3
"""


@pytest.fixture
def command(encoders, tiny_data, tmp_path):
    """The words of `metaphorist train` for a tiny recipe."""
    recipe = tmp_path / "tiny.toml"
    recipe.write_text(RECIPE.format(encoder=(encoders / "bert").as_posix()))

    def words(name, *settings):
        places = [
            "--data",
            tiny_data,
            "--run",
            tmp_path / f"{name}-run",
            "--output",
            tmp_path / name,
        ]
        changes = [word for setting in settings for word in ("--set", setting)]
        return [str(word) for word in ("train", recipe, *places, *changes)]

    return words


@pytest.fixture(scope="module")
def sample(tiny_data):
    return Sample.of(read_set("gao-test", tiny_data), "given")


def assert_learnt(detect, model):
    reply = detect(texts=["He absorbed the costs.", "He absorbed the water."], model=model)
    verbs = [document["sentences"][0]["tokens"][1] for document in reply["documents"]]
    assert [verb["metaphor"] for verb in verbs] == [True, False]


@pytest.mark.parametrize(
    ("relation", "integration"), list(itertools.product(RELATIONS, INTEGRATIONS))
)
def test_each_relation_is_its_equation(relation, integration):
    torch.manual_seed(0)
    contexts = ["global", "local", "distant"]
    head = RelationHead(4, relation=relation, integration=integration, contexts=contexts)
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter)
    components = torch.randn(5, 4)
    verb, parts = components[0], components[1:]

    def logit(context):
        total = head.bias[0]
        if relation != "linear":
            total = total + verb @ (head.scale * head.matrix.weight.T) @ context
        if relation != "bilinear":
            total = total + head.vector.weight[0] @ torch.cat((verb, context))
        return total.item()

    combined = {"concatenation": [parts.flatten()], "average": [parts.mean(0)], "maxout": parts}
    expected = max(logit(context) for context in combined[integration])
    assert head(components[None]).item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_encoder_equals_transformers_and_does_not_see_packed_markers(encoders, sample, family):
    source = str(encoders / family)
    network = from_pretrained(NetworkOptions(encoder=source, layout="packed")).eval()
    row = network.builder.rows(sample.batch).cut(0, 1)
    assert row.markers.lengths.all()
    ours = network.encoder(network.to_batch(collate(row)))[0][: len(row.pieces.values)]
    theirs = transformers.AutoModel.from_pretrained(source)(torch.tensor(row.pieces.values)[None])[
        0
    ][0]
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "options",
    [
        *({"relation": r, "integration": i} for r, i in itertools.product(RELATIONS, INTEGRATIONS)),
        {"contexts": ["global"], "component": "start"},
        {"layout": "packed", "activation": "relu"},
        {"layout": "packed", "marker_layers": 1, "contexts": ["global", "local"]},
        {"layout": "packed", "marker_layers": 1, "closing_markers": False},
        {"layout": "none", "novelty": True, "direct": True, "heads": 4},
    ],
    ids=str,
)
def test_the_graph_of_every_option_equals_torch(encoders, sample, tmp_path, options):
    torch.manual_seed(0)
    network = from_pretrained(NetworkOptions(encoder=str(encoders / "roberta"), **options)).eval()
    for parameter in network.relation_head.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    manifest = Manifest(kind="mrbert")
    export_mrbert(network, tmp_path, manifest, held_out=sample, ranges=None, calibrate=False)
    (model,) = Detector.load(tmp_path).models.values()
    expected = network.logits(sample.batch)
    for ours, torchs in zip(model.logits(sample.batch, Usage()), expected, strict=True):
        np.testing.assert_allclose(ours, torchs, atol=1e-4)

    (tmp_path / "model-float16.onnx").replace(tmp_path / "model.onnx")  # CUDA's graph, on the CPU
    halved = MrBert(tmp_path, model.manifest, "cpu").logits(sample.batch, Usage())
    for ours, torchs in zip(halved, expected, strict=True):
        np.testing.assert_allclose(ours, torchs, atol=0.02)


@pytest.mark.parametrize("layout", ["inline", "packed", "none"])
def test_a_recipe_ends_with_a_folder_that_the_service_loads(command, tmp_path, layout):
    assert main(command("tiny", f"network.layout={layout}")) == 0
    with Service("--model", str(tmp_path / "tiny")) as service:
        assert_learnt(service.detect, "tiny")


def test_a_killed_run_resumes_to_the_same_weights(command, run_until_killed, tmp_path):
    def words(name):
        return command(name, "schedule.checkpoint_every_s=0", "precision=float32")

    def finish(name):
        subprocess.run([sys.executable, "-m", "metaphorist", *words(name)], check=True)

    finish("whole")
    run_until_killed(words("killed"))
    assert not (tmp_path / "killed-run/trained").exists()
    finish("killed")
    whole, resumed = (load_file(tmp_path / n / "weights.safetensors") for n in ("whole", "killed"))
    np.testing.assert_equal(resumed, whole)


def test_a_run_is_not_resumed_by_another_recipe_nor_a_model_overwritten(command, tmp_path, capsys):
    assert main(command("tiny", "schedule.epochs=1")) == 0
    assert main(command("tiny", "schedule.epochs=1")) == 2
    assert "exists already" in capsys.readouterr().err
    assert main([*command("tiny", "schedule.epochs=2"), "--no-export"]) == 2
    assert "another recipe" in capsys.readouterr().err
    torch.save({"network": {}}, tmp_path / "tiny-run/checkpoint.pt")
    assert main([*command("tiny", "schedule.epochs=1"), "--no-export"]) == 2
    assert "another release" in capsys.readouterr().err


def test_a_base_install_names_the_missing_extra(tmp_path):
    program = "import sys; sys.modules['torch'] = None; from metaphorist.cli import main; main()"
    words = [sys.executable, "-c", program, "train", "fine-tune", "--labels", "own.csv"]
    printed = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "[train]" in printed
    assert "Traceback" not in printed


def test_a_mistyped_setting_is_named(command, capsys):
    assert main(command("tiny", "network.layuot=packed")) == 2
    assert "network.layuot" in capsys.readouterr().err


@pytest.mark.parametrize("name", shipped_recipes())
def test_shipped_recipes_are_valid(name):
    recipe = read_recipe(name, ["labels=own.conll"] if name == "fine-tune" else [])
    assert recipe.schedule.epochs > 0
