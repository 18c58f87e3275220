"""Runs an ONNX graph on any array library that fills in a small table of operations."""
