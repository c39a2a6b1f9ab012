"""Writing a system to a folder.

Only supervectors and the models made from them are packed, in 16 bits a value. They take nearly all the room, and MAP
adaptation bounds their values, so no stray vector can widen the steps of the others.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.io.audio.wav_table import open_wav_writer
from sv.io.folders import new_folder
from sv.io.kaldi.models import write_calibration, write_parameter
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.packed import write_packed
from sv.io.kaldi.tables import open_writer
from sv.io.origin import Origin
from sv.io.streams import Name
from sv.io.text import write_table
from sv.settings import format_value
from sv.system.backends.base import Training
from sv.system.description import Description, StreamDescription, part_folder
from sv.system.extractors.base import Place
from sv.system.files import (
    COHORT_MODELS,
    COHORT_SCORES,
    ENROLMENT_ROLES,
    LOCAL_SEGMENTS,
    LOCAL_VOICES,
    MEASURES,
    NOISES,
    seal,
)
from sv.system.loading import parameter_files
from sv.system.part import Part
from sv.system.scorer import Cohort
from sv.system.stream import Stream
from sv.system.system import System

Entries = Callable[[], Iterable[tuple[str, FloatArray]]]
_MIN_PACKED_DIM = 2048  # Shorter vectors take little room.
_BLOCK_VALUES = 1 << 24


def _write_table(archive: Path, entries: Entries, packed: bool, origin: Origin | None = None) -> None:
    if packed:
        write_packed(archive.with_suffix(""), entries)
        return
    with open_writer(f"ark:{archive}", origin=origin) as write:
        for key, vector in entries():
            write(key, vector)


def _write_matrix(file: Path, matrix: FloatArray, packed: bool) -> None:
    """A packed matrix is a table of its numbered rows."""
    if packed:
        write_packed(file.with_suffix(""), lambda: ((str(number), row) for number, row in enumerate(matrix)))
    else:
        write_parameter(file, matrix)


def kept_vectors(training: Training) -> Iterator[tuple[str, FloatArray]]:
    """Those of the training utterances that enrolment needs, read a block at a time."""
    utts = sorted({utt for role in ENROLMENT_ROLES for utt in training.utt2spk(role)})
    size = max(1, _BLOCK_VALUES // training.dim)
    for start in range(0, len(utts), size):
        yield from zip(utts[start : start + size], training.vectors(utts[start : start + size]), strict=True)


def _numbered(speakers: Sequence[str]) -> list[str]:
    return [f"{row}-{speaker}" for row, speaker in enumerate(speakers)]


def _write_cohort(cohort: Cohort, folder: Path, packed: bool, is_local: bool) -> None:
    """The segments of the training data's cohort are among the training vectors. A local one has its own."""
    speakers = _numbered(cohort.speakers) if is_local else cohort.speakers
    _write_table(folder / f"{COHORT_MODELS}.ark", lambda: zip(speakers, cohort.models, strict=True), packed)
    _write_matrix(folder / COHORT_SCORES, cohort.scores, packed)
    if is_local:
        keys = _numbered(cohort.segment_speakers())
        _write_table(folder / f"{LOCAL_SEGMENTS}.ark", lambda: zip(keys, cohort.segments(), strict=True), packed)


def _write_stream(stream: Stream, where: StreamDescription, place: Place, is_adapted: bool, is_first: bool) -> None:
    """`is_first` says that no earlier stream has its extractor."""
    backend, training = stream.backend, stream.backend.training
    has_training = backend.is_fitted and bool(training.utt2spk("background"))
    packed = has_training and stream.extractor.is_bounded and training.dim >= _MIN_PACKED_DIM
    if is_first:
        stream.extractor.save(where, place)
    if is_first and has_training:
        archive = place(f"{where.folders['extractor']}/train.ark")
        _write_table(archive, lambda: kept_vectors(training), packed, training.origin)
        for role in ENROLMENT_ROLES:
            write_table(place(f"sets/{role}/utt2spk"), training.utt2spk(role))
    for name, file in parameter_files(where).items():
        _write_matrix(place(file), backend.parameters[name], packed and name in backend.packable_parameters)
    if has_training and len(stream.measures):
        write_matrix(place(f"{where.folders['backend']}/{MEASURES}"), stream.measures[None])
    if stream.cohort:
        folder = place(f"{where.folders['backend']}/{COHORT_SCORES}").parent
        _write_cohort(stream.cohort, folder, packed, is_local=is_adapted or not has_training)


def _write_part(part: Part, streams: Sequence[StreamDescription], out: Path) -> None:
    def place(name: str) -> Path:
        path = out / name.removeprefix("/") if name.startswith("/") else out / part_folder(part.gender) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    extractors = [stream.extractor for stream in part.streams]
    for index, (stream, where) in enumerate(zip(part.streams, streams, strict=True)):
        _write_stream(stream, where, place, part.is_adapted, extractors.index(stream.extractor) == index)
    for name, calibration in part.calibrations.items():
        write_calibration(place(f"calibration/{name}.json"), calibration)
    if part.local_voices:
        columns = zip(*([*voice.vectors, *voice.conditions] for voice in part.local_voices), strict=True)
        entries = [(str(number), np.stack(column)) for number, column in enumerate(columns)]
        _write_table(place(f"{LOCAL_VOICES}.ark"), lambda: entries, packed=False)


def _own_folders(stream: Stream, part: Part) -> dict[str, str]:
    """Everything lies under the first stream that has it."""
    owner = next(other.name for other in part.streams if other.extractor is stream.extractor)
    folders = {role: f"streams/{owner}/{role}" for role in ("ubm", "input", "extractor")}
    folders["backend"] = f"streams/{stream.name}/backend"
    if name := stream.backend.projection_folder_name:
        folders["projection"] = f"streams/{stream.name}/{name}"
    return folders


def _describe(system: System, folders: Mapping[str, dict[str, str]]) -> Description:
    part, streams = next(iter(system.parts.values())), []
    for stream in part.streams:
        options = stream.description.options | ({} if stream.cohort else {"norm": "none"})
        own = folders.get(stream.name) or _own_folders(stream, part)
        streams.append(replace(stream.description, folders=own, options=options))
    options = part.compound.as_options() | {"calibrate": format_value(system.calibrates)}
    options |= system.baseline.as_options() if system.baseline else {}
    return Description(streams, list(system.parts), system.band, options, system.label, system.adapted, [*system.lacks])


def write_system(system: System, out: Path, layout: Description | None = None) -> None:
    """Fill an empty folder. With a `layout`, the models lie as they do in that run or system."""
    description = _describe(system, {stream.name: stream.folders for stream in layout.streams} if layout else {})
    for part in system.parts.values():
        _write_part(part, description.streams, out)
    if system.noises:
        with open_wav_writer(f"ark:{out / NOISES}") as write:
            for key, samples in system.noises().items():
                write(key, samples, system.band)
    seal(out, description, {kind: system.binding(kind) for kind in ("store", "index")})


def save_system(system: System, folder: Name, layout: Description | None = None) -> None:
    """Write a new folder, which `StoredSystem` opens. Stores and indexes that were made with the value work with it."""
    with new_folder(Path(folder)) as out:
        write_system(system, out, layout)
