"""Find metaphor in English text."""

import os
from importlib.metadata import version

# ONNX Runtime starts its telemetry as it is imported, unless this is set first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from metaphorist.detector import Detector
from metaphorist.errors import InputError, MetaphoristError, ModelError, SetupError

__all__ = ["Detector", "InputError", "MetaphoristError", "ModelError", "SetupError", "__version__"]
__version__ = version("metaphorist")
