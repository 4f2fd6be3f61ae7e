"""The float16 graph on CUDA beside the int8 graph on the CPU. Needs onnxruntime-gpu.

python -m benchmarks.gpu --data data --text data/state-of-the-union
"""

import argparse
import time
from pathlib import Path

import numpy as np

from metaphorist import Detector
from metaphorist.mrbert.model import GRAPH_FILES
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
    parser.add_argument("--model", type=Path, default=shipped_folder("mrbert"))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--text", type=Path, required=True, help="a folder of .txt files")
    arguments = parser.parse_args()
    examples = read_set("gao-test", arguments.data)
    labels = [label for example in examples for label in example.labels]
    texts = [path.read_text("utf-8") for path in sorted(arguments.text.glob("*.txt"))]
    found = []
    for device, threads in (("cuda", 2), ("cuda", 4), ("cuda", None), ("cpu", None)):
        detector = Detector.load(arguments.model, device=device, threads=threads)
        reply = detector.detect(tokens=[example.tokens for example in examples])
        sentences = reply["documents"][0]["sentences"]
        scores = np.array([token["probability"] for s in sentences for token in s["tokens"]])
        found.append(scores >= reply["threshold"])
        started = time.perf_counter()
        words = sum(document["n_words"] for document in detector.detect(texts=texts)["documents"])
        speed = words / (time.perf_counter() - started)
        f1 = 100 * f1_at(scores, labels, reply["threshold"])
        print(
            f"{device}, {detector.threads} threads: F1 {f1:.2f}, {speed:,.0f} words/s", flush=True
        )
    print(f"Labels agree on {(found[0] == found[-1]).mean():.2%} of the tokens.")
    assert_all_on_cuda(arguments.model)


if __name__ == "__main__":
    main()
