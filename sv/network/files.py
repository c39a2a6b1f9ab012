"""The files of an ONNX model: on disk, or in a Hugging Face repository."""

import importlib
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from sv.errors import InputError
from sv.io.folders import new_folder

HUB = "hf://"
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


def _download(address: str) -> Path:
    if not (match := re.fullmatch(rf"{HUB}([^/]+/[^/]+)/(.+)", address)):
        raise InputError(f"{address} names no file; write {HUB}<owner>/<repository>/<file>")
    hub, (repository, file) = optional_import("huggingface_hub"), match.groups()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It warns of every retry.
    try:
        model = Path(hub.hf_hub_download(repository, file))
        for name in companions(model):
            hub.hf_hub_download(repository, Path(file).parent.joinpath(name).as_posix())
    except Exception as error:  # Its own errors and those of its HTTP client have no other base in common.
        cause = re.split(r"\.\s|\n", str(error).strip())[0]
        raise InputError(f"cannot download {address}: {cause}; fetch the file another way, and give its path") from None
    return model


def find_model(name: str) -> Path:
    """The file of a model, with all that it needs beside it. One in a repository is downloaded once, into a cache."""
    model = _download(name) if name.startswith(HUB) else Path(name)
    if not model.is_file():
        raise InputError(f"no such model: {name}; give an ONNX file, or {HUB}<owner>/<repository>/<file>")
    for missing in (file for file in companions(model) if not (model.parent / file).is_file()):
        raise InputError(f"{name} keeps its weights in {missing}, which is not beside it")
    return model


def copy_model(model: Path, folder: Path) -> None:
    """Make a folder that holds the model as `MODEL_NAME`, with its companions."""
    with new_folder(folder) as out:
        for name, source in {MODEL_NAME: model, **{name: model.parent / name for name in companions(model)}}.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, out / name)
