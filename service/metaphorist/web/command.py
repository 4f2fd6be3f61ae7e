"""`metaphorist serve`."""

import argparse
from pathlib import Path

from metaphorist.detector import SHIPPED_MODELS, Detector
from metaphorist.errors import SetupError
from metaphorist.web.settings import Settings, flag_name
from metaphorist.web.transport.server import serve

_METAVARS = {
    "model": "FOLDER",
    "default_model": "NAME",
    "cors_origin": "ORIGIN",
    "api_key": "KEY",
    "domains": "FILE",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Each flag is also a variable: --max-body-bytes is METAPHORIST_MAX_BODY_BYTES."
    for name, field in Settings.model_fields.items():
        is_list = field.default == ()
        default = "" if field.default is None else f" Default: {field.default}."
        parser.add_argument(
            flag_name(name),
            action="append" if is_list else "store",
            metavar=_METAVARS.get(name, "N" if isinstance(field.default, int | None) else None),
            help=f"{field.description}{' May be repeated.' if is_list else default}",
        )


def run(arguments: argparse.Namespace) -> int:
    flags = {name: getattr(arguments, name) for name in Settings.model_fields}
    settings = Settings.read(**{name: value for name, value in flags.items() if value is not None})
    return serve(settings, _load_detector(settings))


def _load_detector(settings: Settings) -> Detector:
    """The shipped models and the given folders. A folder of the same name takes a model's place."""
    added = [Path(source).resolve() for source in settings.model if source not in SHIPPED_MODELS]
    shipped = [name for name in SHIPPED_MODELS if all(folder.name != name for folder in added)]
    detector = Detector.load(
        *shipped,
        *added,
        parser=settings.parser,
        device=settings.device,
        threads=settings.threads,
        domains=settings.domains,
    )
    if settings.default_model not in detector.models:
        raise SetupError(
            f"The default model, {settings.default_model}, is not loaded. "
            f"Choose one of {', '.join(detector.models)}, or add its folder with --model."
        )
    detector.default_model = settings.default_model
    for name in detector.models:  # a model that cannot run stops the start, not a user's request
        detector.detect("The engine warms up.", model=name)
    return detector
