"""ONNX Runtime sessions, and the device that they run on."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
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


def open_session(
    graph: Path,
    *,
    device: Device = "cpu",
    threads: int = 1,
    shared: Mapping[str, onnxruntime.OrtValue] = {},
) -> onnxruntime.InferenceSession:
    """A session that many threads may share. The caller's is one of its `threads`.

    While there is work for all cores, a stream of batches on each is faster than sharing a batch.
    On the CPU it reads the `shared` weights in place of its own, so they must outlive it.
    """
    if not graph.is_file():
        raise ModelError(
            f"{graph.parent} has no {graph.name}. If it is the `trained` folder of a run, write a "
            "model folder with: metaphorist export RUN --output FOLDER"
        )
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # when a run ends
    options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
    if device == "cpu":
        for name, value in shared.items():
            options.add_initializer(name, value)
        _register_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    onnxruntime.preload_dlls()
    session = onnxruntime.InferenceSession(graph, options, providers=[_CUDA])
    if _CUDA not in session.get_providers():
        raise SetupError("CUDA did not become active. Check the driver, or use --device cpu.")
    session.disable_fallback()
    return session


@cache
def _register_arena() -> None:
    """One arena of working memory for all sessions, where each would grow its own."""
    arena, default = (
        onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR,
        onnxruntime.OrtMemType.DEFAULT,
    )
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, default)
    with suppress(RuntimeError):  # the program has registered one, which will do
        onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
