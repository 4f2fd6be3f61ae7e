import csv
import json
import random
import signal
import subprocess
import sys

import pytest
from tokenizers import ByteLevelBPETokenizer

# Each verb is literal with its first object, and a metaphor with its second.
VERBS = {
    "absorbed": ("absorb", "water", "costs"),
    "devoured": ("devour", "bread", "book"),
    "built": ("build", "house", "argument"),
    "carried": ("carry", "box", "election"),
}
SUBJECTS = ["He", "She", "They", "We"]
TAGS = ["PRON", "VERB", "DET", "NOUN", "PUNCT"]

# The command, killed as it is about to put its fourth checkpoint in the place of the third.
KILLED_RUN = """
import itertools, os, signal, sys
from metaphorist.cli import main

saves = itertools.count(1)

def watch(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("checkpoint.pt") and next(saves) == 4:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main(sys.argv[1:])
"""


@pytest.fixture
def run_until_killed():
    """Runs a training command that saves at every step, and kills it at a fixed one."""

    def run(words):
        process = subprocess.run([sys.executable, "-c", KILLED_RUN, *words], check=False)
        assert process.returncode == -signal.SIGKILL

    return run


def write_table(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows(rows)


def make_sentences(documents, count, seed):
    """Rows of (document, sentence id, tokens, lemma, label). The verb is token 1."""
    choose = random.Random(seed).choice
    rows = []
    for document in documents:
        for number in range(1, count + 1):
            verb, label = choose(list(VERBS)), choose([0, 1])
            tokens = [choose(SUBJECTS), verb, "the", VERBS[verb][1 + label], "."]
            rows.append((document, number, tokens, VERBS[verb][0], label))
    return rows


def write_shared_task(folder, train, test):
    for split, rows in (("train", train), ("test", test)):
        marked = [
            (d, n, " ".join([t[0], "M_" * label + t[1], *t[2:]])) for d, n, t, _, label in rows
        ]
        header = ("txt_id", "sentence_id", "sentence_txt")
        write_table(folder / f"vua/shared-task/vuamc_corpus_{split}.csv", [header, *marked])
    verbs = [(f"{d}_{n}_2", label) for d, n, _, _, label in test]
    nouns = [(f"{d}_{n}_4", 0) for d, n, *_ in test]
    for track, gold in (("verb", verbs), ("all_pos", verbs + nouns)):
        path = folder / f"vua/shared-task/{track}_tokens_test_gold_labels.csv"
        write_table(path, [("id", "label"), *gold])
    documents = sorted({row[0] for row in train + test})
    scores = {"absorb": -0.5, "devour": 0.6, "build": -0.1, "carry": 0.2}
    ratings = [
        (documents.index(d), n - 1, 1, scores[lemma])
        for d, n, _, lemma, label in train + test
        if label
    ]
    header = ("text id", "sentence id", "token id", "score")
    write_table(folder / "novelty/vuamc_novelty.csv", [header, *ratings])
    directs = [(d, n, 1, t[1]) for d, n, t, lemma, y in train + test if y and lemma == "devour"]
    header = ("txt_id", "sentence_id", "token", "text")
    write_table(folder / "vua/direct.tsv", [header, *directs], delimiter="\t")


def write_gao(folder, split, rows):
    name = "train_noVAL" if split == "train" else split
    sequences = [(d, n, " ".join(t), [0, y, 0, 0, 0], TAGS, "news") for d, n, t, _, y in rows]
    header = ("txt_id", "sen_ix", "sentence", "label_seq", "pos_seq", "genre")
    write_table(folder / f"vua/gao-sequence/VUA_seq_formatted_{split}.csv", [header, *sequences])
    verbs = [(d, n, lemma, " ".join(t), 1, y) for d, n, t, lemma, y in rows]
    header = ("text_idx", "sentence_idx", "verb", "sentence", "verb_idx", "label")
    write_table(folder / f"vua/gao-verb/VUA_formatted_{name}.csv", [header, *verbs])
    roles = [["svo_label"], *[[[1, 2, 0, 3, 0]]] * len(rows)]
    write_table(folder / f"vua/mrbert-arguments/VUA_{name}_labels.csv", roles)


def write_small_sets(folder, rows):
    header = ("verb", "sentence", "verb_idx", "label")
    verbs = [header, *((lemma, " " + " ".join(t), 1, y) for _, _, t, lemma, y in rows)]
    write_table(folder / "moh-x/MOH-X_formatted_svo_cleaned.csv", verbs)
    write_table(folder / "moh-x/mohx_labels.csv", [["svo_label"], *[[[1, 2, 0, 3, 0]]] * len(rows)])
    write_table(folder / "trofi/TroFi_formatted_all3737.csv", verbs)
    (folder / "trofi/trofi_labels.txt").write_text("1 2 0 3 0 \n" * len(rows))
    words = [
        (f"{d} {n}", label, " ".join(t), TAGS[index], index)
        for d, n, t, _, y in rows
        for index, label in ((1, y), (3, 0))
    ]
    header = ("index", "label", "sentence", "POS", "w_index")
    write_table(folder / "reddit/train_dmip.tsv", [header, *words], delimiter="\t")
    lines = [
        line for _, _, t, _, y in rows for line in (*zip(t, ["_", y, *"___"], strict=True), ())
    ]
    for name in ("a-is-b", "similes", "lcc"):
        write_table(folder / f"figurative-dev/{name}.tsv", lines, delimiter="\t")


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """Every labelled metaphor set and some unlabelled text, made up, in a data folder's layout."""
    folder = tmp_path_factory.mktemp("tiny-data")
    train = make_sentences(["a1e-fragment01", "acj-fragment01", "kb7-fragment10"], 40, seed=1)
    held_out = make_sentences(["c8t-fragment01"], 30, seed=2)
    test = make_sentences(["a1j-fragment33", "b17-fragment02", "bmw-fragment09"], 10, seed=3)
    write_shared_task(folder, train + held_out, test)
    for split, rows in (("train", train), ("val", held_out), ("test", test)):
        write_gao(folder, split, rows)
    write_small_sets(folder, test)
    (folder / "unlabelled").mkdir()
    text = [" ".join(row[2]) for row in make_sentences(["text"], 200, seed=4)]
    (folder / "unlabelled/sentences.txt").write_text("\n".join(text))
    return folder


@pytest.fixture(scope="session")
def encoders(tiny_data, tmp_path_factory):
    """A tiny BERT, RoBERTa and ModernBERT with random weights, as folders."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoders")
    text = (tiny_data / "unlabelled/sentences.txt").read_text() + " mended fence friendship"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(text.lower().split()))]
    bert = transformers.BertTokenizer({word: number for number, word in enumerate(words)})
    pairs = ByteLevelBPETokenizer(add_prefix_space=True)
    pairs.train_from_iterator([text], special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    merges = [tuple(pair) for pair in json.loads(pairs.to_str())["model"]["merges"]]
    roberta = transformers.RobertaTokenizer(pairs.get_vocab(), merges)
    torch.manual_seed(0)
    for name, tokenizer in (("bert", bert), ("roberta", roberta), ("modernbert", roberta)):
        config = transformers.AutoConfig.for_model(
            name,
            vocab_size=len(tokenizer),
            hidden_size=32,
            num_hidden_layers=2,
            num_attention_heads=2,
            intermediate_size=64,
            initializer_range=0.1,
            pad_token_id=tokenizer.pad_token_id,
        )
        transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder
