"""Which files of an exported system are stored in 16 bits a value.

Only supervectors and the models made from them are packed. They take nearly all the room, and MAP adaptation bounds
their values, so no stray vector can widen the steps of the others. Imported vectors, embeddings and i-vectors stay
as they are.
"""

from collections.abc import Sequence
from pathlib import Path

from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.packed import packed_files, write_packed
from sv.io.kaldi.tables import read_arrays
from sv.system.files import COHORT_SCORES
from sv.system.stream import COHORT_MODELS, LOCAL_SEGMENTS, Stream

_MIN_DIM = 2048  # Shorter vectors take little room.


def _has_long_vectors(archive: Path) -> bool:
    return len(next(read_arrays(f"ark:{archive}"))[1]) >= _MIN_DIM


def _pack(file: Path) -> None:
    """Replace an archive of vectors by a packed table, or a matrix by a packed table of its numbered rows."""
    if file.suffix == ".ark":
        write_packed(file.with_suffix(""), lambda: read_arrays(f"ark:{file}"))
    else:
        matrix = read_matrix(file)
        write_packed(file.with_suffix(""), lambda: ((str(number), row) for number, row in enumerate(matrix)))
    file.unlink()


def _backend_files(stream: Stream) -> Sequence[str]:
    parameters = [stream.parameter_files()[name] for name in stream.backend.packable_parameters]
    tables = [f"{stream.folder}/{table}.ark" for table in (COHORT_MODELS, LOCAL_SEGMENTS)]
    return [*tables, f"{stream.folder}/{COHORT_SCORES}", *parameters]


def pack_backend(stream: Stream, out: Path) -> None:
    """Pack a back end's cohort and parameters, just written in the folder `out` of their part, if they are large.

    Any that were packed there before are removed.
    """
    files = [out / name for name in _backend_files(stream)]
    for earlier in (name for file in files for name in packed_files(str(file.with_suffix("")))):
        Path(earlier).unlink(missing_ok=True)
    if stream.extractor.is_bounded and _has_long_vectors(files[0]):
        for file in filter(Path.exists, files):  # Only an adapted system has segments of its own.
            _pack(file)


def pack_training(stream: Stream, out: Path) -> None:
    archive = out / f"{stream.training_name}.ark"
    if stream.extractor.is_bounded and _has_long_vectors(archive):
        _pack(archive)
