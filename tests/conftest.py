import os
import shutil
from pathlib import Path

import pytest

from metaphorist import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


class Uncommitted:
    """`shared / "data"` is that path in the first of the folders to have it, or else a skip."""

    def __init__(self, folders):
        self.folders = folders

    def __truediv__(self, name):
        for folder in self.folders:
            if (folder / name).exists():
                return folder / name
        if name == "data":
            way = "run `metaphorist data` in the checkout"
        else:
            way = "put it in the checkout"
        return pytest.skip(f"needs {name}: {way}, or name its parent in METAPHORIST_TEST_SHARED")


@pytest.fixture(scope="session")
def shared():
    """Finds what is not ours to commit, such as the `data` that `metaphorist data` writes."""
    checkout = Path(__file__).parents[1]
    named = os.environ.get("METAPHORIST_TEST_SHARED")
    return Uncommitted([Path(named)] if named else [checkout, checkout.parent / "shared"])


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. Only CI insists on having it."""

    def find(name):
        if path := shutil.which(name):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"needs {name}: see .ci/install-programs")

    return find
