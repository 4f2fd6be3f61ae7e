"""The BiLSTM-CRF paper's 10-fold score and feature ablation (its tables 1 and 2).

    python benchmarks/bilstm_crf_folds.py --data data --ablation --jobs 8

Folds are random sentences of the whole corpus, test documents included, so no model is kept.
Finished folds are stored in the run folder, and a killed run goes on from them.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch

from metaphorist.bilstm_crf.crf import viterbi
from metaphorist_training.bilstm_crf.network import Feature
from metaphorist_training.bilstm_crf.recipe import Materials, Recipe
from metaphorist_training.bilstm_crf.task import Encoded, emissions, make_task, transitions
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation.metrics import Counts, count
from metaphorist_training.loop import fit
from metaphorist_training.recipes.loader import claim_run, read_recipe

FOLDS = 10
PAPER_F1: dict[tuple[Feature, ...], float] = {
    ("tokens", "lemmas", "tags", "relations"): 67.4,
    ("tokens",): 63.3,
    ("tokens", "relations"): 63.3,
    ("tokens", "tags"): 64.0,
    ("tokens", "lemmas"): 66.6,
    ("tokens", "lemmas", "tags"): 67.3,
}


def whole_corpus(materials: Materials, data: Path) -> Encoded:
    return materials.encode("corpus", materials.training + read_set("vua-test", data))


def run_fold(
    fold: int, *, features: tuple[Feature, ...], recipe: Recipe, data: Path, run: Path
) -> Counts:
    result = run / f"{'-'.join(features)}-{fold}.json"
    if not result.exists():
        torch.set_num_threads(1)
        materials = Materials(recipe, data=data, run=run)
        corpus, seed = whole_corpus(materials, data), recipe.schedule.seed
        folds = np.array_split(np.random.default_rng(seed).permutation(corpus.sentences()), FOLDS)
        tested = folds.pop(fold)
        architecture = recipe.network.model_copy(update={"features": features})
        network = materials.new_network(architecture, seed=seed)
        sources = [(corpus, np.concatenate(folds))]
        task = make_task(
            network, sources, held_out=None, batch_tokens=recipe.batch_tokens, seed=seed
        )
        fit(network, task, recipe.schedule, checkpoint=result.with_suffix(".pt"))
        lengths = corpus.features.lengths
        path = viterbi(emissions(network, corpus, tested), lengths, transitions(network))
        is_tested = np.repeat(np.isin(np.arange(len(lengths)), tested), lengths)
        result.write_text(json.dumps(count(corpus.labels[is_tested] == 1, path[is_tested])))
        result.with_suffix(".pt").unlink()
    counts: Counts = json.loads(result.read_text())
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--data", type=Path, default=Path("data"))
    add("--run", type=Path, default=Path("runs/bilstm-crf-folds"))
    add("--ablation", action="store_true", help="all six sets of features, not only the full one")
    add("--folds", type=int, choices=range(1, FOLDS + 1), default=FOLDS, help="run the first few")
    add("--jobs", type=int, default=1, help="folds to train at once, a core each")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as in schedule.seed=2")
    arguments = parser.parse_args()
    recipe = read_recipe("bilstm-crf-paper", arguments.set)
    claim_run(arguments.run, recipe)
    materials = Materials(recipe, data=arguments.data, run=arguments.run)
    whole_corpus(materials, arguments.data)  # made once, before the jobs share them
    materials.new_network(recipe.network, seed=recipe.schedule.seed)

    rows = list(PAPER_F1) if arguments.ablation else list(PAPER_F1)[:1]
    job = partial(run_fold, recipe=recipe, data=arguments.data, run=arguments.run)
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        pending = [
            [pool.submit(job, fold, features=row) for row in rows]
            for fold in range(arguments.folds)
        ]
        results = [[fold.result() for fold in folds] for folds in zip(*pending, strict=True)]
    print(f"| Features | Paper's F1 | P | R | F1, mean of {arguments.folds} folds | SD |")
    print("|---|---|---|---|---|---|")
    for row, folds in zip(rows, results, strict=True):
        table = 100 * np.array([[f["precision"], f["recall"], f["f1"]] for f in folds])
        cells = [PAPER_F1[row], *table.mean(axis=0), table[:, 2].std()]
        print(f"| {', '.join(row)} |", *(f"{cell:.1f} |" for cell in cells))


if __name__ == "__main__":
    main()
