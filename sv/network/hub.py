"""Getting a model: from a path, from a Hugging Face repository or, offline, from the folder that SV_MODELS names."""

import hashlib
import logging
import os
import re
from pathlib import Path
from typing import NamedTuple

from sv.errors import InputError
from sv.io.kaldi.objects import read_matrix
from sv.network.conventions import NetworkSettings
from sv.network.files import companions, optional_import
from sv.network.probe import probe, probes_agree
from sv.network.runner import Network

log = logging.getLogger(__name__)

HUB = "hf://"
CAMPPLUS_PROBE = Path(__file__).with_name("campplus.mat")  # What `probe` gives for CAM++.


class HubFile(NamedTuple):
    """A file in a repository. A network that the toolkit relies on is pinned by the last two."""

    repository: str
    name: str
    revision: str | None = None
    sha256: str = ""

    @property
    def address(self) -> str:
        return f"{HUB}{self.repository}/{self.name}"


CAMPPLUS = HubFile(
    "csukuangfj/speaker-embedding-models",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
)


def _download(file: HubFile, advice: str) -> Path:
    """Once, into Hugging Face's cache, with its progress bar. A pinned file that is there needs no connection."""
    hub = optional_import("huggingface_hub")
    hub.logging.set_verbosity_error()  # It warns of every retry.
    try:
        if not hub.try_to_load_from_cache(file.repository, file.name, revision=file.revision):
            log.info("Downloading %s; this happens once", file.address)
        path = Path(hub.hf_hub_download(file.repository, file.name, revision=file.revision))
    except Exception as error:  # Its own errors and those of its HTTP client have no other base in common.
        cause = re.split(r"\.\s|\n", str(error.__cause__ or error).strip())[0]
        raise InputError(f"cannot download {file.address}: {cause}; fetch the file another way, and {advice}") from None
    if file.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != file.sha256:
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        raise InputError(f"the download of {file.address} has the wrong checksum, and was removed; try again")
    return path


def candidates(pinned: HubFile) -> list[Path]:
    """The files that may be this network: all in SV_MODELS if that is set, and otherwise the download."""
    if not (folder := os.environ.get("SV_MODELS")):
        return [_download(pinned, "set SV_MODELS to its folder")]
    if not os.path.isdir(folder):
        raise InputError(f"SV_MODELS is {folder}, which is not a folder")
    return sorted(path for path in Path(folder).iterdir() if path.suffix.lower() == ".onnx")


def is_campplus(network: Network) -> bool:
    return probes_agree(probe(network), read_matrix(CAMPPLUS_PROBE))


def open_campplus(settings: NetworkSettings) -> Network:
    """The default network, which is recognised by what it computes. So any export of its weights serves."""
    optional_import("onnxruntime")
    refusals = []
    for file in candidates(CAMPPLUS):
        try:
            if is_campplus(network := Network(file, settings)):
                return network
            refusals.append(f"{file} computes other embeddings")
        except InputError as error:
            refusals.append(str(error).partition(";")[0])
    found = "; ".join(refusals) or "SV_MODELS has no .onnx file"
    raise InputError(f"the network CAM++ is needed, but {found}; put {CAMPPLUS.address} in the folder SV_MODELS")


def _fetch(address: str) -> Path:
    if not (match := re.fullmatch(rf"{HUB}([^/]+/[^/]+)/(.+)", address)):
        raise InputError(f"{address} names no file; write {HUB}<owner>/<repository>/<file>")
    repository, file = match.groups()
    model = _download(HubFile(repository, file), "give its path")
    for name in companions(model):
        _download(HubFile(repository, Path(file).parent.joinpath(name).as_posix()), "put it beside the model")
    return model


def find_model(name: str) -> Path:
    """The file of a model, with all that it needs beside it."""
    if name == CAMPPLUS.address:
        return open_campplus(NetworkSettings()).model
    model = _fetch(name) if name.startswith(HUB) else Path(name)
    if not model.is_file():
        raise InputError(f"no such model: {name}; give an ONNX file, or {HUB}<owner>/<repository>/<file>")
    for missing in (file for file in companions(model) if not (model.parent / file).is_file()):
        raise InputError(f"{name} keeps its weights in {missing}, which is not beside it")
    return model
