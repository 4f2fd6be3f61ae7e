"""The image's lock files."""

import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
IMAGE = {"sys_platform": "linux", "platform_system": "Linux", "python_version": "3.13"}
LOCKS = ("requirements.txt", "requirements-gpu.txt")


def pins(name):
    return dict(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "docker" / name).read_text(), re.M))


def test_the_lock_has_every_dependency_in_a_version_that_fits():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [Requirement(line) for line in project["dependencies"]]
    locked = pins("requirements.txt")
    unmet = [
        str(requirement)
        for requirement in wanted
        if not requirement.marker or requirement.marker.evaluate(IMAGE)
        for version in [locked.get(canonicalize_name(requirement.name))]
        if version is None or version not in requirement.specifier
    ]
    assert unmet == [], "Run: docker/lock"


def test_the_gpu_lock_changes_no_other_version():
    cpu, gpu = map(pins, LOCKS)
    assert "onnxruntime-gpu" in gpu
    assert cpu | gpu == gpu | cpu


@pytest.mark.parametrize("name", LOCKS)
def test_the_image_installs_each_lock_by_its_hashes_from_any_index(name):
    text = (ROOT / "docker" / name).read_text()
    assert len(re.findall(r"==\S+ \\\n +--hash=sha256:", text)) == len(pins(name))
    assert not re.search("://|index-url|find-links", text)
    dockerfile = (ROOT / "docker" / "Dockerfile").read_text()
    assert f"--require-hashes --requirement /locks/{name}" in dockerfile
    assert f"BASE=python:{IMAGE['python_version']}-" in dockerfile
