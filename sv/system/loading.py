"""Reading a system, or one piece of it, from an exported system or from the `exp` of a run."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.io.audio.wav_table import read_noises
from sv.io.kaldi.models import parameter_file, read_calibration, read_parameter
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import Origin, origin_of, projected_origin, vector_origin
from sv.io.streams import Name
from sv.io.text import read_table
from sv.scoring.compound import CompoundSettings
from sv.scoring.likeness import Voice
from sv.system.backends import BACKENDS
from sv.system.backends.base import NO_TRAINING, Backend, Training
from sv.system.description import StreamDescription, part_folder
from sv.system.extractors import EXTRACTORS
from sv.system.extractors.base import BaselineOptions, Extractor
from sv.system.files import (
    COHORT_MODELS,
    COHORT_SCORES,
    CONDITIONS,
    EARLIER_SYSTEMS,
    LOCAL_SEGMENTS,
    LOCAL_VOICES,
    MANIFEST,
    MEASURES,
    NOISES,
    Files,
    SealedFiles,
)
from sv.system.outputs import ScoreOptions, calibration_inputs
from sv.system.part import FORMER, Part
from sv.system.scorer import Cohort
from sv.system.stream import Stream
from sv.system.system import System

log = logging.getLogger(__name__)


def parameter_files(stream: StreamDescription) -> dict[str, str]:
    """The file of each of the back end's parameters."""
    names = BACKENDS[stream.backend].parameter_names
    files = {name: f"{stream.folders['backend']}/{parameter_file(name)}" for name in names}
    if "projection" in stream.folders:
        files["projection"] = f"{stream.folders['projection']}/final.mat"
    return files


def _local_speakers(keys: Sequence[str]) -> list[str]:
    """A speaker of an adapted system's cohort may have several rows, so each key is `<row>-<speaker>`."""
    return [key.partition("-")[2] for key in keys]


class StreamFiles:
    """Reads the pieces of one stream. A run has only those that its stages have made so far.

    Args:
        files: Those of the stream's part.
    """

    def __init__(self, description: StreamDescription, files: Files) -> None:
        self.description, self.files, self.name = description, files, description.name
        self.options = ScoreOptions.from_options(description.options)
        self.training_name = f"{description.folders['extractor']}/train"

    def extractor(self) -> Extractor:
        return EXTRACTORS[self.description.extractor].load(self.description, self.files)

    @cached_property
    def training(self) -> Training:
        """Its lists and vectors are read when they are asked for, which verification does not."""
        files = self.files
        if not files.has("sets/background/utt2spk"):
            return NO_TRAINING
        is_imported = EXTRACTORS[self.description.extractor].table(self.description.options)
        return Training(
            cache(lambda role: read_table(files.path(f"sets/{role}/utt2spk"), 2)),
            lambda utts: files.vectors(self.training_name, utts)[1],
            origin_of(files.table(self.training_name)) if is_imported else {},
            lambda: files.vectors(f"{self.description.folders['projection']}/{CONDITIONS}"),
        )

    def _parameter(self, name: str) -> FloatArray:
        return self.files.matrix(parameter_files(self.description)[name], read_parameter)

    def backend(self, only: Collection[str] | None = None) -> Backend:
        """With all its parameters, or with `only` those that are fitted already."""
        kind, names = BACKENDS[self.description.backend], parameter_files(self.description)
        parameters = {name: self._parameter(name) for name in names if only is None or name in only}
        return kind(kind.Options.from_options(self.description.options), parameters, self.training)

    def cohort(self) -> Cohort | None:
        """Its segments are among the training vectors, unless it has its own, as in an adapted system."""
        files, training, folder = self.files, self.training, self.description.folders["backend"]
        table, scores = f"{folder}/{COHORT_MODELS}", f"{folder}/{COHORT_SCORES}"
        if not BACKENDS[self.description.backend].is_fitted or self.options.norm == "none":
            return None
        keys, models = files.vectors(table)
        if not (files.has(f"{folder}/{LOCAL_SEGMENTS}.ark") or files.is_packed(f"{folder}/{LOCAL_SEGMENTS}")):
            speakers = cache(lambda: list(training.utt2spk("znorm").values()))
            return Cohort(models, keys, files.matrix(scores), lambda: training.segments, speakers)
        local = cache(lambda: files.vectors(f"{folder}/{LOCAL_SEGMENTS}"))
        speakers = cache(lambda: _local_speakers(local()[0]))
        return Cohort(models, _local_speakers(keys), files.matrix(scores), lambda: local()[1], speakers)

    def stream(self, extractor: Extractor) -> Stream:
        file = f"{self.description.folders['backend']}/{MEASURES}"
        measures = np.ravel(self.files.matrix(file)) if self.files.has(file) else None
        return Stream(self.name, extractor, self.backend(), self.cohort(), self.options, measures)

    def origin(self, *tables: str) -> Origin:
        """The origin of the models that it enrols from these tables, which must match its training vectors."""
        if self.training is not NO_TRAINING and not self.files.is_packed(self.training_name):
            tables = self.files.table(self.training_name), *tables  # An exported system records none of supervectors.
        if not (file := parameter_files(self.description).get("projection")):
            return vector_origin(*tables)
        return projected_origin(self.files.path(file), self._parameter("projection"), *tables)


