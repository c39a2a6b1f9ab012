#!/usr/bin/env python3
"""Copy or download an ONNX model, with any files of weights, into a new folder.

Usage: copy_model.py <model> <folder-out>
"""

from pathlib import Path

from sv import cli
from sv.network.files import copy_model, find_model


def main(model: str, folder: str) -> None:
    copy_model(find_model(model), Path(folder))


if __name__ == "__main__":
    cli.run(main, echo=False)
