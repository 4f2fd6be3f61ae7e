"""`metaphorist data`: fetch the labelled sets, and verify them."""

import argparse
from pathlib import Path

from metaphorist.errors import InputError
from metaphorist_training.datasets.figurative_dev import FIGURATIVE_SETS, figurative_path
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.datasets.sources import GITHUB, Catalogue, write_whole
from metaphorist_training.datasets.unlabelled import text_files
from metaphorist_training.datasets.vua import DIRECT_FILE

_OPTIONAL_FILES = [
    Path(DIRECT_FILE),
    Path("figurative/found.txt"),
    *(figurative_path(Path(), name) for name in FIGURATIVE_SETS),
]
_VUA_TERMS = """\
VUA's terms conflict. The header of its archive allows non-commercial use only, under the licence
of the British National Corpus. The shared task's copy says CC BY-SA 3.0. The stricter terms may
bind you, and any model that you train on it. The code's licence, Apache-2.0, does not cover it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, default=Path("data"), help="the folder to fill (default: data)")
    add(
        "--from",
        dest="origin",
        default=GITHUB,
        metavar="FOLDER|URL",
        help="copy from another data folder, with its text and optional files, or download from a "
        f"mirror of {GITHUB}",
    )


def run(arguments: argparse.Namespace) -> int:
    data, catalogue = arguments.data, Catalogue.load()
    is_url = arguments.origin.startswith(("http://", "https://"))
    origin = arguments.origin if is_url else Path(arguments.origin)
    print(_VUA_TERMS)
    for source in catalogue.sources:
        print(f"\n{source.credit}. Licence: {source.licence}.")
        for file in source.files:
            is_new = source.fetch(file, data, origin=origin)
            print(f"  {'fetched' if is_new else 'verified':<9}{file.path}", flush=True)
    print()
    for name, expected in catalogue.labelled_tokens.items():
        found = sum(label is not None for e in read_set(name, data) for label in e.labels)
        if found != expected:
            raise InputError(f"{name} in {data} has {found:,} labelled tokens, not {expected:,}.")
        print(f"{name:<18}{found:>8,} labelled tokens")
    if isinstance(origin, Path):
        texts = text_files(origin / "unlabelled") if (origin / "unlabelled").is_dir() else []
        for path in (*texts, *(origin / name for name in _OPTIONAL_FILES)):
            if path.exists() and not (target := data / path.relative_to(origin)).exists():
                write_whole(target, path.read_bytes())
    print(f"\nThe labelled sets in {data} are complete.")
    if absent := [str(name) for name in _OPTIONAL_FILES if not (data / name).exists()]:
        print(f"Optional, and not downloadable (see docs/data.md): {', '.join(absent)}.")
    if not (data / "unlabelled").is_dir():
        print(f"For word2vec and distillation, put plain English text in {data / 'unlabelled'}.")
    return 0
