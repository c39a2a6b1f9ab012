"""Copying the models of a finished run into a system folder."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from sv.io.folders import new_folder
from sv.io.kaldi.objects import write_matrix
from sv.io.kaldi.tables import open_writer, read_arrays
from sv.io.origin import agree, origin_of
from sv.system.description import StreamDescription
from sv.system.files import MEASURES, NOISES, RUN_DESCRIPTION, hash_files, identity, seal
from sv.system.packing import pack_backend, pack_training
from sv.system.part import Part
from sv.system.stream import ScoreOptions, Stream
from sv.system.system import TrainedModels

_ROLES = ("background", "znorm")  # Enrolment needs no other training utterances.


def _enrolment_files(stream: Stream) -> list[str]:
    """What a speaker's model depends on."""
    files = [*stream.extractor.model_files(), *stream.parameter_files().values()]
    if stream.backend.is_fitted:
        files += [f"{stream.training_name}.ark", *(f"sets/{role}/utt2spk" for role in _ROLES)]
    return files


def _copy_part(part: Part, out: Path) -> None:
    names = [name for stream in part.streams.values() for name in _enrolment_files(stream)]
    names += [name for stream in part.fitted for name in stream.cohort_files()]
    names += [f"calibration/{name}.json" for name in part.calibrations]
    impostors = {utt for role in _ROLES for utt in part.fitted[0].training.utt2spk(role)}
    imported = {stream.training_table for stream in part.fitted if stream.imports}
    for name in dict.fromkeys(names):
        (copy := out / part.files.full_name(name)).parent.mkdir(parents=True, exist_ok=True)
        if not name.endswith(".ark"):
            shutil.copyfile(part.files.path(name), copy)
            continue
        table = part.files.table(name.removesuffix(".ark"))  # In a run, it is spread over the archives of its jobs.
        # Imported vectors are checked against what made the training vectors.
        with open_writer(f"ark:{copy}", origin=origin_of(table) if table in imported else None) as write:
            for key, array in read_arrays(table, keys=impostors if copy.stem == "train" else None):
                write(key, array)


def _ready_part(part: Part, out: Path) -> None:
    """Pack the large tables, and add the measures that each enrolment would otherwise compute."""
    for stream in {stream.folder: stream for stream in part.fitted}.values():
        pack_backend(stream, out)
        if len(measures := stream.measure_segments()):
            write_matrix(out / stream.folder / MEASURES, measures[None])
    for stream in {stream.extractor.folder: stream for stream in part.fitted}.values():
        pack_training(stream, out)


def _binding(
    run: TrainedModels, streams: Iterable[StreamDescription], files: Iterable[str], hashes: Mapping[str, str]
) -> str:
    """A digest of some streams and files. Normalisation stays out, since no stored vector depends on it."""
    settings = [asdict(stream) for stream in streams]
    for stream in settings:
        stream["options"] = {k: v for k, v in stream["options"].items() if k not in ScoreOptions().as_options()}
    return identity([run.description.band, settings], {name: hashes[name] for name in files if name in hashes})


def _bindings(run: TrainedModels, hashes: Mapping[str, str]) -> dict[str, str]:
    parts = run.parts.values()
    fitted = [(part, stream) for part in parts for stream in part.fitted]
    store_files = [
        NOISES,
        *(part.files.full_name(name) for part, stream in fitted for name in _enrolment_files(stream)),
    ]
    searched = [(part, part.search_stream) for part in parts if part.search_stream]
    index_files = [part.files.full_name(name) for part, stream in searched for name in stream.extractor.model_files()]
    return {
        "store": _binding(run, (stream.description for _, stream in fitted), store_files, hashes),
        "index": _binding(run, (stream.description for _, stream in searched), index_files, hashes),
    }


def export_system(run: TrainedModels, noises: Path, folder: Path) -> None:
    for stream in (stream for part in run.parts.values() for stream in part.fitted):
        settings = stream.description.front_end | stream.description.options
        agree((stream.training_table, origin_of(stream.training_table)), (RUN_DESCRIPTION, settings))
    with new_folder(folder) as out:
        if noises.exists():
            shutil.copyfile(noises, out / NOISES)
        for part in run.parts.values():
            _copy_part(part, out)
        bindings = _bindings(run, hash_files(out))  # Before packing, so that a store suits any export of its run.
        for part in run.parts.values():
            _ready_part(part, out / part.files.full_name(""))
        seal(out, run.description, bindings, hash_files(out))
