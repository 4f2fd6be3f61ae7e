import csv
import json
import random
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

from metaphorist.cli import main

SUBJECTS = ["Prices", "Our hopes", "The committee", "Zoë", "Critics", "The rivers"]
PREDICATES = ["soared", "drowned in debt", "absorbed the costs", "attacked the plan", "slept"]


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def documents(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def texts(self):
        """Each document's tokens, joined by spaces."""
        return [
            " ".join(token["text"] for s in document["sentences"] for token in s["tokens"])
            for document in self.documents
        ]


@pytest.fixture
def detect(tmp_path, monkeypatch, capsysbinary):
    """Runs `metaphorist detect` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main(["detect", *map(str, words)])
        out, err = capsysbinary.readouterr()
        return Outcome(status, out.decode(), err.decode())

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def table(tmp_path):
    def read(name):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def contents(tmp_path):
    """The files that a user sees in a folder."""

    def read(name):
        folder = tmp_path / name
        files = (p for p in folder.rglob("*") if p.is_file() and ".metaphorist" not in p.parts)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}

    return read


@pytest.fixture
def sentences():
    def make(count):
        pick = random.Random(count).choice
        return [
            f"{pick(SUBJECTS)} {pick(PREDICATES)} in {1900 + number % 100}, and {pick(PREDICATES)}."
            for number in range(count)
        ]

    return make


@pytest.fixture
def start(tmp_path):
    """Starts `metaphorist detect` as a process, which does not outlive the test."""
    processes = []

    def start(*words, **options):
        command = [sys.executable, "-m", "metaphorist", "detect", *words]
        processes.append(subprocess.Popen(command, cwd=tmp_path, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def wait_for_draft(tmp_path):
    """Waits until a running job has written so many bytes of one result."""

    def wait(process, folder, size):
        deadline = time.monotonic() + 120
        while process.poll() is None and time.monotonic() < deadline:
            try:
                if any(p.stat().st_size > size for p in tmp_path.glob(f"{folder}/.*/*.part")):
                    return
            except FileNotFoundError:  # it has just been published
                pass
            time.sleep(0.01)
        pytest.fail("the job ended or stalled first")

    return wait
