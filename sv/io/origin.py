"""What an output was made with, kept beside it in `<file>.json`, so that tools can refuse files that do not match."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.kaldi.specifiers import is_specifier, parse_rspecifier
from sv.io.streams import Name, first_of_each_run, is_output_file, split_offset, split_range
from sv.io.text import read_blocks, read_json, split_lines, write_json

if TYPE_CHECKING:  # The launchers import this module, and start without NumPy.
    from sv.arrays import FloatArray

Origin = dict[str, str]

_KIND, _VERSION = "sv-origin", 1
_SAMPLES, _SAMPLE_BYTES = 16, 8192


def digest(*arrays: "FloatArray") -> str:
    """A short hash of the shapes and float32 values of arrays."""
    state = hashlib.sha256()
    for array in arrays:
        state.update(repr(array.shape).encode() + array.astype("<f4").tobytes())
    return state.hexdigest()[:12]


def fingerprint(path: Name) -> str:
    """A hash of a file's size and of evenly spaced pieces of it. Unlike a date, it survives copying."""
    size = os.path.getsize(path)
    state = hashlib.sha256(str(size).encode())
    with open(path, "rb") as stream:
        for sample in range(_SAMPLES):
            stream.seek(max(0, size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            state.update(stream.read(_SAMPLE_BYTES))
    return state.hexdigest()[:24]


def _sidecar(name: Name) -> Path:
    return Path(f"{os.path.realpath(name)}.json")


def _is_ours(sidecar: Path) -> bool:
    with open(sidecar, "rb") as stream:
        return _KIND.encode() in stream.read(100)


def record_origin(name: Name, stream: IO[bytes], origin: Origin | None) -> None:
    """Write the sidecar of an output that is complete but still open, so that it never appears without one."""
    if not origin or not is_output_file(name):
        return
    sidecar = _sidecar(name)
    if sidecar.exists() and sidecar.stat().st_size and not _is_ours(sidecar):
        raise InputError(f"{sidecar} would be overwritten with the settings of {name}; move it, or choose another name")
    stream.flush()
    write_json(sidecar, _KIND, _VERSION, {"content": fingerprint(stream.name), "origin": origin})


def _with_omissions(origin: Origin) -> Origin:
    """Say what was not done, since a key that only one side has cannot be compared."""
    if "anchors" in origin:
        return {"transform": "none"} | origin
    return {"anchors": "none"} | origin if "relevance" in origin else origin


def _file_origin(path: str) -> Origin:
    sidecar = _sidecar(path)
    if not (os.path.isfile(path) and os.path.isfile(sidecar) and _is_ours(sidecar)):
        return {}
    document = read_json(sidecar, _KIND, _VERSION)
    origin = document.get("origin")
    if not isinstance(origin, dict) or not all(isinstance(value, str) for value in origin.values()):
        raise InputError(f"{sidecar}: damaged; make {path} again")
    return _with_omissions(origin) if document.get("content") == fingerprint(path) else {}


def scp_files(scp: str, jobs: JobSettings | None = None) -> list[str]:
    """The files that an scp, or one job's share of it, points into. A pipe is not read, and gives none."""
    if not os.path.isfile(scp):
        return []
    blocks: Iterable[str] = (block for _, block in read_blocks(scp, at_once=True))
    if jobs:
        share = jobs.share([line for block in blocks for line in split_lines(block) if line])
        blocks = ["\n".join([*share, ""])]
    firsts = (line for block in blocks for line in split_lines(first_of_each_run(block)))
    values = (value for line in firsts for value in line.split(None, 1)[1:])  # A faulty line is its reader's to name.
    return list(dict.fromkeys(split_offset(split_range(value)[0])[0] for value in values))


def origin_of(name: Name, jobs: JobSettings | None = None) -> Origin:
    """The origin of a file or table. It is empty for pipes, and for files that another program wrote."""
    if isinstance(name, Path) or not is_specifier(name):
        return _file_origin(split_offset(name)[0])
    spec = parse_rspecifier(name)
    if spec.kind == "ark":
        return _file_origin(split_offset(spec.target)[0])
    return agree_in_projection(*((path, _file_origin(path)) for path in scp_files(spec.target, jobs)))


def agree(*sources: tuple[str, Origin]) -> Origin:
    """Merge named origins. Two that give one key different values are an error."""
    merged: dict[str, tuple[str, str]] = {}
    for name, origin in sources:
        for key, value in origin.items():
            first_name, first_value = merged.setdefault(key, (name, value))
            if value != first_value:
                raise InputError(
                    f"{first_name} was made with {key}={first_value} but {name} with {key}={value}; "
                    "make one of them again to match the other"
                )
    return {key: value for key, (_, value) in merged.items()}


def _with_projection(origin: Origin) -> Origin:
    """What our tools make from a UBM is known to be unprojected, unless it names a NAP."""
    return {"nap": "none"} | origin if "ubm" in origin else origin


def agree_in_projection(*sources: tuple[str, Origin]) -> Origin:
    """As `agree`, but projected vectors do not match unprojected ones."""
    merged = agree(*sources)
    agree(*((name, _with_projection(origin)) for name, origin in sources))
    return merged


def common_origin(*names: Name) -> Origin:
    """The merged origin of files and tables that must match, though only some of them may be projected."""
    return agree(*((str(name), origin_of(name)) for name in names))


def vector_origin(*names: Name) -> Origin:
    """The merged origin of vectors that are compared with each other, and so must be projected alike."""
    return agree_in_projection(*((str(name), origin_of(name)) for name in names))


def projected_origin(nap_name: Name, nap: "FloatArray", *names: Name) -> Origin:
    """The origin of tables after this NAP. Projecting twice changes nothing, so some may have had it already."""
    step, sources = digest(nap), [(str(nap_name), origin_of(nap_name))]
    for name in names:
        origin = origin_of(name)
        *earlier, last = origin.get("nap", "").split("+")
        sources.append((str(name), origin | {"nap": "+".join(earlier) or "none"} if last == step else origin))
    origin = agree_in_projection(*sources)
    steps = [name for name in (origin.pop("nap", "none"), step if len(nap) else "none") if name != "none"]
    return origin | {"nap": "+".join(steps)} if steps else origin


def check_svm_origin(svms: Name, vectors: Name) -> None:
    """SVMs trained after NAP score vectors with or without it, but SVMs trained without it need plain vectors."""
    trained, scored = _with_projection(origin_of(svms)), origin_of(vectors)
    if "nap" in scored and trained.get("nap", "").startswith(f"{scored['nap']}+"):
        del scored["nap"]
    agree((str(svms), trained), (str(vectors), scored))


def postprocessed_origin(origin: Origin, postprocessing: str) -> Origin:
    """The origin of features after this post-processing."""
    steps = [step for step in (origin.get("postprocess", "none"), postprocessing) if step != "none"]
    return origin | {"postprocess": "+".join(steps) or "none"}
