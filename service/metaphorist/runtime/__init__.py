"""ONNX Runtime sessions, model folders and batches."""
