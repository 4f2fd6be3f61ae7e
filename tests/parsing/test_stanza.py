"""The real library, on tiny models that it trains itself."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from metaphorist import Detector
from metaphorist.cli import main
from metaphorist.errors import ModelError, SetupError
from metaphorist.parsing.loader import load_parser
from metaphorist.text.forms import is_punctuation
from metaphorist.tokens import Parse

stanza = pytest.importorskip("stanza", reason="needs the stanza extra")

TREEBANK = Path(__file__).with_name("tiny.conllu")
SMALL = (
    "--no_pretrain --no_char --word_cutoff 0 --hidden_dim 32 --deep_biaff_hidden_dim 32 "
    "--num_layers 1 --dropout 0 --word_dropout 0 --augment_nopunct 0 --max_steps 80 "
    "--eval_interval 80 --lang en --optim adam --lr 0.01"
)
OPTIONS = {
    "pos": f"{SMALL} --composite_deep_biaff_hidden_dim 8",
    "lemma": "--dict_only",
    "depparse": f"{SMALL} --deep_biaff_output_dim 16 --no_checkpoint",
}


def parse_all(parser, sentences):
    return parser.parse(sentences).parses()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder laid out as `stanza.download("en")` leaves it."""
    from stanza.models import lemmatizer, parser, tagger

    folder = tmp_path_factory.mktemp("stanza")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for name, trainer in {"pos": tagger, "lemma": lemmatizer, "depparse": parser}.items():
        paths = {
            "--train_file": TREEBANK,
            "--eval_file": TREEBANK,
            "--output_file": folder / "predicted.conllu",
            "--save_dir": folder / "en" / name,
        }
        arguments = [str(part) for pair in paths.items() for part in pair]
        trainer.main(
            [*arguments, *f"--save_name tiny.pt --shorthand en_tiny --cpu {OPTIONS[name]}".split()]
        )
    torch.set_num_threads(threads)
    names = ["tokenize", *OPTIONS]
    english = {name: {"tiny": {}} for name in names}
    english["packages"] = {"default": dict.fromkeys(names, "tiny")}
    (folder / "resources.json").write_text(json.dumps({"en": english}))
    return folder


@pytest.fixture(scope="module")
def parser(models):
    return load_parser(f"stanza:{models}")


def test_gives_tags_lemmas_and_arguments(parser):
    active, passive = parse_all(
        parser, [["Dogs", "chased", "cats", "."], ["The", "dog", "was", "washed", "."]]
    )
    assert active == Parse(
        pos=["NOUN", "VERB", "NOUN", "PUNCT"],
        lemmas=["dog", "chase", "cat", "."],
        subjects=[None, 0, None, None],
        objects=[None, 2, None, None],
    )
    assert passive.subjects == [None, None, None, 1, None]


def test_odd_forms_keep_their_places(parser):
    odd = ["", "New York", "_", "a\nb", "x" * 1_000_000, "$", "…", "😀"]
    sentences = [odd, [], [""], ["Dogs", "chased", "cats", "."] * 200]
    parses = parse_all(parser, sentences)
    for forms, parse in zip(sentences, parses, strict=True):
        assert [tag == "PUNCT" for tag in parse.pos] == list(map(is_punctuation, forms))
        assert len(parse.lemmas) == len(parse.subjects) == len(parse.objects) == len(forms)
    assert parses[0].lemmas[4] == odd[4]
    assert parses[3].lemmas[-3:] == ["chase", "cat", "."]


def test_threads_may_share_it(parser):
    sentences = [["Dogs", "chased", "cats", "."], ["Birds", "slept", "."]] * 40
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda forms: parse_all(parser, [forms])[0], sentences))
    assert alone == parse_all(parser, sentences)


def test_the_detector_keeps_its_own_offsets_and_gets_a_new_version(models, detector):
    text = "  Dogs   chased\ncats."
    reply = Detector.load(parser=f"stanza:{models}").detect(text)
    verb = reply["documents"][0]["sentences"][0]["tokens"][1]
    assert text[verb["start"] : verb["end"]] == "chased"
    assert (verb["lemma"], verb["subject"], verb["object"]) == ("chase", 0, 2)
    assert reply["model_version"] != detector.detect(text)["model_version"]


def test_plain_stanza_reads_its_usual_folder(models, parser):
    code = "from metaphorist.parsing.loader import *; print(load_parser('stanza').version)"
    environment = os.environ | {"STANZA_RESOURCES_DIR": str(models)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == parser.version + "\n"


def test_the_version_follows_the_models(models, parser, tmp_path):
    copy = shutil.copytree(models, tmp_path / "copy")
    assert load_parser(f"stanza:{copy}").version == parser.version
    saved = torch.load(copy / "en/pos/tiny.pt")
    next(iter(saved["model"].values())).add_(1)
    torch.save(saved, copy / "en/pos/tiny.pt")
    assert load_parser(f"stanza:{copy}").version != parser.version


@pytest.mark.parametrize("lost", ["resources.json", "en/depparse/tiny.pt"])
def test_a_missing_model_names_the_command_that_gets_it(models, tmp_path, lost):
    copy = shutil.copytree(models, tmp_path / "copy")
    (copy / lost).unlink()
    with pytest.raises(ModelError, match=r'are missing.*stanza\.download\("en", model_dir=.*copy'):
        load_parser(f"stanza:{copy}")


def test_a_damaged_model_is_refused(models, tmp_path):
    copy = shutil.copytree(models, tmp_path / "copy")
    (copy / "en/pos/tiny.pt").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="do not load"):
        load_parser(f"stanza:{copy}")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(SetupError, match=r"pip install .*\[stanza\]"):
        load_parser("stanza")


def test_a_model_is_trained_on_its_parses(models, tmp_path):
    labels = tmp_path / "own.conll"
    labels.write_text("Prices\t0\nsoared\t1\n\n" * 4)
    flags = ["--labels", labels, "--run", tmp_path / "run", "--output", tmp_path / "mine"]
    flags += ["--parser", f"stanza:{models}", "--set", "schedule.epochs=1"]
    assert main(["train", "fine-tune", *map(str, flags)]) == 0
    (model,) = Detector.load(tmp_path / "mine").models.values()
    assert model.manifest.recipe["parser"] == f"stanza:{models}"
