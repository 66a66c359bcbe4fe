"""Pixels or words to vectors, through pretrained networks on ONNX Runtime."""
