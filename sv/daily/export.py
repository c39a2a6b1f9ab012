"""Gathering the models of a finished run into a system folder."""

import shutil
from pathlib import Path

from sv.cli import StandardOptions
from sv.daily.folders import new_folder
from sv.daily.manifest import COHORT_SCORES, NOISES, write_manifest
from sv.frontend.extract import DenoiseSettings
from sv.frontend.mfcc import MfccSettings
from sv.frontend.postprocess import PostprocessSettings
from sv.frontend.vad import VadSettings
from sv.io.objects import write_matrix
from sv.io.origin import agree, origin_of
from sv.io.tables import open_writer, read_arrays
from sv.io.text import read_lines, write_table
from sv.io.wav_table import WavSettings
from sv.models.gmm import MapSettings
from sv.models.svm import svm_scores
from sv.options import fields_of, read_config, read_settings
from sv.progress import SkipSettings
from sv.recipe.layout import Part, Stream, read_parts
from sv.recipe.results import read_label
from sv.recipe.svm_scores import read_cohort
from sv.settings import Settings

_FRONT_END: list[type[Settings]] = [MfccSettings, VadSettings, DenoiseSettings]


def _system_name(exp: Path) -> str:
    return "fusion" if len(read_parts(exp)[0].streams) > 1 else "svm"


def obstacle(data: Path, exp: Path) -> str | None:
    """Why this run cannot give a system, if it cannot."""
    if not (data / "train/wav.scp").exists():
        return "the run had features and no audio, so its front end is unknown"
    if _system_name(exp) not in (name for _, name in read_lines(exp / "scores/calibrated")):
        return "the run's scores are not calibrated"
    return None


def _copy_table(rspecifier: str, ark: Path, keys: set[str] | None = None) -> None:
    with open_writer(f"ark:{ark}") as write:
        for key, array in read_arrays(rspecifier, keys=keys):
            write(key, array)


def _export_stream(part: Part, stream: Stream, impostors: set[str], out: Path) -> None:
    out.mkdir()
    shutil.copyfile(stream.folder / "ubm/final.dubm", out / "final.dubm")
    shutil.copyfile(stream.folder / "nap/final.mat", out / "nap.mat")
    _copy_table(stream.table("supervectors/train"), out / "supervectors.ark", impostors)
    _copy_table(stream.table("svm/tnorm"), out / "cohort.ark")
    cohort = read_cohort(part, stream, "")
    write_matrix(out / COHORT_SCORES, svm_scores(cohort.svms, cohort.segments))


def _export_part(part: Part, system_name: str, out: Path) -> None:
    out.mkdir()
    shutil.copyfile(part.folder / f"calibration/{system_name}.json", out / "calibration.json")
    _copy_table(f"scp:{part.folder}/anchors/anchors.scp", out / "anchors.ark")
    if (whitening := part.folder / "anchors/whitening.mat").exists():
        shutil.copyfile(whitening, out / whitening.name)
    impostors = set[str]()
    for role in "background", "znorm":
        utt2spk = part.data(role).utt2spk
        write_table(out / f"{role}.utt2spk", utt2spk)
        impostors.update(utt2spk)
    for number, stream in enumerate(part.streams, 1):
        _export_stream(part, stream, impostors, out / f"stream_{number}")


def export_system(data: Path, exp: Path, folder: Path) -> None:
    run = {name: value for _, line in read_lines(exp / "settings") for name, _, value in [line.partition(" ")]}
    parts, name = read_parts(exp), _system_name(exp)
    others = [WavSettings, SkipSettings, StandardOptions]  # The config is that of extract_features.py.
    given = read_config(f"{exp}/conf/mfcc-config.conf", fields_of([*_FRONT_END, *others]))
    front_end = {key: value for group in _FRONT_END for key, value in group.from_options(given).as_options().items()}
    relevance = MapSettings.from_options(run).as_options()
    table = parts[0].streams[0].table("supervectors/train")
    agree((table, origin_of(table)), (f"{exp}/settings", front_end | relevance))
    postprocess = [read_settings(f"{s.folder}/ubm/postprocess.conf", PostprocessSettings) for s in parts[0].streams]
    genders = ["all" if part.folder == exp else part.folder.name for part in parts]
    settings = {
        "scores": name,
        "label": read_label(data),
        "parts": genders,
        "front_end": front_end,
        "streams": [own.as_options() for own in postprocess],
        "models": relevance | {"c": run["svm-c"], "method": run["norm"], "top-c": run["top-c"]},
    }
    with new_folder(folder) as out:
        if (data / NOISES).exists():
            shutil.copyfile(data / NOISES, out / NOISES)
        for gender, part in zip(genders, parts, strict=True):
            _export_part(part, name, out / gender)
        write_manifest(out, settings)
