"""What a tool's output may replace, so that a forgotten or swapped argument destroys nothing.

A tool annotates each output with one of the types at the end of this file, and `sv.cli` checks them before any work.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from sv.errors import InputError
from sv.io.kaldi.specifiers import is_specifier, parse_rspecifier, parse_wspecifier
from sv.io.origin import fingerprint, origin_of, scp_files
from sv.io.streams import is_output_file, split_offset

_HEAD_BYTES = 8192
_NUMBER = rb"[-+.0-9eE]+"
_ARRAY = rb"(\0B[FDC][MV]|\s*\[)"


class Kind(NamedTuple):
    """A kind of file: what messages call it, and a pattern of how it starts."""

    name: str
    start: bytes


_SCP = Kind("an archive's scp", rb"\S+ .+:\d+\s*\n")


@dataclass(frozen=True)
class Output:
    """Marks an argument or option as something that a tool writes.

    Args:
        kind: The only kind of file that it may replace.
        entry_kind: For a table, the kind of one entry, which `scp:` writes to a file of its own.
        step: The key that the tool adds to a table's origin. A table with it may not replace one without it.
        signed: Nothing in the file tells it from the tool's input, so it replaces only what this tool wrote.
        in_place: It may replace the table that it is a copy of.
    """

    kind: Kind
    entry_kind: Kind | None = None
    step: str = ""
    signed: bool = False
    in_place: bool = False

    def files(self, name: str) -> list[tuple[str, Kind]]:
        """The regular files that this argument names, and the kind of each."""
        files = [(name, self.kind)]
        if self.entry_kind and name:
            spec = parse_wspecifier(name)
            if spec.ark is None:
                files = [(path, self.entry_kind) for path in scp_files(str(spec.scp))]
            else:
                files = [(spec.ark, self.kind), (spec.scp or "", _SCP)]
        return [(path, kind) for path, kind in files if "\0" not in path and is_output_file(path)]


def _files_read(name: str) -> Iterator[str]:
    """The file that an argument names, and then the files that it points into."""
    if not is_specifier(name):
        yield split_offset(name)[0]
        return
    spec = parse_rspecifier(name)
    yield split_offset(spec.target)[0]
    if spec.kind == "scp":
        yield from scp_files(spec.target)


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _signature(path: str, program: str) -> tuple[Path, bytes]:
    """The hidden file that says which tool wrote `path`, and what it must hold."""
    file = Path(os.path.realpath(path))
    return file.with_name(f".{file.name[:200]}.by"), f"{program} {fingerprint(file)}\n".encode()


def _has_step(name: str, step: str) -> bool:
    return origin_of(name).get(step, "none") != "none"


def _fault(output: Output, path: str, kind: Kind, inputs: Sequence[str], program: str) -> str | None:
    """Why an existing file does not look like the result of an earlier run."""
    with open(path, "rb") as stream:
        if not re.match(kind.start, stream.read(_HEAD_BYTES)):
            return f"it is not {kind.name}"
    if output.signed:
        file, signature = _signature(path, program)
        if not file.is_file() or file.read_bytes() != signature:
            return f"{program} did not write it"
    if output.step and kind != _SCP and not _has_step(path, output.step):
        for name in filter(is_specifier, inputs):
            if _has_step(name, output.step):
                return f"{name} has been through {program} and it has not"
    return None


def check_outputs(outputs: Sequence[tuple[str, Output]], inputs: Sequence[str], program: str) -> None:
    """Refuse an output that is named twice, is also an input, or would replace a file of another kind."""
    files = [(output, path, kind) for name, output in outputs for path, kind in output.files(name)]
    written: set[str] = set()
    for _, path, _ in files:
        if (real := os.path.realpath(path)) in written:
            raise InputError(f"two outputs cannot both go to '{path}'")
        written.add(real)
    files = [(output, path, kind) for output, path, kind in files if os.path.isfile(path) and os.path.getsize(path)]
    replaced = {_identity(path): (output, path) for output, path, _ in files}
    for name in inputs if files else ():
        identities = [identity for identity in map(_identity, _files_read(name)) if identity]
        for output, path in (replaced[identity] for identity in identities if identity in replaced):
            if not (output.in_place and identities[0] in replaced):
                raise InputError(f"{path} is both an input and the output; write to a new file")
    for output, path, kind in files:
        if fault := _fault(output, path, kind, inputs, program):
            raise InputError(
                f"will not overwrite {path}, as {fault}; see --help for the order of the arguments, "
                "or remove the file if it is the output that you meant"
            )


def sign_outputs(outputs: Sequence[tuple[str, Output]], program: str) -> None:
    """Note who wrote each `signed` output, so that a rerun may replace it."""
    for name, output in outputs:
        for path, _ in output.files(name) if output.signed else ():
            with suppress(OSError):  # The output is complete, and at worst a rerun asks for it to be removed.
                file, signature = _signature(path, program)
                file.write_bytes(signature)


_MATRIX = Kind("a matrix or vector", _ARRAY)
_ARRAYS = Kind("an archive of matrices or vectors", rb"\s*\S+ " + _ARRAY), _MATRIX
_AUDIO = Kind("an archive of audio", rb"\S+ RIFF"), Kind("a WAV file", rb"RIFF")
_DURATIONS = Kind("an archive of durations", rb"\S+ " + _NUMBER + rb"\s*\n"), Kind("a duration", _NUMBER)
_LABELLED = rb"(\S+\s+\S+\s+[01]\s*\n)*"  # A list whose third fields are all 0 or 1 holds the labels of trials.
_SCORES = Kind("a score list", rb"sv-scores |" + _LABELLED + rb"\S+[ \t]+\S+[ \t]+(?![01]\s*\n)" + _NUMBER + rb"\s")

ArraysOut = Annotated[str, Output(*_ARRAYS)]
AveragedArraysOut = Annotated[str, Output(*_ARRAYS, signed=True)]
CopiedArraysOut = Annotated[str, Output(*_ARRAYS, in_place=True)]
ProjectedArraysOut = Annotated[str, Output(*_ARRAYS, step="nap")]
PostprocessedArraysOut = Annotated[str, Output(*_ARRAYS, step="postprocess")]
DenoisedAudioOut = Annotated[str, Output(*_AUDIO, step="wiener")]
NoisyAudioOut = Annotated[str, Output(*_AUDIO, step="noise")]
ConvolvedAudioOut = Annotated[str, Output(*_AUDIO, step="channel")]
DurationsOut = Annotated[str, Output(*_DURATIONS)]
CalibrationOut = Annotated[str, Output(Kind("a calibration", rb'\{\s*"format": "sv-calibration"'))]
CountsOut = Annotated[str, Output(Kind("a list of frame counts", rb"\S+ \d+ \d+\s"))]
GmmOut = Annotated[str, Output(Kind("a GMM", rb"(\0B)?<DiagGMM"))]
IvectorExtractorOut = Annotated[str, Output(Kind("an i-vector extractor", rb"(\0B)?<IvectorExtractor>"))]
IvectorStatsOut = Annotated[str, Output(Kind("i-vector statistics", rb"\0B<IvectorSums>"))]
PldaOut = Annotated[str, Output(Kind("a PLDA model", rb"(\0B)?<Plda>"))]
MatrixOut = Annotated[str, Output(_MATRIX)]
ScoresOut = Annotated[str, Output(_SCORES)]
MappedScoresOut = Annotated[str, Output(_SCORES, signed=True)]
StatsOut = Annotated[str, Output(Kind("UBM statistics", rb"\0B<GMMACCS>"))]
TimeLineOut = Annotated[str, Output(Kind("a time line", rb"<!DOCTYPE html>\n.*<title>Who speaks when"))]
TrialsOut = Annotated[str, Output(Kind("a trial list", rb"\S+ \S+ (non)?target\s"))]
