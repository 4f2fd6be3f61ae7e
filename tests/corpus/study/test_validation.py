import csv
import json
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from metaphorist.cli import main
from metaphorist.corpus.study.validation.estimates import agreement, true_density

POSTS = [
    "=SUM(A1) soared, and [[wiki]] links drowned in debt. The cat sat on the mat.",
    "- Zoë absorbed the costs; the critics attacked the plan. Our hopes col-\nlapsed 🙂.",
    *(f"In {1900 + n} prices soared, and the dog ate a bone." for n in range(20)),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    save(root / "posts.csv", [{"id": "=same", "text": text} for text in POSTS])
    flags = ["--model=bilstm-crf", f"--output={root}/out"]
    assert main(["detect", str(root / "posts.csv"), *flags]) == 0
    return root / "out"


@pytest.fixture(scope="module")
def tokens(folder):
    """By the end of a sample's key."""
    documents = map(json.loads, (folder / "posts.jsonl").read_bytes().splitlines())
    return {
        f"{number}-{token['start']}": token
        for number, document in enumerate(documents)
        for sentence in document["sentences"]
        for token in sentence["tokens"]
    }


@pytest.fixture
def sample(folder, tmp_path):
    def draw(size, *flags, source=folder, name="sample.csv"):
        path = tmp_path / name
        assert main(["sample", str(source), f"--size={size}", f"--output={path}", *flags]) == 0
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return draw


@pytest.fixture
def labelled(sample, tokens):
    """A user who agrees with the model, but for finding every "dog" a metaphor too."""

    def label(size, *flags):
        rows = sample(size, *flags)
        for row in rows:
            token = tokens[row["sample_key"].partition("-")[2]]
            row["gold"] = int(token["metaphor"] or token["text"] == "dog")
        return rows

    return label


@pytest.fixture
def evaluate(tmp_path, capsys):
    """The figures, or the message of a refusal."""

    def run(rows, *flags, **options):
        path = rows if isinstance(rows, Path) else save(tmp_path / "done.csv", rows, **options)
        if main(["evaluate", f"--labels={path}", f"--json={tmp_path}/report.json", *flags]):
            return capsys.readouterr().err
        return json.loads((tmp_path / "report.json").read_text())

    return run


def save(path, rows, encoding="utf-8", **options):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_a_sample_is_seeded_and_a_larger_one_goes_on_from_it(sample):
    small, large = sample(20), sample(40, name="large.csv")
    assert small == large[:20] != sample(20, "--seed=2", name="other.csv")
    assert {row["gold"] for row in large} == {""}
    assert all(f"[[{row['word']}]]" in row["sentence"] for row in large)


def test_no_score_has_a_say_in_a_sample(sample, folder, tmp_path):
    flags = ["--model=bilstm-crf", "--threshold=0", f"--output={tmp_path}/all"]
    assert main(["detect", str(folder.with_name("posts.csv")), *flags]) == 0
    first, second = sample(50), sample(50, source=tmp_path / "all", name="all.csv")
    assert [row | {"folder": ""} for row in first] == [row | {"folder": ""} for row in second]


def test_every_word_can_be_drawn_and_text_stays_text(sample, folder):
    rows = sample(10_000)
    documents = map(json.loads, (folder / "posts.jsonl").read_bytes().splitlines())
    assert len({row["sample_key"] for row in rows}) == sum(d["n_words"] for d in documents)
    assert not any(cell.startswith(("=", "-")) for row in rows for cell in row.values())
    assert all(row["sentence"].replace("[[[", "[[").count("[[") == 1 for row in rows)
    assert "Our hopes [[collapsed]] 🙂." in [row["sentence"] for row in rows]


def test_a_labelled_file_is_never_replaced(labelled, folder, tmp_path, capsys):
    path = save(tmp_path / "sample.csv", labelled(20))
    before = path.read_bytes()
    assert main(["sample", str(folder), "--size=20", f"--output={path}"]) == 2
    assert main(["evaluate", f"--labels={path}", f"--json={path}"]) == 2
    assert path.read_bytes() == before
    assert "exists already" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--content-words"]])
def test_with_every_word_labelled_the_figures_are_exact(labelled, evaluate, flags):
    rows = labelled(10_000, *flags)
    report = evaluate(rows)
    metaphors, marked = sum(row["gold"] for row in rows), report["corpus_marked"]
    assert (report["corpus_words"], report["metaphors"]) == (len(rows), metaphors)
    assert report["precision"]["value"] == 1 > report["precision"]["low"]
    assert report["recall"]["value"] == pytest.approx(marked / metaphors) != 1
    assert [*report["density"].values()] == pytest.approx([metaphors / len(rows)] * 3)


def test_a_sample_reads_alike_as_spreadsheets_save_it(labelled, evaluate):
    rows = labelled(150)
    expected = evaluate(rows[:100])
    assert not any("no label" in note for note in expected["notes"])
    partly = [*rows[:100], *(row | {"gold": ""} for row in rows[100:])]
    resorted = sorted(partly, key=lambda row: row["word"])
    bare = [{"Gold": row["gold"], "note": "a;b", "sample_key": row["sample_key"]} for row in partly]
    assert evaluate(resorted, delimiter=";", encoding="cp1252") == expected
    assert evaluate(resorted * 2, delimiter="\t", encoding="utf-16") == expected
    assert evaluate(bare, f"--folder={rows[0]['folder']}") == expected


def test_a_sample_comes_back_as_a_workbook(labelled, evaluate, program, tmp_path):
    expected = evaluate(labelled(100))
    office = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    convert = ["--headless", "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "done.csv"]
    subprocess.run([*office, *convert], cwd=tmp_path, check=True, capture_output=True)
    assert evaluate(tmp_path / "done.xlsx") == expected


def test_skipped_items_are_reported(labelled, evaluate):
    rows = labelled(100)
    assert "Of items 1 to 100, 7 have no label" in evaluate(rows[7:])["notes"][-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [row | {"gold": ""} for row in rows], "has no labels"),
        (lambda rows: [row | {"gold": row["gold"] or ""} for row in rows], "write 0"),
        (lambda rows: [*rows, rows[0] | {"gold": 1 - rows[0]["gold"]}], "disagree"),
        (lambda rows: [rows[0] | {"gold": "2"}, *rows[1:]], "Row 2 has the label '2'"),
        (lambda rows: [rows[0] | {"sample_key": "7"}, *rows[1:]], "row 2 has been changed"),
        (lambda rows: [row | {"folder": "gone"} for row in rows], "--folder"),
        (lambda rows: [dict(list(row.items())[:4]) for row in rows], "column sample_key"),
    ],
)
def test_a_fault_in_a_sample_is_named(labelled, evaluate, change, cause):
    assert cause in evaluate(change(labelled(100)))


