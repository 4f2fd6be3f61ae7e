"""The real server around a real model, with faults that words in a request set off.

HOLD keeps its worker until the file named first on the command line exists. LATE does so after the
model has run, until that name exists with the suffix .late. FAIL raises an error that quotes the
text, and DIE ends the worker's thread. Settings come from the environment.
"""

import sys
import time
from pathlib import Path

from metaphorist import Detector
from metaphorist.web.settings import Settings
from metaphorist.web.transport.server import serve


def await_file(path):
    while not path.exists():
        time.sleep(0.01)


class FaultyModel:
    def __init__(self, model, gate):
        self.manifest = model.manifest
        self.device = model.device
        self.model = model
        self.gate = gate

    def score(self, batch, usage, **options):
        words = set(batch.forms)
        if "HOLD" in words:
            self.gate.with_suffix(".held").touch()
            await_file(self.gate)
        if "FAIL" in words:
            raise ValueError(f"cannot score {words}")
        if "DIE" in words:
            raise SystemExit
        outputs = self.model.score(batch, usage, **options)
        if "LATE" in words:
            await_file(self.gate.with_suffix(".late"))
        return outputs


if __name__ == "__main__":
    _, gate, _, port = sys.argv
    real = Detector.load("bilstm-crf")
    models = {"faulty": FaultyModel(real.models["bilstm-crf"], Path(gate))}
    sys.exit(
        serve(Settings.read(port=port), Detector(models, real.parser, real.lexicon, threads=1))
    )
