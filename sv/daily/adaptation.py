"""Fitting a system to the user's own audio: new cohorts and PLDA and, if the speakers are known, a new calibration."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.daily.local_speech import LocalSpeech, read_local_speech
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.kaldi.models import write_calibration
from sv.io.kaldi.tables import open_writer
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.streams import Name
from sv.io.text import write_table
from sv.progress import SkipSettings
from sv.scoring.calibration import Calibration, train_calibration
from sv.settings import setting
from sv.system.backends.base import Backend, Labelled
from sv.system.files import hash_files, seal
from sv.system.folds import make_folds
from sv.system.part import Part, calibration_inputs
from sv.system.scorer import Cohort
from sv.system.speech import AudioSettings
from sv.system.stream import LOCAL, Stream, write_cohort, write_parameters
from sv.system.system import System

log = logging.getLogger(__name__)

MIN_RECORDINGS, MIN_SPEAKERS = 60, 20
_FOLDS = 4


@dataclass(frozen=True)
class AdaptSettings(AudioSettings, SkipSettings):
    enroll_sessions: int = setting(3, "Calibrate for speakers who enrol on this many sessions or files", minimum=1)


class _LocalStream:
    """One stream's vectors of the local speech, and a model of each local speaker."""

    def __init__(self, stream: Stream, local: LocalSpeech, index: int) -> None:
        self.stream, self._local, self._index = stream, local, index
        self._speakers = list(local.data.spk2utt)
        (self._models,) = stream.backend.enroll(self.labelled(local.data.utt2spk))

    def labelled(self, utt2spk: dict[str, str]) -> Labelled:
        """The vectors of these recordings and of their noisy copies."""
        vectors = [self._local.vectors[utt][self._index] for utt in utt2spk]
        labels = [speaker for speaker, rows in zip(utt2spk.values(), vectors, strict=True) for _ in rows]
        return Labelled(np.vstack(vectors), labels)

    def clean(self, utts: Sequence[str]) -> FloatArray:
        return np.stack([self._local.vectors[utt][self._index][0] for utt in utts])

    def adapted(self, without: frozenset[str] = frozenset()) -> tuple[Backend, Cohort]:
        """The back end and the cohort that the local speech gives, if some of its speakers are left out."""
        utt2spk = {utt: speaker for utt, speaker in self._local.data.utt2spk.items() if speaker not in without}
        rows = [row for row, speaker in enumerate(self._speakers) if speaker not in without]
        speakers = [self._speakers[row] for row in rows]
        segments = self.clean(list(utt2spk))
        backend = self.stream.adapted_backend(segments)
        return backend, Cohort.of(backend, self._models[rows], speakers, segments, list(utt2spk.values()))


def _calibrations(part: Part, streams: list[_LocalStream], local: LocalSpeech, sessions: int) -> dict[str, Calibration]:
    """Fitted on trials among the local speakers. Each fold of them is scored against the cohorts of the others."""
    scores: dict[str, list[FloatArray]] = {kind: [] for stream in part.fitted for kind in stream.kinds}
    labels = []
    for fold in make_folds(local.data, _FOLDS, sessions):
        trials, models = fold.trials(), sorted(set(fold.enrolment.values()))
        labels.append(np.asarray(trials.is_target))
        for each in streams:
            scorer = each.stream.scorer_with(*each.adapted(frozenset(fold.speakers)))
            kinds = scorer.enroll_and_score(each.labelled(fold.enrolment), each.clean(trials.tests), anti=True)
            for kind, values in zip(each.stream.kinds, kinds, strict=True):
                scores[kind].append(ScoreMatrix(models, trials.tests, values).pick(trials))
    calibrations = {
        name: train_calibration([np.concatenate(scores[kind]) for kind in kinds], np.concatenate(labels))
        for name, kinds in calibration_inputs([stream.description for stream in part.fitted]).items()
    }
    if not any(calibrations[part.main_score].weights):
        raise InputError("the system cannot tell these speakers apart, so it cannot be calibrated; check utt2spk")
    return calibrations


def _check_amount(part: Part, local: LocalSpeech, is_labelled: bool) -> None:
    whose = "" if part.gender == "all" else f" of gender {part.gender}"
    if (count := len(local.vectors)) < MIN_RECORDINGS:
        raise InputError(
            f"adapting needs at least {MIN_RECORDINGS} usable recordings{whose}, by {MIN_SPEAKERS} or more different "
            f"people, but there are {count}"
        )
    sessions = local.data.sessions
    speakers = sum(len({sessions[utt] for utt in utts}) > 1 for utts in local.data.spk2utt.values())
    if is_labelled and speakers < MIN_SPEAKERS:
        raise InputError(
            f"calibrating needs at least {MIN_SPEAKERS} speakers{whose} with two or more sessions, but there are "
            f"{speakers}; add more, or give the folder of audio to renew only the cohorts"
        )


def _write_part(part: Part, local: LocalSpeech, settings: AdaptSettings, is_labelled: bool, out: Path) -> None:
    streams = [_LocalStream(stream, local, index) for index, stream in enumerate(part.fitted)]
    (out / "sets" / LOCAL).mkdir(exist_ok=True)
    write_table(out / "sets" / LOCAL / "utt2spk", local.data.utt2spk)
    for each in streams:
        folder, (backend, cohort) = out / each.stream.folder, each.adapted()
        write_parameters(backend, folder)
        write_cohort(cohort, folder, f"ark:{folder}/tnorm.ark")
        with open_writer(f"ark:{folder}/{LOCAL}.ark") as write:
            for utt, vector in zip(local.data.utt2spk, cohort.segments(), strict=True):
                write(utt, vector)
    if is_labelled:
        for name, calibration in _calibrations(part, streams, local, settings.enroll_sessions).items():
            write_calibration(out / "calibration" / f"{name}.json", calibration)


def adapt(system: System, audio: Name, folder: Name, settings: AdaptSettings = AdaptSettings()) -> System:
    """Write a system that is fitted to a folder of audio, or to a data directory, and return it."""
    with new_folder(Path(folder)) as out:
        by_gender, is_labelled = read_local_speech(system, Path(audio), settings, settings)
        for gender, local in by_gender.items():
            _check_amount(system.parts[gender], local, is_labelled)
        for name in system.files.names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(system.files.path(name), out / name)
        for gender, local in by_gender.items():
            part = system.parts[gender]
            _write_part(part, local, settings, is_labelled, out / part.files.full_name(""))
        description = replace(system.description, adapted=True, lacks=[] if is_labelled else system.description.lacks)
        seal(out, description, system.files.bindings, hash_files(out))
    count = sum(len(local.vectors) for local in by_gender.values())
    log.info("Renewed the cohorts%s from %d recordings", " and the calibration" * is_labelled, count)
    return System(folder)
