"""The files of an ONNX model, and the optional packages that read them."""

import importlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from sv.errors import InputError
from sv.io.folders import new_folder

MODEL_NAME = "final.onnx"


def optional_import(name: str) -> ModuleType:
    """A package of the extra `neural`, without telemetry, which would otherwise start during the import."""
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"neural networks need {name}; run utils/setup.sh neural, or pip install onnx onnxruntime huggingface_hub"
        ) from None


@contextmanager
def one_line(what: str) -> Iterator[None]:
    """Report a failure of onnx or onnxruntime as bad input."""
    try:
        yield
    except Exception as error:  # Their errors have no other base in common.
        raise InputError(f"{what}: {' '.join(str(error).split()).rpartition(' : ')[2][:300]}") from None


def all_nodes(proto: Any) -> Iterator[Any]:
    """The nodes of an onnx.ModelProto, with those of its functions, branches and loops."""
    bodies = [proto.graph, *proto.functions]
    while bodies:
        for node in bodies.pop().node:
            bodies += [each.g for each in node.attribute if each.HasField("g")]
            yield node


def companions(model: Path) -> list[str]:
    """The names of the files beside a model that hold its weights, if it does not hold them itself."""
    content = model.read_bytes()
    if b"location" not in content:  # The key of any such name. Most models are spared the slow import of onnx.
        return []
    onnx = optional_import("onnx")
    with one_line(f"{model} is not a usable ONNX model"):
        proto = onnx.load_from_string(content)
    attributes = [each for node in all_nodes(proto) for each in node.attribute]
    tensors = [*proto.graph.initializer, *(t for each in attributes for t in (each.t, *each.g.initializer))]
    names = {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    for name in names:
        if name.startswith("/") or ".." in name.split("/") or not name.isprintable():
            raise InputError(f"{model} keeps weights in {name!r}, outside its own folder; export it as one file")
    return sorted(names)


def copy_model(model: Path, folder: Path) -> None:
    """Make a folder that holds the model as `MODEL_NAME`, with its companions."""
    with new_folder(folder) as out:
        for name, source in {MODEL_NAME: model, **{name: model.parent / name for name in companions(model)}}.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, out / name)
