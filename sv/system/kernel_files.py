"""An SVM kernel as a folder of tiles, which several jobs compute and then share.

Its vectors are the background's and, for anti-models, those of the whole enrolment, in runs. The file `<i>-<j>.npy`
has the products of run i with run j. A job maps the files to memory, so the jobs on one machine hold one copy of the
kernel, and none of them holds more than two runs of the enrolment.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.errors import InputError
from sv.io.jobs import JobSettings
from sv.io.streams import open_output
from sv.models.kernel import TiledKernel, runs
from sv.progress import progress
from sv.system.backends.svm_base import SvmBackend

_SAMPLES = 8  # Vectors of each run, whose products are computed again to check the files.


class KernelFiles:
    """The kernel of a back end's background, followed by some utterances.

    Args:
        read: Gives the vectors of some of those utterances, as the rows of a new matrix.
    """

    def __init__(
        self, folder: Path, backend: SvmBackend, utts: Sequence[str], read: Callable[[Sequence[str]], FloatArray]
    ) -> None:
        self._folder, self._backend, self._utts, self._read = folder, backend, utts, read
        self._trainer = backend.trainer
        self._background_runs = runs(len(self._trainer.background))
        self._runs = [*self._background_runs, *runs(len(utts))]

    def _file(self, i: int, j: int) -> Path:
        return self._folder / f"{i}-{j}.npy"

    def _vectors(self, run: int, rows: slice = slice(None)) -> FloatArray:
        if run < len(self._background_runs):
            return self._trainer.background[self._runs[run]][rows]
        return self._trainer.centred(self._backend.svm_inputs(self._read(self._utts[self._runs[run]][rows])))

    def enrolment(self) -> Iterator[FloatArray]:
        """The utterances' centred vectors, a run at a time."""
        return map(self._vectors, range(len(self._background_runs), len(self._runs)))

    def write(self, jobs: JobSettings) -> None:
        """Compute one job's share of the tiles. Each product is computed once, and written on both sides."""
        self._folder.mkdir(parents=True, exist_ok=True)
        pairs = jobs.share([(i, j) for i in range(len(self._runs)) for j in range(i + 1)])
        left = lru_cache(1)(self._vectors)
        for i, j in progress(pairs, "tiles", len(pairs)):
            tile = self._trainer.products(left(i), left(i) if i == j else self._vectors(j))
            for file, values in {self._file(j, i): tile.T, self._file(i, j): tile}.items():
                with open_output(file) as stream:
                    np.save(stream, np.ascontiguousarray(values))

    def open(self) -> TiledKernel:
        """All the tiles, once they are seen to be those of these vectors."""
        sizes = [run.stop - run.start for run in self._runs]
        rows = [slice(None, None, -(-size // _SAMPLES)) for size in sizes]
        samples = list(map(self._vectors, range(len(sizes)), rows))

        def load(i: int, j: int) -> FloatArray:
            try:
                tile: FloatArray = np.asarray(np.load(self._file(i, j), mmap_mode="r"))
            except FileNotFoundError:
                advice = "every job of compute_kernel.py must have finished, with --anti as this enrolment needs"
                raise InputError(f"{self._file(i, j)} is missing; {advice}") from None
            except (ValueError, EOFError):
                raise InputError(f"{self._file(i, j)} is damaged; run compute_kernel.py again") from None
            expected = self._trainer.products(samples[i], samples[j])
            # The kernel's mean diagonal is 1, so rounding is far below this.
            if tile.shape != (sizes[i], sizes[j]) or not np.allclose(tile[rows[i], rows[j]], expected, 1e-4, 1e-4):
                raise InputError(f"{self._file(i, j)} was made from other vectors; run compute_kernel.py again")
            return tile

        return TiledKernel([[load(i, j) for j in range(len(sizes))] for i in range(len(sizes))])
