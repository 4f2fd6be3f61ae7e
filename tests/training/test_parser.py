import json
import shutil
import tomllib
from importlib import resources
from pathlib import Path

import pytest
import torch

from metaphorist.errors import InputError, ModelError
from metaphorist.parsing.features import FeatureExtractor
from metaphorist.parsing.loader import load_parser
from metaphorist.runtime.manifest import Manifest, shipped_folder
from metaphorist.tokens import Parse
from metaphorist_training.datasets.treebank import (
    FILES,
    gold_parse,
    join_hyphens,
    read_conllu,
    read_treebank,
)
from metaphorist_training.parser.evaluation import evaluate_parser, score_parses
from metaphorist_training.parser.export import check_graph, export_graph
from metaphorist_training.parser.labels import Batcher
from metaphorist_training.parser.network import OFFSETS, VERB, ParserNetwork, Shape
from metaphorist_training.parser.recipe import Recipe, Teacher, export, train

TREEBANK = Path(__file__).parents[1] / "parsing" / "tiny.conllu"
SHAPE = Shape(trait_width=8, width=32, dilations=(1, 2), arc_width=8)
STAGE = {
    "batch_tokens": 40,
    "network": SHAPE,
    "schedule": {"epochs": 25, "learning_rate": 0.02, "keep_best": False, "mixed_precision": False},
}
RECIPE = Recipe(kind="parser", unlabelled="text", vector_width=8, **STAGE)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    *sentences, held_out = TREEBANK.read_text().strip().split("\n\n")
    unseen = held_out.replace("cat", "yak")
    parts = {"train": [*sentences * 4, unseen], "dev": [held_out], "test": [unseen]}
    for split, name in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n\n".join(parts.get(split, [held_out])))
    (folder / "text").mkdir()
    (folder / "text/notes.txt").write_text("Otters chased fish.\nA dog watched the yak!\n")
    return folder


def build(data, folder, recipe=RECIPE):
    (folder / "parser").mkdir()
    train(recipe, data=data, run=folder / "run")
    export(recipe, data=data, run=folder / "run", output=folder / "parser")
    return folder / "parser"


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    return build(data, tmp_path_factory.mktemp("trained"))


def test_a_trained_parser_loads_and_parses_a_new_sentence(trained, data):
    report = evaluate_parser(load_parser(trained), data)
    assert set(report["EWT dev"].values()) == {100}
    assert "CC BY-SA 4.0" in (trained / "README.md").read_text()
    assert Manifest.read(trained).data == [FILES["train"], "text/notes.txt"]


def test_training_is_repeatable(trained, data, tmp_path):
    assert load_parser(build(data, tmp_path)).version == load_parser(trained).version


def test_no_test_sentence_is_trained_on(trained):
    words = json.loads((trained / "vocabulary.json").read_text())["words"]
    assert "otters" in words
    assert "yak" not in words


def test_a_damaged_test_set_stops_training_as_its_sentences_cannot_be_left_out(data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    (data / "reddit").mkdir()
    (data / "reddit/train_dmip.tsv").write_text("index\tlabel\n")
    with pytest.raises(InputError, match=r"train_dmip\.tsv is damaged"):
        train(RECIPE, data=data, run=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_parser_learns_from_its_teachers_labels_alone(data, encoders, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    sentences = [" ".join(node.form for node in tree) for tree in read_treebank(data, "train")]
    (data / "text/notes.txt").write_text("\n".join(sentences))
    teacher = Teacher(encoder=str(encoders / "bert"), gold_repeats=0, **STAGE)
    folder = build(data, tmp_path, RECIPE.model_copy(update={"teacher": teacher}))
    [parse] = load_parser(folder).parse([["Dogs", "chased", "cats", "."]]).parses()
    assert parse == gold_parse(read_conllu(TREEBANK)[0])
    assert "model-labelled by a teacher" in (folder / "README.md").read_text()


def test_export_notices_a_graph_that_differs_from_torch(tmp_path):
    torch.manual_seed(0)
    network = ParserNetwork(SHAPE, torch.randn(2, 8), traits=1).eval()
    network.tags.bias.data[VERB] = 9
    network.arcs.distances.data[OFFSETS == -2] = 3
    batcher = Batcher(FeatureExtractor(["a"], ["wb"]), torch.device("cpu"))
    batch = batcher.batch([["a", "b", "."], ["b", "a", "c"] * 20])
    network.arcs.distances.data[1] = -9
    export_graph(network, batch, tmp_path)
    check_graph(network, batch, tmp_path)
    network.arcs.distances.data[OFFSETS == 1] = 6
    with pytest.raises(ModelError, match="differs from torch"):
        check_graph(network, batch, tmp_path)


def test_the_shipped_parser_came_from_the_shipped_recipe():
    text = (resources.files("metaphorist_training.recipes") / "parser.toml").read_text()
    assert Recipe(**Manifest.read(shipped_folder("parser")).recipe) == Recipe(**tomllib.loads(text))


def test_an_argument_needs_its_verb_role_and_word_to_count():
    trees = read_conllu(TREEBANK)[:1]  # Dogs chased cats .
    tags, lemmas = ["NOUN", "VERB", "VERB", "PUNCT"], ["dog", "chase", "cats", "."]
    parse = Parse(tags, lemmas, [None, 0, None, None], [None, None, 0, None])
    scores = score_parses([parse], trees)
    assert scores["upos_accuracy"] == scores["lemma_accuracy"] == 75
    assert scores["verb_f1"] == pytest.approx(200 / 3)
    assert (scores["noun_subject_f1"], scores["noun_object_f1"]) == (100, 0)


def test_hyphenated_words_are_joined_and_heads_follow():
    tree = join_hyphens(read_conllu(TREEBANK)[4])
    assert [node.form for node in tree] == ["She", "painted", "a", "well-worn", "door", "."]
    assert (tree[3].pos, tree[3].head) == ("ADJ", 4)
    assert gold_parse(tree).objects[1] == 4


def test_comments_ranges_and_windows_line_ends_change_nothing(tmp_path):
    extra = "# text = Dogs\n1-2\tx" + "\t_" * 8 + "\n0.1\tx" + "\t_" * 8 + "\n"
    path = tmp_path / "saved.conllu"
    path.write_text(extra + TREEBANK.read_text() + "\n\n", "utf-8-sig", newline="\r\n")
    assert read_conllu(path) == read_conllu(TREEBANK)


@pytest.mark.parametrize(
    ("old", "new"), [("\t0\troot", "\t9\troot"), ("\t0\troot", "\t_\troot"), ("\tchase\t", " ")]
)
def test_a_damaged_line_is_named(tmp_path, old, new):
    path = tmp_path / "damaged.conllu"
    path.write_text(TREEBANK.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=r"damaged\.conllu: .*ine [12] "):
        read_conllu(path)


def test_a_missing_treebank_names_the_command_that_gets_it(tmp_path):
    with pytest.raises(InputError, match=r"en_ewt-ud-train\.conllu.*metaphorist data"):
        read_treebank(tmp_path, "train")
