"""Find metaphor in English text."""

from metaphorist.detector import Detector
from metaphorist.errors import InputError, MetaphoristError, ModelError, SetupError

__all__ = ["Detector", "InputError", "MetaphoristError", "ModelError", "SetupError"]
