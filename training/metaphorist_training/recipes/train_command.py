"""`metaphorist train`: follow a recipe to a model folder."""

import argparse
import json
from contextlib import suppress
from pathlib import Path

from metaphorist.errors import InputError, MetaphoristError
from metaphorist_training.recipes.export_command import export_run, require_free
from metaphorist_training.recipes.loader import claim_run, kind_module, read_recipe, shipped_recipes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", help=f"a TOML file, or one of: {', '.join(shipped_recipes())}")
    add("--data", type=Path, default=Path("data"), help="from `metaphorist data` (default: data)")
    add("--labels", type=Path, help="your own labelled file, for the fine-tune recipe")
    add("--output", type=Path, help="the model folder to write (default: RUN/NAME)")
    add("--run", type=Path, help="checkpoints; a killed run resumes here (default: runs/NAME)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as in schedule.seed=2")
    add("--parser", help="embedded, stanza, stanza:FOLDER or a folder, instead of the recipe's")
    add("--no-export", action="store_true", help="stop after training, as a teacher may")


def run(arguments: argparse.Namespace) -> int:
    flags = {"labels": arguments.labels, "parser": arguments.parser}
    settings = [f"{key}={json.dumps(str(value))}" for key, value in flags.items() if value]
    recipe = read_recipe(arguments.recipe, arguments.set + settings)
    name = arguments.output.name if arguments.output else Path(arguments.recipe).stem
    folder = arguments.run or Path("runs") / name
    output = arguments.output or folder / name
    if not arguments.no_export:
        require_free(output)
        if output.resolve() == folder.resolve():
            raise InputError(
                f"The run needs {folder} for itself. Choose another --output or --run."
            )
    claim_run(folder, recipe)
    module = kind_module(recipe.kind)
    # Other recipes' runs are the start of later stages.
    is_scratch = recipe.kind == "fine-tune" and not arguments.run and not arguments.no_export
    try:
        module.train(recipe, data=arguments.data, run=folder)
    except MetaphoristError:
        if is_scratch and len([*folder.iterdir()]) == 1:  # its recipe, and nothing to resume
            _forget(folder)
        raise
    if not arguments.no_export:
        export_run(folder, data=arguments.data, output=output)
    if is_scratch:
        module.clear(folder)
        _forget(folder)
    return 0


def _forget(folder: Path) -> None:
    """The run and `runs/` stay if anything else is in them, such as the model."""
    (folder / "recipe.json").unlink()
    with suppress(OSError):
        folder.rmdir()
        folder.parent.rmdir()
