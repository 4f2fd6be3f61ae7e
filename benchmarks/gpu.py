"""Through HTTP, the float16 graph on CUDA beside int8 on all cores. Needs onnxruntime-gpu.

python -m benchmarks.gpu --data data --texts FOLDER
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.cores import requests, words_per_s
from benchmarks.service import Service
from benchmarks.traffic import DEFAULT_TEXTS, Texts
from metaphorist.mrbert.model import GRAPH_FILES
from metaphorist.runtime.host import usable_cores
from metaphorist.runtime.manifest import shipped_folder
from metaphorist_training.datasets.sets import read_set
from metaphorist_training.evaluation.calibration import f1_at


def assert_all_on_cuda(folder: Path) -> None:
    import onnxruntime  # after metaphorist, which switches off its telemetry

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    onnxruntime.InferenceSession(folder / GRAPH_FILES["cuda"], options, ["CUDAExecutionProvider"])
    print("No node is left on the CPU.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="from `metaphorist data`")
    parser.add_argument("--texts", type=Path, default=DEFAULT_TEXTS, help="a folder of .txt files")
    parser.add_argument("--device", action="append", help="default: cuda, then cpu")
    arguments = parser.parse_args()
    devices, cores = arguments.device or ["cuda", "cpu"], usable_cores()
    examples = read_set("vua-test", arguments.data)
    labels = np.array([label for example in examples for label in example.labels], np.float32)
    known = ~np.isnan(labels)
    texts = Texts(arguments.texts)
    found = []
    for device in devices:
        for workers in sorted({1, max(cores // 4, 1), max(cores // 2, 1), cores}):
            with Service("--device", device, "--workers", str(workers)) as service:
                reply = service.detect(tokens=[example.tokens for example in examples])
                count = cores * (16 if device == "cuda" else 4)
                _, speed = (
                    words_per_s(
                        [service], requests(texts, "mrbert", count, first=first), clients=2 * cores
                    )
                    for first in (0, count)
                )
            sentences = reply["documents"][0]["sentences"]
            scores = np.array([token["probability"] for s in sentences for token in s["tokens"]])
            found.append(scores >= reply["threshold"])
            f1 = 100 * f1_at(scores[known], labels[known], reply["threshold"])
            print(f"{device}, {workers} workers: F1 {f1:.2f}, {speed:,.0f} words/s", flush=True)
    print(f"Labels agree on {(found[0] == found[-1]).mean():.2%} of the tokens.")
    if "cuda" in devices:
        assert_all_on_cuda(shipped_folder("mrbert"))


if __name__ == "__main__":
    main()
