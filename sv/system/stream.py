"""One stream of a system: an extractor with a back end, each read from its files when it is first needed."""

import copy
from collections import UserDict, UserList
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.io.kaldi.models import parameter_file, read_parameter, write_parameter
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import Origin, projected_origin, vector_origin
from sv.io.text import read_table
from sv.scoring.norm import METHODS
from sv.settings import Settings, setting
from sv.system.backends import BACKENDS
from sv.system.backends.base import Backend, Training
from sv.system.description import StreamDescription
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.base import Extractor
from sv.system.files import COHORT_SCORES, MEASURES, Files
from sv.system.scorer import Cohort, Scorer

COHORT_MODELS, LOCAL_SEGMENTS = "tnorm", "znorm"  # Tables in the folder of a back end.
_BLOCK_SEGMENTS = 512


@dataclass(frozen=True)
class ScoreOptions(Settings):
    norm: str = setting("tz", "Score normalisation", choices=(*METHODS, "none"), stage=7)
    extra_scores: bool = setting(False, "Also write the raw and the compound form of the stream's scores")
    fuse: bool = setting(True, "If false, the stream is scored for comparison, and stays out of the fusions")


def is_fused(stream: StreamDescription) -> bool:
    return BACKENDS[stream.backend].is_fitted and ScoreOptions.from_options(stream.options).fuse


def model_kinds(stream: StreamDescription) -> list[str]:
    """The names of the scores of a stream's classical models, and of its anti-models if it has any."""
    anti = "anti" if stream.name == "svm" else f"{stream.name}_anti"
    return [stream.name, anti] if BACKENDS[stream.backend].has_anti_model else [stream.name]


class _LoadedOnDemand(UserDict[str, FloatArray]):
    def __init__(self, load: Callable[[str], FloatArray]) -> None:
        super().__init__()
        self._load = load

    def __missing__(self, name: str) -> FloatArray:
        self[name] = self._load(name)
        return self[name]


class _ListedOnDemand(UserList[str]):
    def __init__(self, load: Callable[[], list[str]]) -> None:
        self._load = load

    @cached_property
    def data(self) -> list[str]:  # type: ignore[override]
        return self._load()