def _local_voices(files: Files) -> list[Voice]:
    """A system that release 0.3.0 adapted has none."""
    if not files.has(f"{LOCAL_VOICES}.ark"):
        return []
    count = sum(BACKENDS[stream.backend].is_fitted for stream in files.description.streams)
    columns = [matrix for _, matrix in read_arrays(files.table(LOCAL_VOICES))]
    return [Voice(rows[:count], rows[count:]) for rows in zip(*columns, strict=True)]


def _load_part(files: Files, gender: str, streams: Iterable[StreamDescription]) -> Part:
    """Streams whose vectors lie in one folder share their extractor and their training data."""
    files, loaded, shared = files.inside(part_folder(gender)), [], dict[str, tuple[Extractor, Training]]()
    for description in streams:
        reader, folder = StreamFiles(description, files), description.folders["extractor"]
        if folder not in shared:
            shared[folder] = reader.extractor(), reader.training
        extractor, reader.training = shared[folder]
        loaded.append(reader.stream(extractor))
    names = {name: f"calibration/{name}.json" for name in (*calibration_inputs(files.description.streams), FORMER)}
    found = {name: read_calibration(files.path(file)) for name, file in names.items() if files.has(file)}
    calibrations = {name: calibration for name, calibration in found.items() if any(calibration.weights)}
    compound = CompoundSettings.from_options(files.description.options)
    return Part(loaded, calibrations, gender, compound, files.description.adapted, _local_voices(files))


def load_system(files: Files, streams: Sequence[StreamDescription] | None = None) -> System:
    """With all its streams, or with some of them."""
    description, options = files.description, files.description.options
    system = System(
        parts={gender: _load_part(files, gender, streams or description.streams) for gender in description.parts},
        band=description.band,
        baseline=BaselineOptions.from_options(options) if "gmm-relevance" in options else None,
        calibrates=options.get("calibrate") != "false",
        label=description.label,
        lacks=description.lacks,
    )
    if not files.has(NOISES):
        return system
    return replace(system, noises=lambda: read_noises(f"ark:{files.path(NOISES)}", description.band))


class StoredSystem(System):
    """The system in a folder, such as the one that stage 8 leaves as `exp/system`."""

    def __init__(self, folder: Name) -> None:
        self.files = SealedFiles(Path(folder))
        super().__init__(**vars(load_system(self.files)))
        self.id, self.bindings = self.files.id, self.files.bindings
        if self.label:
            log.warning("%s was trained on %s data, so its scores say nothing about real voices", folder, self.label)

    def where_kept(self, binding: object) -> str:
        beside = self.files.folder.parent
        for manifest in [*beside.glob(f"system/{MANIFEST}"), *sorted(beside.glob(f"{EARLIER_SYSTEMS}/*/{MANIFEST}"))]:
            if f'"{binding}"' in manifest.read_text(errors="replace"):
                return f", which is kept in {manifest.parent}"
        return f" (a recipe keeps earlier ones in exp/{EARLIER_SYSTEMS})"