def test_a_folder_whose_text_has_changed_is_refused(labelled, evaluate, folder, tmp_path):
    rows = labelled(100)
    changed = shutil.copytree(folder, tmp_path / "changed") / "posts.jsonl"
    changed.write_bytes(changed.read_bytes().replace(b'"bone"', b'"fish"'))
    assert "does not hold the words" in evaluate(rows, f"--folder={changed.parent}")


def test_a_model_can_score_a_samples_sentences_afresh(labelled, evaluate):
    rows = labelled(10_000)
    stored, afresh = evaluate(rows), evaluate(rows, "--model=bilstm-crf")
    assert (afresh["labelled"], afresh["metaphors"]) == (stored["labelled"], stored["metaphors"])
    assert afresh["f1"]["value"] == pytest.approx(stored["f1"]["value"], abs=0.05)
    assert "density" not in afresh


def test_a_folder_of_format_1_is_sampled_and_left_as_it_is(sample, evaluate, contents, tmp_path):
    zipfile.ZipFile(Path(__file__).parents[1] / "format-1.zip").extractall(tmp_path)
    before = contents("out")
    rows = sample(100, source=tmp_path / "out")
    assert "Go" not in [row["word"] for row in rows]  # left from an earlier run
    report = evaluate([row | {"gold": int(row["word"] == "soared")} for row in rows])
    assert (report["model_version"], report["recall"]["value"]) == ("05f4beec", 1)
    assert contents("out") == before


def test_own_labels_are_scored_without_the_train_extra(detector, tmp_path):
    words = ["He", "absorbed", "the", "costs", "of", "the", "soaring", "prices"]
    (sentence,) = detector.detect(tokens=[words])["documents"][0]["sentences"]
    marked = sum(token["metaphor"] for token in sentence["tokens"])
    rows = [{"token": word, "label": int(word == "absorbed")} for word in words]
    code = (
        "import sys; from metaphorist.cli import main\n"
        "sys.modules.update(dict.fromkeys(['torch', 'scipy', 'onnx', 'matplotlib']))\n"
        "print(main(['evaluate', '--labels', sys.argv[1]]), main(['evaluate']))"
    )
    command = [sys.executable, "-c", code, save(tmp_path / "own.csv", rows)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"Precision     {100 / marked:6.1f}" in done.stdout
    assert done.stdout.endswith("0 2\n")
    assert 'pip install ".[train]"' in done.stderr


def test_agreement_has_the_textbook_values():
    gold, marked = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [20, 5, 10, 15], axis=1) == 1
    found = {name: figure.value for name, figure in agreement(gold, marked).items()}
    assert found == pytest.approx({"precision": 2 / 3, "recall": 0.8, "f1": 8 / 11, "kappa": 0.4})
    assert agreement(gold, marked & False)["precision"] is None


def test_errors_that_come_in_clusters_widen_the_intervals():
    gold, marked = np.ones(400, bool), np.arange(400) < 200
    alone = agreement(gold, marked)["recall"]
    together = agreement(gold, marked, np.arange(400) // 20)["recall"]
    assert together.high - together.low > 3 * (alone.high - alone.low)


def test_the_density_interval_covers_the_truth_for_a_biased_model():
    sizes = np.array([7000, 2000, 1000])
    bands = np.arange(3).repeat(sizes)
    gold = np.random.default_rng(0).random(len(bands)) < np.array([0.03, 0.4, 0.9])[bands]
    draws = [random.Random(seed).sample(range(len(gold)), 200) for seed in range(200)]
    found = np.array([true_density(gold[draw], bands[draw], sizes) for draw in draws])
    assert found[:, 0].mean() == pytest.approx(gold.mean(), abs=0.005)  # the model says 0.1
    assert 0.92 <= np.mean((found[:, 1] <= gold.mean()) & (gold.mean() <= found[:, 2])) <= 0.99
