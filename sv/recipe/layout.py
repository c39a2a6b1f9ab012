"""Where stages 2 to 7 keep things under `exp`, and the writing of their scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.io.datadir import DataDir
from sv.io.score_matrix import ScoreMatrix
from sv.io.scores import write_scores
from sv.io.tables import read_arrays, read_vectors
from sv.io.text import read_lines, read_table
from sv.io.trials import read_trials
from sv.recipe.sets import read_pairs

_BLOCK_VALUES = 1 << 26


@dataclass(frozen=True)
class Stream:
    """One front end's UBM, supervectors, NAP and SVMs. A part's first stream is the part's own folder."""

    folder: Path

    def table(self, name: str) -> str:
        """The rspecifier of `supervectors/<set>`, `svm/<set>` and the like."""
        return f"scp:{self.folder / name}.scp"

    def supervectors(self, name: str, utts: Sequence[str]) -> FloatArray:
        return read_vectors(self.table(f"supervectors/{name}"), utts)[1]

    def supervector_blocks(self, name: str, dim: int) -> Iterator[tuple[tuple[str, ...], FloatArray]]:
        entries = read_arrays(self.table(f"supervectors/{name}"), ndim=1, dim=dim)
        while block := list(islice(entries, -(-_BLOCK_VALUES // dim))):
            utts, vectors = zip(*block, strict=True)
            yield utts, np.stack(vectors)


@dataclass(frozen=True)
class Part:
    """The models of one gender, or of both."""

    folder: Path

    @property
    def streams(self) -> list[Stream]:
        return [Stream(folder) for folder in (self.folder, *sorted(self.folder.glob("stream_*")))]

    @property
    def pairs(self) -> dict[str, str]:
        return read_pairs(self.folder / "sets")

    def data(self, name: str) -> DataDir:
        return DataDir.read(self.folder / "sets" / name)

    def model_speakers(self, enroll_set: str) -> dict[str, str]:
        """The real speaker of each model, if the models are single utterances; otherwise nothing."""
        path = self.folder / "sets" / enroll_set / "model2spk"
        return read_table(path, 2) if path.exists() else {}


def read_parts(exp: Path) -> list[Part]:
    return [Part(exp / name) for _, name in read_lines(exp / "parts")]


def write_systems(data: Path, exp: Path, test_set: str, parts: Sequence[Mapping[str, ScoreMatrix]]) -> None:
    """Write each system that every part has, in the order of the trials. Those that no part scored are left out."""
    trials = read_trials(data / test_set / "trials")
    folder = exp / "scores" / test_set
    folder.mkdir(parents=True, exist_ok=True)
    for system in (system for system in parts[0] if all(system in part for part in parts)):
        scores = np.fmax.reduce([part[system].pick(trials) for part in parts])
        scored = ~np.isnan(scores)
        write_scores(folder / system, trials if scored.all() else trials.select(scored), scores[scored])
