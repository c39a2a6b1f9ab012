"""Which tables of an exported system are stored in fewer bits.

Only supervectors and the models made from them are packed. They take nearly all the room, and MAP adaptation bounds
their values, so no stray vector can widen the steps of the others. Imported vectors, embeddings and i-vectors stay
as they are.
"""

from collections.abc import Sequence
from pathlib import Path

from sv.io.kaldi.objects import read_matrix
from sv.io.kaldi.packed import write_packed
from sv.io.kaldi.tables import read_arrays
from sv.system.files import COHORT_SCORES, SCORES_TABLE
from sv.system.stream import Stream

_MIN_DIM = 2048  # Shorter vectors take little room.
_MIN_COARSE_SEGMENTS = 2000


def _pack(table: Path, bits: int) -> bool:
    """Replace an archive of long vectors by its packed form, and say whether it was one."""
    archive = table.with_name(f"{table.name}.ark")
    if len(next(read_arrays(f"ark:{archive}"))[1]) < _MIN_DIM:
        return False
    write_packed(table, lambda: read_arrays(f"ark:{archive}"), bits)
    archive.unlink()
    return True


def pack_cohort(stream: Stream, out: Path, tables: Sequence[str]) -> None:
    """Pack these tables of a stream's back end, and its cohort's scores, in the folder `out` of their part."""
    folder = out / stream.folder
    if stream.extractor.is_bounded and any([_pack(folder / table, 16) for table in tables]):  # noqa: C419
        rows = [(str(number), row) for number, row in enumerate(read_matrix(folder / COHORT_SCORES))]
        write_packed(folder / SCORES_TABLE, lambda: rows, 16)
        (folder / COHORT_SCORES).unlink()


def pack_training(streams: Sequence[Stream], out: Path) -> None:
    """Pack the training vectors of the fitted streams that share one extractor.

    Z-norm keeps only the mean and the deviation of a model's scores. Over thousands of segments the rounding errors
    average out of those, so vectors that serve nothing else need only 8 bits.
    """
    first = streams[0]
    if first.extractor.is_bounded:
        are_many = len(first.training.utt2spk("znorm")) >= _MIN_COARSE_SEGMENTS
        is_coarse = are_many and not any(stream.backend.uses_background for stream in streams)
        _pack(out / first.training_name, 8 if is_coarse else 16)
