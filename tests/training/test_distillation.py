"""Every stage that makes the default model, through the shipped recipes, on tiny encoders."""

import json

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from metaphorist import Detector
from metaphorist.cli import main
from metaphorist.mrbert.tensors import collate
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.shards import Shard, read_shards
from metaphorist_training.loop import Schedule
from metaphorist_training.mrbert.lessons import LessonOptions, Lessons, Source
from metaphorist_training.mrbert.samples import unparsed
from metaphorist_training.mrbert.teacher import Teacher
from metaphorist_training.mrbert.weights import load_network

MARKED = "We {mended!} the friendship.\nWe <mended> the fence.\n" * 12
QUICK = {"lessons.batch_tokens": 100, "schedule.learning_rate": 4e-3, "schedule.epochs": 14}


def train(recipe, data, run, changes, *flags):
    settings = [f"--set={key}={json.dumps(value)}" for key, value in (QUICK | changes).items()]
    assert main(["train", recipe, f"--data={data}", f"--run={run}", *settings, *flags]) == 0


def label(data, output, *words):
    assert main(["label", *map(str, words), f"--data={data}", f"--output={output}"]) == 0
    return list(read_shards(output))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    path = tmp_path_factory.mktemp("marked") / "marked.txt"
    path.write_text(MARKED)
    return str(path)


