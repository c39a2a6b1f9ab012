"""Rough costs of the tasks of stages 5 to 7, from which their steps choose a number of jobs and ask for memory."""

from pathlib import Path
from typing import NamedTuple

from sv.io.kaldi.tables import read_arrays
from sv.io.text import read_table
from sv.models.kernel import RUN_VECTORS
from sv.models.lda import MAX_DIM
from sv.models.svm import MAX_VECTORS, needs_matrix
from sv.system.backends.svm_base import SvmBackend
from sv.system.enrolment import BLOCK_UTTERANCES
from sv.system.fold_scores import MAX_HELD_BYTES
from sv.system.stream import Stream
from sv.system.system import TrainedModels
from sv.system.tables import Tables

BASE_GIGABYTES = 1  # For Python, the lists, and blocks whose size is fixed.
_MULTIPLICATIONS_PER_SECOND = 4e10
_SECONDS_PER_SVM, _SECONDS_PER_POSITIVE, _SECONDS_PER_SCORE = 0.005, 0.002, 5e-8
_BYTES_PER_TRIAL = 100  # While a list is read, and then for its indexes. Each score adds 4.


class Cost(NamedTuple):
    """The seconds of a whole task on one core, or 0 where jobs are not counted by them, and the bytes of one job."""

    seconds: float
    memory: float


def _dim(scp: Path | str) -> int:
    return len(next(read_arrays(f"scp:{scp}", ndim=1))[1])


def _for_vectors(count: int, dim: int) -> int:
    """Short vectors are worked on in double precision, with a few square matrices."""
    return 4 * count * dim if dim > MAX_DIM else 24 * count * dim + 64 * dim**2


def of_projection(utt2spk: str, scp: str) -> Cost:
    return Cost(0, _for_vectors(len(read_table(utt2spk, 2)), _dim(scp)))


def of_fitting(stream: Stream) -> Cost:
    """Of fitting a stream's back end and cohort, for the run or for a fold."""
    nap, background, tnorm, znorm = map(stream.training.utt2spk, ("nap", "background", "tnorm", "znorm"))
    speakers, is_apart = len(set(tnorm.values())), not tnorm.keys() <= background.keys()
    vectors = len(background) + 6 * speakers + max(len(tnorm), len(znorm) + len(background) // 2)
    kernel = len(background) + len(tnorm) * is_apart if isinstance(stream.backend, SvmBackend) else 0
    memory = _for_vectors(vectors, stream.training_dim) + 4 * kernel**2 + 32 * speakers * len(znorm)
    return Cost(0, max(memory, _for_vectors(len(nap), stream.training_dim)) + MAX_HELD_BYTES)


def _sizes(stream: Stream, folder: Path) -> tuple[int, int, int, int]:
    """The vectors of the background, those of an enrolment set, the set's models, and the rows of any kernel."""
    background, utt2model = len(stream.training.utt2spk("background")), read_table(folder / "utt2spk", 2)
    models, rows = len(set(utt2model.values())), 0
    if isinstance(stream.backend, SvmBackend) and needs_matrix(models, background):
        has_anti = background + len(utt2model) <= MAX_VECTORS and not (folder / "model2spk").exists()
        rows = background + len(utt2model) * has_anti
    return background, len(utt2model), models, rows


def of_kernel(stream: Stream, folder: Path) -> Cost:
    (background, _, _, rows), dim = _sizes(stream, folder), stream.training_dim
    memory = _for_vectors(background + 2 * min(RUN_VECTORS, rows - background), dim) if rows else 0
    return Cost(rows**2 / 2 * dim / _MULTIPLICATIONS_PER_SECOND, memory)


def of_enrolment(stream: Stream, folder: Path) -> Cost:
    """With the kernel in files. They count as memory, or the solver would wait for the disk."""
    (background, utterances, models, rows), dim = _sizes(stream, folder), stream.training_dim
    if not rows:
        held = 3 * background // 2 + utterances if isinstance(stream.backend, SvmBackend) else 0
        return Cost(0, _for_vectors(held + 8 * min(models, BLOCK_UTTERANCES), dim))
    solving = models * _SECONDS_PER_SVM + utterances * _SECONDS_PER_POSITIVE
    if rows > background:
        memory = _for_vectors(background + 2 * min(RUN_VECTORS, utterances) + 4 * models, dim) + 8 * models * background
        return Cost(2 * solving + models * rows * dim / _MULTIPLICATIONS_PER_SECOND, memory + 4 * rows**2)
    memory = _for_vectors(background + 3 * BLOCK_UTTERANCES, dim) + 12 * BLOCK_UTTERANCES * background
    return Cost(solving + (utterances + models) * background * dim / _MULTIPLICATIONS_PER_SECOND, memory + 4 * rows**2)


def of_scoring(run: TrainedModels, data: Path) -> Cost:
    """Of scoring every test set of a run with the tables that it has so far. Writing the scores is not counted."""
    tables, seconds, memory = Tables(run.files.folder), 0.0, 0
    for name, enroll in read_table(data / "test2enroll", 2).items():
        with open(data / name / "trials", "rb") as lines:
            trials = sum(1 for _ in lines)
        of_parts = 0
        for part in run.parts.values():
            for stream in part.streams.values():
                vectors, found = tables.vectors(part, stream, name), tables.models(part, stream, enroll).values()
                if vectors.exists() and (sizes := [len(read_table(scp)) for scp in found if scp.exists()]):
                    dim, tests = _dim(vectors), len(read_table(vectors))
                    cohort = len(stream.training.utt2spk("znorm")) if stream.backend.is_fitted else 0
                    pairs = min(sum(sizes), trials) * tests
                    seconds += pairs * (dim / _MULTIPLICATIONS_PER_SECOND + _SECONDS_PER_SCORE)
                    of_parts += _for_vectors(cohort + 4 * sum(sizes) + 2 * min(tests, 1024), dim)
        memory = max(memory, of_parts + trials * (_BYTES_PER_TRIAL + 4 * len(run.outputs)))
    return Cost(seconds, memory)
