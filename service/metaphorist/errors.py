"""Errors that a user can act on.

MetaphoristError
├── InputError    a request, an argument or a data file is wrong
├── ModelError    a model folder is missing, damaged or too new
└── SetupError    a setting, a device or an extra is not usable
"""


class MetaphoristError(Exception):
    """The message gives the cause and the way out, and never quotes a user's text."""


class InputError(MetaphoristError):
    """`code` is stable, for programs; `field` names the request field at fault."""

    def __init__(
        self, message: str, *, code: str = "invalid_input", field: str | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.field = field


class ModelError(MetaphoristError):
    pass


class SetupError(MetaphoristError):
    @classmethod
    def missing_extra(cls, extra: str, cause: ImportError) -> "SetupError":
        return cls(
            f"{cause.name} is not installed. In a clone of metaphorist, "
            f'run: pip install ".[{extra}]"'
        )
