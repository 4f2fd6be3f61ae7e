"""Training, export and evaluation. Needs the `train` extra."""

import metaphorist  # noqa: F401  it switches ONNX Runtime's telemetry off, and so must come first
