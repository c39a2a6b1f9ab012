"""The files of an ONNX model: on disk, or in a Hugging Face repository."""

import importlib
import logging
import re
import shutil
from pathlib import Path
from types import ModuleType

from sv.errors import InputError
from sv.io.folders import new_folder

HUB = "hf://"
MODEL_NAME = "final.onnx"
# How the model's protocol buffer spells the file of a tensor that is stored outside it: a key, a length and a name.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


def optional_import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"neural embeddings need {name}; run utils/setup.sh neural, or pip install onnxruntime huggingface_hub"
        ) from None


def companions(model: Path) -> list[str]:
    """The names of the files beside a model that hold its weights, if it does not hold them itself."""
    content = model.read_bytes()
    names = {content[m.end() : m.end() + m[1][0]].decode(errors="replace") for m in _LOCATION.finditer(content)}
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