@pytest.fixture(scope="module")
def teachers(encoders, tiny_data, marked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teachers")
    for name in ("roberta", "modernbert"):
        changes = {"encoder": str(encoders / name), "marked.shares": {marked: 1}}
        changes["adversarial_norm"] = 0.1
        train("teacher", tiny_data, folder / f"{name}-run", changes, f"--output={folder / name}")
    return folder / "roberta", folder / "modernbert"


@pytest.fixture(scope="module")
def labels(teachers, tiny_data, marked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    text = ["--text", tiny_data / "unlabelled", "--sets", marked, "--leave-out"]
    label(tiny_data, folder, *teachers, "--weights", 0.65, 0.35, "--states", 4, *text)
    return folder


@pytest.fixture(scope="module")
def student(encoders, tiny_data, labels, marked, tmp_path_factory):
    run = tmp_path_factory.mktemp("student")
    changes = {"network.encoder": str(encoders / "bert"), "network.layers": 2, "network.heads": 4}
    changes |= {"teacher_labels": str(labels), "marked.shares": {marked: 1}}
    changes |= {"lessons.gold_repeats": 0, "schedule.epochs": 120}
    train("student", tiny_data, run, changes, "--no-export")
    return run


@pytest.mark.parametrize("number", [0, 1], ids=["roberta", "modernbert"])
def test_a_teacher_learns_from_gold_and_marked_sentences_whatever_its_batch(teachers, number):
    teacher = Teacher.load(teachers[number])
    texts = ["We mended the friendship .", "We mended the fence .", "He absorbed the costs ."]
    sentences = [text.split() for text in texts]
    alone = teacher.logits(unparsed(sentences)).columns
    assert (alone[1::5, 0] > 0).tolist() == [True, False, True]
    assert (alone[[1, 11], 2] > 0).tolist() == [True, False]  # direct
    padded = teacher.logits(unparsed([*sentences, ["the"] * 30])).columns
    np.testing.assert_allclose(padded[:15], alone, atol=1e-3)


def test_labels_are_the_families_weighted_mean_with_standardised_states(teachers, labels):
    (shard,) = read_shards(labels)
    first, second = (Teacher.load(t).logits(unparsed(shard.sentences())).token for t in teachers)
    np.testing.assert_allclose(shard.logits[0] / 8, 0.65 * first + 0.35 * second, atol=0.3)
    assert shard.states.shape == (len(first), 4)
    np.testing.assert_allclose(shard.states.std(0) / 24, 1, atol=0.3)


def test_a_familys_teachers_take_turns_on_reworded_copies(teachers, encoders, tiny_data, tmp_path):
    family = ",".join(map(str, teachers))
    rewording = ["--rewrite", encoders / "roberta", "--copies", 2, "--leave-out"]
    shards = label(tiny_data, tmp_path, family, "--sets", "vua-train", *rewording)
    originals = [example.tokens for example in read_set("vua-train", tiny_data)]
    assert shards[0].sentences() != shards[1].sentences()
    for shard, teacher in zip(shards, teachers, strict=True):
        assert any(forms not in originals for forms in shard.sentences())
        expected = Teacher.load(teacher).logits(unparsed(shard.sentences())).token
        assert np.abs(shard.logits[0] / 8 - expected).mean() < 0.1


def test_no_sentence_that_is_scored_is_labelled(teachers, tiny_data, tmp_path):
    tested = " ".join(read_set("vua-test", tiny_data)[0].tokens)
    (tmp_path / "text.txt").write_text(f"{tested.upper()}\nWe mended the fence.\n")
    (shard,) = label(tiny_data, tmp_path / "labels", teachers[0], "--text", tmp_path)
    assert shard.sentences() == [["We", "mended", "the", "fence", "."]]


def test_the_students_states_come_to_predict_the_teachers(student, labels):
    (shard,) = read_shards(labels)
    saved = torch.load(student / "checkpoint.pt")["network"]
    probe = torch.nn.Linear(32, 4)
    probe.load_state_dict({part: saved[f"probe.{part}"] for part in ("weight", "bias")})
    network = load_network(student / "trained")
    found = network.logits(unparsed(shard.sentences()), read_states=probe).columns[:, 3:]
    assert np.mean((found - shard.states / 24) ** 2) < 0.2


def test_markers_join_a_frozen_student_and_the_export_has_the_teachers_answers(
    student, labels, tiny_data, tmp_path
):
    changes = {"network.encoder": str(student / "trained"), "teacher_labels": str(labels)}
    changes |= {"schedule.epochs": 2}
    train("mrbert", tiny_data, tmp_path / "run", changes, f"--output={tmp_path / 'model'}")
    before, after = (
        load_file(run / "trained/weights.safetensors") for run in (student, tmp_path / "run")
    )
    tagger = [name for name in before if "relation" not in name and "markers" not in name]
    assert all((before[name] == after[name]).all() for name in tagger)
    assert after["encoder.markers.weight"].any()
    assert after["relation_head.matrix.weight"].any()

    texts = ["We mended the friendship.", "We mended the fence.", "He absorbed the costs."]
    reply = Detector.load(tmp_path / "model").detect(texts=texts)
    kinds = [document["sentences"][0]["tokens"][1]["kind"] for document in reply["documents"]]
    assert kinds == ["direct", None, "indirect"]


def test_an_epoch_has_whole_passes_and_a_fresh_share(student):
    def source(first, passes):
        numbers = np.arange(first, first + 400, dtype=np.float32)
        return Source(unparsed([["the"]] * 400), np.tile(numbers[:, None], 3), passes)

    builder = load_network(student / "trained").builder
    sources, schedule = [source(0, 2), source(400, 0.25)], Schedule(epochs=2, learning_rate=1)
    lessons = Lessons(builder, sources, LessonOptions(batch_tokens=50), schedule)
    first, second = (
        np.bincount(
            [int(n) for lesson in lessons.epoch(e) for n in lesson.targets[:, 0]], None, 800
        )
        for e in range(2)
    )
    assert (first[:400] == 2).all()
    assert first[400:].max() == 1
    assert 70 < first[400:].sum() < 130
    assert (first != second).any()


def test_a_teacher_reads_punctuation_and_clitics_without_a_space(teachers):
    builder = Teacher.load(teachers[0]).builder
    pieces = collate(builder.rows(unparsed([["We", "'ve", "built", "."]]))).pieces
    assert builder.pieces.tokenizer.decode(pieces.tolist()) == " We've built."


def test_a_damaged_shard_is_named(student, tiny_data, tmp_path, capsys):
    Shard.pack([["a"]], np.zeros((1, 3), np.float32)).save(tmp_path / "cut.npz")
    (tmp_path / "cut.npz").write_bytes((tmp_path / "cut.npz").read_bytes()[:99])
    settings = [f"--set=network.encoder={student / 'trained'}", f"--set=teacher_labels={tmp_path}"]
    assert (
        main(["train", "mrbert", f"--data={tiny_data}", f"--run={tmp_path / 'r'}", *settings]) == 2
    )
    assert "cut.npz is damaged" in capsys.readouterr().err
