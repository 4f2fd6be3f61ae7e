"""ONNX Runtime sessions, and the device that they run on."""

import os
from pathlib import Path
from typing import Literal

import onnxruntime

from metaphorist.errors import ModelError, SetupError

Device = Literal["cpu", "cuda"]
DeviceChoice = Literal["auto", "cpu", "cuda"]

_CUDA = "CUDAExecutionProvider"
_CUDA_HELP = "Replace the onnxruntime package with onnxruntime-gpu, or use --device cpu."


def choose_device(choice: DeviceChoice) -> Device:
    """`auto` means CUDA where ONNX Runtime is built for it and a GPU driver is loaded."""
    if choice not in ("auto", "cpu", "cuda"):
        raise SetupError(f"There is no device {choice!r}. Choose auto, cpu or cuda.")
    has_provider = _CUDA in onnxruntime.get_available_providers()
    if choice == "cuda" and not has_provider:
        raise SetupError(f"CUDA was asked for, but this ONNX Runtime has none. {_CUDA_HELP}")
    if choice == "auto":
        has_gpu = os.name == "nt" or any(Path(p).exists() for p in ("/dev/nvidiactl", "/dev/dxg"))
        return "cuda" if has_provider and has_gpu else "cpu"
    return choice


def open_session(graph: Path, *, device: Device = "cpu") -> onnxruntime.InferenceSession:
    """A session that computes on its caller's thread, and that many threads may share.

    A stream of batches per core is faster than all cores on one batch.
    """
    if not graph.is_file():
        raise ModelError(
            f"{graph.parent} has no {graph.name}. If it is the `trained` folder of a run, write a "
            "model folder with: metaphorist export RUN --output FOLDER"
        )
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
    if device == "cpu":
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(graph, options, providers=[_CUDA])
    if _CUDA not in session.get_providers():
        raise SetupError("CUDA did not become active. Check the driver, or use --device cpu.")
    session.disable_fallback()
    return session
