"""`metaphorist export`: write a model folder from a finished run."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from metaphorist.errors import InputError
from metaphorist_training.recipes.loader import kind_module, run_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="RUN", help="the --run folder of `metaphorist train`")
    add("--output", type=Path, required=True, help="the model folder to write")
    add("--data", type=Path, default=Path("data"), help="from `metaphorist data` (default: data)")


def run(arguments: argparse.Namespace) -> int:
    export_run(arguments.folder, data=arguments.data, output=arguments.output)
    return 0


def export_run(run: Path, *, data: Path, output: Path) -> None:
    """The folder appears whole or not at all."""
    recipe = run_recipe(run)
    require_free(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output.parent, prefix=".export-") as scratch:
        partial = Path(scratch) / output.name
        partial.mkdir()
        kind_module(recipe.kind).export(recipe, data=data, run=run, output=partial)
        if output.exists():
            output.rmdir()
        partial.rename(output)
    print(f"Wrote {output}")


def require_free(output: Path) -> None:
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(f"{output} exists already. Delete it, or choose another --output.")
