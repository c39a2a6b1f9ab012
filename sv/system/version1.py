"""Reads a system of format version 1 in place, as the streams and file names of the current format."""

import posixpath
from collections.abc import Collection, Mapping
from typing import Any

from sv.system.description import Description, StreamDescription, part_folder

_METRICS = ("euclidean", "angular", "correlation", "rank")
_FOLDERS = {"ubm": "ubm", "extractor": "supervectors", "projection": "nap", "backend": "svm"}
_SVM_STREAMS = {"svm": "", "mvn": "streams/mvn"}  # The names and folders of stream_1 and stream_2.
_STREAM_FILES = {
    "final.dubm": "ubm/final.dubm",
    "nap.mat": "nap/final.mat",
    "supervectors.ark": "supervectors/train.ark",
    "cohort.ark": "svm/tnorm.ark",
    "cohort_scores.mat": "svm/cohort_scores.mat",
}
_PART_FILES = {
    "anchors.ark": "anchors/anchors.ark",
    "whitening.mat": "anchors/whitening.mat",
    "background.utt2spk": "sets/background/utt2spk",
    "znorm.utt2spk": "sets/znorm/utt2spk",
}


def _streams(settings: Mapping[str, Any], whitened: bool) -> list[StreamDescription]:
    models, front_end = settings["models"], settings["front_end"]
    streams = []
    for (name, home), postprocess in zip(_SVM_STREAMS.items(), settings["streams"], strict=False):
        folders = {role: posixpath.join(home, folder) for role, folder in _FOLDERS.items()}
        options = {"relevance": models["relevance"], "svm-c": models["c"], "norm": models["method"]}
        options["extra-scores"] = str(name == "svm").lower()
        streams.append(StreamDescription(name, "supervector", "svm", folders, options, front_end, postprocess))
    folders = {"ubm": "ubm", "extractor": "anchors", "backend": "anchors"}
    options = {"top-c": models["top-c"], "whiten-anchors": str(whitened).lower()}
    return streams + [
        StreamDescription(f"anchor_{metric}", "anchors", metric, folders, options, front_end, settings["streams"][0])
        for metric in _METRICS
    ]


def upgrade(
    system_id: str, settings: Mapping[str, Any], files: Collection[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings as the current format has them, and the stored name of each file by its current one."""
    renamed = _PART_FILES | {"calibration.json": f"calibration/{settings['scores']}.json"}
    for number, home in enumerate(_SVM_STREAMS.values(), 1):
        renamed |= {f"stream_{number}/{old}": posixpath.join(home, new) for old, new in _STREAM_FILES.items()}
    stored_as = {}
    for stored in files:
        gender, _, name = stored.partition("/")
        stored_as[posixpath.join(part_folder(gender), renamed[name]) if name else stored] = stored
    band = int(float(settings["front_end"]["sample-frequency"]))
    if band != 8000:  # The noises are at 8 kHz, and a run at another rate trained on none of its copies.
        stored_as.pop("noises.ark", None)
    description = Description(
        streams=_streams(settings, any(name.endswith("whitening.mat") for name in files)),
        parts=settings["parts"],
        band=band,
        options={},
        label=settings["label"],
        lacks=[name for name in ("svm", "anti", "mvn", "mvn_anti") if name != settings["scores"]],
    )
    return {"system": description.as_json(), "bindings": dict.fromkeys(["store", "index"], system_id)}, stored_as
