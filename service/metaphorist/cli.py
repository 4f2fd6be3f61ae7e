"""The `metaphorist` command.

A subcommand is a module with `add_arguments(parser)` and `run(arguments) -> int`. Only the one
that is called gets imported, so serving never loads torch.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from metaphorist.errors import MetaphoristError, SetupError

_COMMANDS = {
    "serve": ("metaphorist.web.command", "Start the HTTP service."),
    "detect": ("metaphorist.corpus.command", "Find metaphors in files, folders or standard input."),
    "sample": (
        "metaphorist.corpus.study.validation.sample_command",
        "Draw words from an output folder, to label blind in a spreadsheet.",
    ),
    "data": (
        "metaphorist_training.datasets.command",
        "Download and verify the labelled data sets.",
    ),
    "train": ("metaphorist_training.recipes.train_command", "Train a model folder from a recipe."),
    "label": (
        "metaphorist_training.mrbert.label_command",
        "Label plain text with trained teachers, to distil them.",
    ),
    "export": (
        "metaphorist_training.recipes.export_command",
        "Write a model folder from a finished training run.",
    ),
    "evaluate": (
        "metaphorist_training.evaluation.command",
        "Score a model on a labelled sample, your own labels or a public set.",
    ),
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="metaphorist", description="Find metaphor in English.")
    parser.add_argument("--version", action="version", version=version("metaphorist"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, (module_name, summary) in _COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if words[:1] == [name]:
                module = _import_command(module_name)
                module.add_arguments(command)
                command.set_defaults(command=module)
        arguments = parser.parse_args(words)
        return int(arguments.command.run(arguments))
    except MetaphoristError as error:
        print(f"metaphorist: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _import_command(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if name.startswith("metaphorist_training."):
            raise SetupError.missing_extra("train", error) from error
        raise
