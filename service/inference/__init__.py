"""Model folders, and running them in ONNX Runtime."""
