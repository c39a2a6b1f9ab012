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
from sv.io.lists.datadir import invert
from sv.io.lists.score_matrix import ScoreMatrix
from sv.io.streams import Name
from sv.progress import SkipSettings
from sv.scoring.calibration import Calibration, train_calibration
from sv.scoring.voices import group_voices
from sv.settings import setting
from sv.system.backends.base import Backend, Labelled
from sv.system.files import hash_files, seal
from sv.system.folds import make_folds, sessions_by_speaker
from sv.system.packing import pack_backend
from sv.system.part import Part, calibration_inputs
from sv.system.scorer import Cohort
from sv.system.speech import AudioSettings
from sv.system.stream import Stream, write_local_cohort, write_parameters
from sv.system.system import System

log = logging.getLogger(__name__)

MIN_RECORDINGS, MIN_SPEAKERS = 60, 20
_FOLDS = 4


@dataclass(frozen=True)
class AdaptSettings(AudioSettings, SkipSettings):
    enroll_sessions: int = setting(3, "Calibrate for speakers who enrol on this many sessions or files", minimum=1)


class _LocalStream:
    """One stream's vectors of the local speech, and the cohort models that it enrols from them.

    Args:
        enrolment: The cohort model of each recording that is in one.
    """

    def __init__(self, stream: Stream, local: LocalSpeech, index: int, enrolment: dict[str, str]) -> None:
        self.stream, self._local, self._index = stream, local, index
        self._first_recordings = [utts[0] for utts in invert(enrolment).values()]
        (self.models,) = stream.backend.enroll(self.labelled(enrolment))

    def labelled(self, utt2spk: dict[str, str]) -> Labelled:
        """The vectors of these recordings and of their noisy copies."""
        return Labelled.of_recordings([self._local.vectors[utt][self._index] for utt in utt2spk], utt2spk.values())

    def clean(self, utts: Sequence[str]) -> FloatArray:
        return np.stack([self._local.vectors[utt][self._index][0] for utt in utts])

    def adapted(self, utt2spk: dict[str, str]) -> tuple[Backend, Cohort]:
        """The back end adapted to these recordings, and the cohort of them and of the models enrolled from them."""
        backend = self.stream.adapted_backend(self.clean(list(utt2spk)))
        rows = [row for row, utt in enumerate(self._first_recordings) if utt in utt2spk]
        speakers, segments = [utt2spk[self._first_recordings[row]] for row in rows], self.labelled(utt2spk)
        return backend, Cohort.of(backend, self.models[rows], speakers, segments.vectors, segments.labels)


def _calibrations(part: Part, streams: list[_LocalStream], local: LocalSpeech, sessions: int) -> dict[str, Calibration]:
    """Fitted on trials among the local speakers. Each fold of them is scored against the cohorts of the others."""
    scores: dict[str, list[FloatArray]] = {kind: [] for stream in part.fitted for kind in stream.kinds}
    labels = []
    for fold in make_folds(local.data, _FOLDS, sessions):
        trials, models = fold.trials(), sorted(set(fold.enrolment.values()))
        labels.append(np.asarray(trials.is_target))
        others = {utt: speaker for utt, speaker in local.data.utt2spk.items() if speaker not in fold.speakers}
        for each in streams:
            scorer = each.stream.scorer_with(*each.adapted(others))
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


def _guessed_speakers(part: Part, streams: list[_LocalStream], utts: list[str]) -> dict[str, str]:
    """One person's other recordings would pass for impostors who score highly, and distort the cohorts."""
    models = {each.stream.name: each.stream.scorer.prepare(each.models, [""] * len(utts)) for each in streams}
    tests = {each.stream.extractor.folder: each.clean(utts) for each in streams}
    groups = group_voices(part.main_scores(models, tests))
    return {utt: f"voice{group}" for utt, group in zip(utts, groups.tolist(), strict=True)}


def _write_part(part: Part, local: LocalSpeech, settings: AdaptSettings, is_labelled: bool, out: Path) -> None:
    # T-norm takes out too much if its models are stronger than the real ones, so they enrol on as many sessions.
    enrolment = {
        utt: speaker
        for speaker, sessions in sessions_by_speaker(local.data).items()
        for session in sessions[: settings.enroll_sessions]
        for utt in session
    }
    streams = [_LocalStream(stream, local, index, enrolment) for index, stream in enumerate(part.fitted)]
    utt2spk = local.data.utt2spk if is_labelled else _guessed_speakers(part, streams, list(local.data.utt2spk))
    for each in streams:
        backend, cohort = each.adapted(utt2spk)
        write_parameters(backend, out / each.stream.folder)
        write_local_cohort(cohort, out / each.stream.folder)
        pack_backend(each.stream, out)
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