class Stream:
    """An extractor, a back end and a cohort.

    Args:
        siblings: The earlier streams of its part. What they have in common is loaded once.
    """

    def __init__(self, description: StreamDescription, files: Files, siblings: Collection["Stream"] = ()) -> None:
        self.description, self._files = description, files
        self.name, self.kinds = description.name, model_kinds(description)
        self.options = ScoreOptions.from_options(description.options)
        self._twin = next((s for s in siblings if s.extractor.folder == description.folders["extractor"]), None)
        self.extractor: Extractor = (
            self._twin.extractor if self._twin else EXTRACTORS[description.extractor](description, files)
        )
        self.training_name = f"{self.extractor.folder}/train"
        self.imports = self.extractor.table(description.options)
        self.folder = description.folders["backend"]
        utt2spk = next((sibling.training.utt2spk for sibling in siblings), cache(self._utt2spk))
        self.training: Training = Training(utt2spk, self._training_vectors)
        self.backend = self._new_backend(self.training)
        self.backend.parameters = _LoadedOnDemand(self._read_parameter)

    def _new_backend(self, training: Training) -> Backend:
        return BACKENDS[self.description.backend](self.description.backend, self.description.options, training)

    def _utt2spk(self, role: str) -> dict[str, str]:
        return read_table(self._files.path(f"sets/{role}/utt2spk"), 2)

    @property
    def training_table(self) -> str:
        return self._files.table(self.training_name)

    def _training_vectors(self, utts: Sequence[str]) -> FloatArray:
        return self._files.vectors(self.training_name, utts)[1]

    @cached_property
    def training_dim(self) -> int:
        if self._files.is_packed(self.training_name):
            return int(self._training_vectors([]).shape[1])
        return len(next(read_arrays(self.training_table, ndim=1))[1])

    def parameter_files(self) -> dict[str, str]:
        files = {name: f"{self.folder}/{parameter_file(name)}" for name in self.backend.parameter_names}
        projection = self.description.folders.get("projection")
        return files | ({"projection": f"{projection}/final.mat"} if projection else {})

    def _read_parameter(self, name: str) -> FloatArray:
        return self._files.matrix(self.parameter_files()[name], read_parameter)

    def origin(self, *tables: str) -> Origin:
        """The origin of the models that it enrols from these tables, which must match its training vectors."""
        if not self._files.is_packed(self.training_name):  # An exported system records no origin of supervectors.
            tables = self.training_table, *tables
        if not (file := self.parameter_files().get("projection")):
            return vector_origin(*tables)
        return projected_origin(self._files.path(file), self.backend.parameters["projection"], *tables)

    def cohort_files(self) -> list[str]:
        return [f"{self.folder}/{COHORT_MODELS}.ark", f"{self.folder}/{COHORT_SCORES}"]

    @cached_property
    def training_segments(self) -> FloatArray:
        return self._twin.training_segments if self._twin else self.training.read("znorm").vectors

    def measure_segments(self) -> FloatArray:
        """The back end's measures of the training's Z-norm segments."""
        utts = list(self.training.utt2spk("znorm"))
        size = max(_BLOCK_SEGMENTS, len(utts) // 16)
        return self.backend.measure(self.training.vectors(utts[at : at + size]) for at in range(0, len(utts), size))

    @cached_property
    def _measures(self) -> FloatArray:
        if self._files.has(file := f"{self.folder}/{MEASURES}"):
            return np.ravel(self._files.matrix(file))
        segments = self.training_segments
        return self.backend.measure(np.split(segments, range(_BLOCK_SEGMENTS, len(segments), _BLOCK_SEGMENTS)))

    def on_training_segments(self, model: FloatArray) -> FloatArray:
        """One model's scores on the training's Z-norm segments."""
        return self.backend.score_measured(model, self.training_segments, self._measures)

    @cached_property
    def _local_segments(self) -> tuple[list[str], FloatArray]:
        keys, segments = self._files.vectors(f"{self.folder}/{LOCAL_SEGMENTS}")
        return _local_speakers(keys), segments

    @cached_property
    def cohort(self) -> Cohort:
        """The training data's, whose segments are among the training vectors, or in an adapted system the user's.

        Its segments are read only if they are needed, which they are not for speakers whose Z-norm moments are known.
        """
        keys, models = self._files.vectors(f"{self.folder}/{COHORT_MODELS}")
        scores = self._files.matrix(f"{self.folder}/{COHORT_SCORES}")
        if not self._files.description.adapted:
            speakers = _ListedOnDemand(lambda: list(self.training.utt2spk("znorm").values()))
            return Cohort(models, keys, scores, speakers, lambda: self.training_segments)
        speakers = _ListedOnDemand(lambda: self._local_segments[0])
        return Cohort(models, _local_speakers(keys), scores, speakers, lambda: self._local_segments[1])

    def scorer_with(self, backend: Backend, cohort: Cohort) -> Scorer:
        return Scorer(backend) if self.options.norm == "none" else Scorer(backend, cohort, self.options.norm)

    @cached_property
    def scorer(self) -> Scorer:
        is_normalised = self.backend.is_fitted and self.options.norm != "none"
        return self.scorer_with(self.backend, self.cohort) if is_normalised else Scorer(self.backend)

    def fit_without(self, speakers: Collection[str]) -> Scorer:
        """The projection, the back end and the cohort, fitted again as if these training speakers did not exist."""
        backend = self._new_backend(self.training.without(speakers))
        backend.fit_projection()
        backend.fit()
        return Scorer(backend) if self.options.norm == "none" else self.scorer_with(backend, Cohort.fit(backend))

    def adapted_backend(self, vectors: FloatArray) -> Backend:
        """A copy of the back end, adapted to unlabelled vectors."""
        backend = copy.copy(self.backend)
        backend.parameters = _LoadedOnDemand(self.backend.parameters.__getitem__)
        backend.adapt(vectors)
        return backend


def write_parameters(backend: Backend, folder: Path) -> None:
    """Write all but the projection into a back end's folder."""
    for name in backend.parameter_names:
        write_parameter(folder / parameter_file(name), backend.parameters[name])


def write_cohort(cohort: Cohort, folder: Path, wspecifier: str, origin: Origin | None = None) -> None:
    """Write the cohort's scores into a back end's folder, and its models to a table."""
    write_matrix(folder / COHORT_SCORES, cohort.scores)
    with open_writer(wspecifier, origin=origin) as write:
        for speaker, model in zip(cohort.speakers, cohort.models, strict=True):
            write(speaker, model)


def _local_speakers(keys: Sequence[str]) -> list[str]:
    return [key.partition("-")[2] for key in keys]


def write_local_cohort(cohort: Cohort, folder: Path) -> None:
    """Write the cohort of an adapted system. A speaker may have several models, so each key is `<row>-<speaker>`."""
    models, segments = (
        [f"{row}-{name}" for row, name in enumerate(names)] for names in (cohort.speakers, cohort.segment_speakers)
    )
    write_cohort(replace(cohort, speakers=models), folder, f"ark:{folder}/{COHORT_MODELS}.ark")
    with open_writer(f"ark:{folder}/{LOCAL_SEGMENTS}.ark") as write:
        for key, vector in zip(segments, cohort.segments(), strict=True):
            write(key, vector)
