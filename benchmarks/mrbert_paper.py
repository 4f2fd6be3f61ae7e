"""The MrBERT paper's experiments, scored in torch. Finished ones are not run again.

    python -m benchmarks.mrbert_paper --data data --runs runs/paper --jobs 4

All but `bert-base` use a six-layer encoder, so that a CPU can run them too. A name may be a
pattern, such as `converged-*`. A killed run resumes.
"""

import argparse
import json
import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from metaphorist_training.datasets.examples import Example
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation.calibration import f1_at
from metaphorist_training.mrbert import recipe as mrbert
from metaphorist_training.mrbert.lessons import Source
from metaphorist_training.mrbert.samples import Sample
from metaphorist_training.recipes.loader import read_recipe

SMALL = [
    "network.encoder=sentence-transformers/all-MiniLM-L6-v2",
    "schedule.epochs=3",
    "schedule.learning_rate=1e-4",
]
# Verbs per token in a batch: at these weights, a verb counts in the loss as much as a token.
BALANCED = {"inline": 0.04, "packed": 0.1, "none": 0}
VARIANTS = {
    "bert-base": [],
    **{
        f"{layout}-{seed}": [*SMALL, f"network.layout={layout}", f"schedule.seed={seed}"]
        for seed in (1, 2, 3)
        for layout in ("inline", "packed", "none")
    },
    "packed-balanced": [*SMALL, "network.layout=packed", "lessons.relation_weight=0.1"],
    **{
        f"converged-{layout}-{seed}": [
            *SMALL,
            "schedule.epochs=10",
            f"schedule.seed={seed}",
            f"network.layout={layout}",
            f"lessons.relation_weight={BALANCED[layout]}",
        ]
        for seed in (1, 2, 3)
        for layout in ("none", "packed", "inline")
    },
    **{
        f"{way}-{relation}": [*SMALL, f"network.integration={way}", f"network.relation={relation}"]
        for way in ("average", "maxout", "concatenation")
        for relation in ("linear", "bilinear", "neural-tensor")
        if (way, relation) != ("average", "bilinear")  # that is inline-1
    },
    "global": [*SMALL, 'network.contexts=["global"]'],
    "global-local": [*SMALL, 'network.contexts=["global", "local"]'],
}
FOLDS = 10
CROSS_VALIDATIONS = [f"{s}-{start}" for s in ("moh-x", "trofi") for start in ("cv", "fine-tuned")]


def train_and_score(name: str, data: Path, runs: Path, settings: list[str]) -> dict[str, Any]:
    recipe = read_recipe("mrbert-paper", VARIANTS[name] + settings)
    mrbert.train(recipe, data=data, run=runs / name)
    network = mrbert.load_network(runs / name / mrbert.TRAINED_FOLDER).to(mrbert.training_device())
    samples = {
        key: Sample.of(read_set(key, data), "given") for key in ("gao-test-verbs", "moh-x", "trofi")
    }
    test = read_set("gao-test", data)  # with no verb marked, the token head answers for all
    samples["gao-test"] = Sample.of([replace(e, targets=None) for e in test], "given")
    scores = {key: f1_at(*mrbert.predict(network, sample), 0.5) for key, sample in samples.items()}
    return scores | {"dev": json.loads((runs / name / "scores.json").read_text())}


def cross_validate(name: str, data: Path, runs: Path, settings: list[str]) -> dict[str, Any]:
    """F1 over all folds' predictions. Each fold keeps its last epoch: nothing is selected."""
    set_name = name.removesuffix("-cv").removesuffix("-fine-tuned")
    recipe = read_recipe("mrbert-paper", SMALL + settings)
    if name.endswith("fine-tuned"):
        start = str(runs / "inline-1" / mrbert.TRAINED_FOLDER)
        recipe = recipe.model_copy(update={"network": None, "start_from": start})
    examples = read_set(set_name, data)
    random.Random(0).shuffle(examples)
    predictions = []
    for fold in range(FOLDS):
        rest: list[Example] = [e for i, e in enumerate(examples) if i % FOLDS != fold]
        gold, test = (Sample.of(part, "given") for part in (rest, examples[fold::FOLDS]))
        network, run = mrbert.initial_network(recipe), runs / name / str(fold)
        mrbert.fit_network(
            network, [Source(*gold)], lessons=recipe.lessons, schedule=recipe.schedule, run=run
        )
        predictions.append(mrbert.predict(network, test))
    return {set_name: f1_at(*np.concatenate(predictions, axis=1), 0.5)}


def run_once(name: str, data: Path, runs: Path, settings: list[str]) -> str:
    path = runs / f"{name}.json"
    if not path.exists():
        experiment = train_and_score if name in VARIANTS else cross_validate
        path.write_text(json.dumps(experiment(name, data, runs, settings)))
    return f"{name}: {path.read_text()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--runs", type=Path, default=Path("runs/paper"))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    run = partial(run_once, data=arguments.data, runs=arguments.runs, settings=arguments.set)
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        for stage in (VARIANTS, CROSS_VALIDATIONS):  # fine-tuning starts from inline-1
            names = [n for n in stage if any(fnmatch(n, pattern) for pattern in arguments.names)]
            for line in pool.map(run, names):
                print(line, flush=True)


if __name__ == "__main__":
    main()
