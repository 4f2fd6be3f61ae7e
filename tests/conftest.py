import os
import shutil
from pathlib import Path

import pytest

from metaphorist import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


@pytest.fixture(scope="session")
def shared():
    """Reference material beside the checkout: `data/` as `metaphorist data` lays it out."""
    folder = Path(os.environ.get("METAPHORIST_TEST_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the labelled sets in {folder / 'data'}")
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. Only CI insists on having it."""

    def find(name):
        if path := shutil.which(name):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"needs {name}: see .ci/install-programs")

    return find
