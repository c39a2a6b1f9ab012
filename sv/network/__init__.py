"""Pretrained speaker networks in ONNX: getting their files, telling which features they take, and running them."""
