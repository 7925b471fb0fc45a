"""The trainers, their checkpoints, and export to ONNX."""
