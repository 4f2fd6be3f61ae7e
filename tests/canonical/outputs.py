"""What the shipped models answer for fixed inputs. `model_version` must change when this does."""

import hashlib
import json
import random
from functools import cache
from pathlib import Path

from metaphorist.parsing.embedded import CLASSES
from metaphorist.parsing.lemmas import Lemmatiser
from metaphorist.parsing.vocabulary import VOCABULARY_FILE, Vocabulary
from metaphorist.runtime.manifest import shipped_folder
from metaphorist.text.segmenter import segment

FOLDER = Path(__file__).parent
TEXT = (FOLDER / "inputs.txt").read_text("utf-8")
EXACT = ("text", "start", "end", "lemma", "pos", "subject", "object")
SCORES = ("probability", "novelty")
TOLERANCE = 0.02  # int8 rounds a little differently from one processor to the next


def compute(detector, model):
    run_on = "and the market collapsed under the pressure " * 60
    reply = detector.detect(texts=[TEXT, run_on], model=model, threshold=0)
    prose, (long,) = (document["sentences"] for document in reply["documents"])
    tokens = [token for sentence in prose for token in sentence["tokens"]] + long["tokens"][2::25]
    return {
        "version": detector.scoring_versions[model],
        "sweeps": sweeps(),
        "counts": [[d["n_words"], d["n_content_words"]] for d in reply["documents"]],
        "tokens": [[token[name] for name in ("index", *EXACT, *SCORES)] for token in tokens],
    }


@cache
def sweeps():
    """Digests of the rules that need no model, over far more input than could be stored."""
    folder = shipped_folder("parser")
    vocabulary = Vocabulary.model_validate_json((folder / VOCABULARY_FILE).read_bytes())
    lemma = Lemmatiser(vocabulary).lemma
    words = [*vocabulary.words, *(f"z{word}" for word in vocabulary.words[::4])]
    inflecting = [kind for kind in CLASSES if kind[0] in ("ADJ", "ADV", "NOUN", "PROPN", "VERB")]
    lemmas = [lemma(*kind, word) for kind in inflecting if kind[1] != "have" for word in words]
    chance = random.Random(0)
    gaps = [" "] * 8 + ["", "\n", "\n\n", ". ", "-", ", "]
    parts = zip(chance.choices(TEXT.split(), k=20_000), chance.choices(gaps, k=20_000), strict=True)
    shuffled = "".join(word + gap for word, gap in parts)
    sentences = [(s.forms, s.starts, s.ends) for s in segment(shuffled)]
    return {
        name: hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
        for name, values in {"lemmas": lemmas, "sentences": sentences}.items()
    }


def agree(stored, computed):
    def exact(outputs):
        tokens = [token[: -len(SCORES)] for token in outputs["tokens"]]
        return outputs["sweeps"], outputs["counts"], tokens

    def scores(outputs):
        return [score or 0 for token in outputs["tokens"] for score in token[-len(SCORES) :]]

    return exact(stored) == exact(computed) and all(
        abs(a - b) <= TOLERANCE for a, b in zip(scores(stored), scores(computed), strict=True)
    )


def read(model):
    head, *tokens = map(json.loads, (FOLDER / f"{model}.jsonl").read_text("utf-8").splitlines())
    return head | {"tokens": tokens}


def write(model, outputs):
    head = {key: value for key, value in outputs.items() if key != "tokens"}
    lines = (json.dumps(line) + "\n" for line in (head, *outputs["tokens"]))
    (FOLDER / f"{model}.jsonl").write_text("".join(lines), "utf-8")
