"""Vectors and models in a folder that is laid out like a run's `exp`."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sv.errors import InputError
from sv.io.kaldi.tables import open_lookup
from sv.io.origin import common_origin
from sv.scoring.outputs import Output
from sv.system.baseline import BASELINE
from sv.system.description import Description, part_folder
from sv.system.outputs import model_kinds
from sv.system.system import System
from sv.system.trial_scores import Enrolment, Tables, TrialScorer, enroll_all, frames_name

ENROLL, TEST = "enroll", "test"  # The sets of steps/score_trials.sh.
UTTERANCES = f"{ENROLL}_utterances"  # The vectors of that enrolment, which may share a folder with its models.


def wspecifier(scp: Path) -> str:
    """Writes the archive beside its scp."""
    if "," in str(scp):
        raise InputError(f"{scp.parent} has a comma, which Kaldi's specifiers cannot hold; choose another folder")
    scp.parent.mkdir(parents=True, exist_ok=True)
    return f"ark,scp:{scp.with_suffix('.ark')},{scp}"


def job_file(path: Path, job: int | str) -> Path:
    return path.with_suffix(f".{job}{path.suffix}")


@dataclass(frozen=True)
class TableFolder:
    """Each table is `<folder of its extractor or back end>/<name of its data directory>.scp`."""

    folder: Path
    layout: Description

    def vector_files(self, gender: str, name: str) -> dict[str, Path]:
        """Where a set's vectors, their counts of frames and the baseline's frames belong, as `Tables` names them."""
        folders = {BASELINE: BASELINE}
        for stream in self.layout.streams:
            folders[stream.name] = stream.folders["extractor"]
            folders[frames_name(stream.name)] = f"{stream.folders['extractor']}/frames"
        return {key: self.folder / part_folder(gender) / folder / f"{name}.scp" for key, folder in folders.items()}

    def model_files(self, gender: str, name: str) -> dict[str, Path]:
        """Where a set's models of each kind belong."""
        return {
            kind: self.folder / part_folder(gender) / stream.folders["backend"] / f"{table}.scp"
            for stream in self.layout.streams
            for kind, table in zip(model_kinds(stream), (name, f"{name}.anti"), strict=False)
        }

    def _check_origins(self, system: System, enroll: str, test: str) -> None:
        for gender, part in system.parts.items():
            vectors, models = self.vector_files(gender, test), self.model_files(gender, enroll)
            utterances = self.vector_files(gender, UTTERANCES)
            for stream in part.streams:
                files = [*(models[kind] for kind in stream.kinds), utterances[stream.name], vectors[stream.name]]
                common_origin(*(f"scp:{scp}" for scp in files if scp.exists()))

    @contextmanager
    def _open(self, files: Mapping[str, Mapping[str, Path]]) -> Iterator[Tables]:
        with ExitStack() as stack:
            ndims = {scp: 2 if name == BASELINE else 1 for own in files.values() for name, scp in own.items()}
            opened = {scp: stack.enter_context(open_lookup(f"scp:{scp}", ndims[scp])) for scp in ndims if scp.exists()}
            yield {
                gender: {name: opened[scp] for name, scp in own.items() if scp in opened}
                for gender, own in files.items()
            }

    @contextmanager
    def open_scorer(
        self, system: System, outputs: Mapping[str, Output], baseline: bool, enroll: Path
    ) -> Iterator[TrialScorer]:
        """A run has enrolled its models already. From the tables of extract_vectors.py, they are enrolled now."""
        enrolment = Enrolment.read(enroll)
        with (
            self._open({gender: self.vector_files(gender, UTTERANCES) for gender in system.parts}) as utterances,
            self._open({gender: self.model_files(gender, enroll.name) for gender in system.parts}) as models,
        ):
            if any(utterances.values()):
                models = enroll_all(system, outputs, baseline, enrolment, utterances)
            else:
                models = {gender: own for gender, own in models.items() if own}
            yield TrialScorer(system, outputs, baseline, enrolment, models)

    @contextmanager
    def open_tests(self, system: System, enroll: Path, test: Path) -> Iterator[Tables]:
        self._check_origins(system, enroll.name, test.name)
        with self._open({gender: self.vector_files(gender, test.name) for gender in system.parts}) as tests:
            if not any(tests.values()):
                raise InputError(f"{self.folder} holds no vectors of {test.name}")
            yield tests
