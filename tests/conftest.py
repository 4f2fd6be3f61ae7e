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
    """The folder with the `data` that `metaphorist data` writes: by default, the checkout."""
    checkout = Path(__file__).parents[1]
    named = os.environ.get("METAPHORIST_TEST_SHARED")
    for folder in [Path(named)] if named else [checkout, checkout.parent / "shared"]:
        if (folder / "data").is_dir():
            return folder
    return pytest.skip(
        "needs the labelled sets: run `metaphorist data` in the checkout, "
        "or set METAPHORIST_TEST_SHARED to the folder that holds their `data`"
    )


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. Only CI insists on having it."""

    def find(name):
        if path := shutil.which(name):
            return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"needs {name}: see .ci/install-programs")

    return find


@pytest.fixture(scope="module")
def browser(program):
    program("chromium")
    from benchmarks.screenshot import open_chromium  # Playwright is slow to import

    with open_chromium() as browser:
        yield browser
