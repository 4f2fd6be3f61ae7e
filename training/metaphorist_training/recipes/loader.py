"""Reading a recipe, and keeping it with its run."""

import importlib
import json
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel, ValidationError

from metaphorist.errors import InputError, SetupError

_KINDS = {
    "mrbert": "mrbert.recipe",
    "teacher": "mrbert.teacher",
    "bilstm-crf": "bilstm_crf.recipe",
    "parser": "parser.recipe",
    "fine-tune": "mrbert.fine_tune",
}
_RUN_RECIPE = "recipe.json"
_HARMLESS = {"schedule": {"workers", "checkpoint_every_s"}}  # a run may resume with these changed


def shipped_recipes() -> dict[str, Path]:
    folder = Path(str(resources.files("metaphorist_training.recipes")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_recipe(source: str, settings: Sequence[str] = ()) -> Any:
    """`source` is a shipped recipe's name or a file; a setting is like `schedule.seed=2`."""
    path = shipped_recipes().get(source, Path(source))
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read the recipe {path}: {error.strerror}. "
            f"The shipped ones are {', '.join(shipped_recipes())}."
        ) from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    for setting in settings:
        key, _, value = setting.partition("=")
        *tables, name = key.strip().split(".")
        table = fields
        for part in tables:
            table = table.setdefault(part, {})
        try:
            table[name] = json.loads(value)
        except ValueError:
            table[name] = value  # a string needs no quotes
    return _validate(fields, path)


def kind_module(kind: str) -> ModuleType:
    """It has `Recipe`, `train(recipe, data, run)` and `export(recipe, data, run, output)`."""
    try:
        return importlib.import_module(f"metaphorist_training.{_KINDS[kind]}")
    except ImportError as error:
        raise SetupError.missing_extra("train", error) from error


def claim_run(run: Path, recipe: BaseModel) -> None:
    """Record the recipe, and refuse to resume a run that another one began."""
    path = run / _RUN_RECIPE
    has_begun = path.exists() and any(other != path for other in run.iterdir())
    ours = recipe.model_dump(exclude=_HARMLESS)
    if has_begun and run_recipe(run).model_dump(exclude=_HARMLESS) != ours:
        raise InputError(
            f"{run} holds a run of another recipe. Delete it, or choose another --run."
        )
    run.mkdir(parents=True, exist_ok=True)
    path.write_text(recipe.model_dump_json(indent=2), "utf-8")


def run_recipe(run: Path) -> Any:
    path = run / _RUN_RECIPE
    if not path.exists():
        raise InputError(f"{run} is not a training run: it has no {_RUN_RECIPE}.")
    return _validate(json.loads(path.read_bytes()), path)


def _validate(fields: dict[str, Any], path: Path) -> Any:
    if str(fields.get("kind")) not in _KINDS:
        raise InputError(f"{path}: kind must be one of {', '.join(_KINDS)}.")
    try:
        return kind_module(fields["kind"]).Recipe.model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {'; '.join(faults)}") from error
