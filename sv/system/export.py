"""Making a system of the models of a finished run."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

from sv.arrays import FloatArray
from sv.io.audio.wav_table import read_noises
from sv.io.kaldi.objects import encode
from sv.io.kaldi.tables import read_arrays
from sv.io.origin import agree, origin_of
from sv.system.backends import BACKENDS
from sv.system.description import part_folder
from sv.system.digests import file_hash
from sv.system.extractors import EXTRACTORS
from sv.system.files import ENROLMENT_ROLES, NOISES, RUN_DESCRIPTION, Files, identity
from sv.system.loading import StreamFiles, parameter_files
from sv.system.outputs import ScoreOptions
from sv.system.saving import kept_vectors, save_system
from sv.system.system import System


def _archive_hash(entries: Iterable[tuple[str, FloatArray]]) -> str:
    """That of the one archive that a table would make. In a run, it is spread over the archives of its jobs."""
    state = hashlib.sha256()
    for key, array in entries:
        state.update(f"{key} ".encode() + encode(array))
    return state.hexdigest()


def _binding(run: Files, streams: Iterable[StreamFiles], enrols: bool, hashes: dict[str, str]) -> str:
    """A digest of the settings and files of some streams' extractors and, if they enrol, of their back ends.

    It comes from the run's own files, so a store suits any export of its run. Normalisation stays out, since no stored
    vector depends on it.
    """
    settings = []
    for stream in streams:
        description, files = stream.description, stream.files
        options = {name: text for name, text in description.options.items() if name not in ScoreOptions().as_options()}
        settings.append(asdict(replace(description, options=options)))
        names = EXTRACTORS[description.extractor].model_files(description, files)
        if enrols:
            names += [*parameter_files(description).values(), *(f"sets/{role}/utt2spk" for role in ENROLMENT_ROLES)]
            if (name := files.full_name(f"{stream.training_name}.ark")) not in hashes:
                hashes[name] = _archive_hash(kept_vectors(stream.training))
        for name in names:
            table = name.removesuffix(".ark")
            content = _archive_hash(read_arrays(files.table(table))) if table != name else file_hash(files.path(name))
            hashes[files.full_name(name)] = content
    return identity([run.description.band, settings], hashes)


def export_system(system: System, run: Files, noises: Path, folder: Path) -> None:
    """Save a system that was loaded from `run`, with the noises of its copies if that file exists."""
    fitted, searched = list[StreamFiles](), list[StreamFiles]()
    for gender in run.description.parts:
        streams = [StreamFiles(stream, run.inside(part_folder(gender))) for stream in run.description.streams]
        fitted += [stream for stream in streams if BACKENDS[stream.description.backend].is_fitted]
        searched += [stream for stream in streams if EXTRACTORS[stream.description.extractor].is_searchable][:1]
    for stream in fitted:
        table = stream.files.table(stream.training_name)
        agree((table, origin_of(table)), (RUN_DESCRIPTION, stream.description.front_end | stream.description.options))
    hashes = {}
    if noises.exists():
        system = replace(system, noises=lambda: read_noises(f"ark:{noises}", run.description.band))
        hashes[NOISES] = file_hash(noises)
    bindings = {"store": _binding(run, fitted, True, hashes), "index": _binding(run, searched, False, {})}
    save_system(replace(system, bindings=bindings), folder, run.description)
