"""Fitting a system to the user's own audio: new cohorts and PLDA and, if the speakers are known, a new calibration."""

import copy
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sv.arrays import FloatArray
from sv.daily.local_speech import LocalSpeech, read_local_speech
from sv.errors import InputError
from sv.io.folders import new_folder
from sv.io.lists.datadir import invert
from sv.io.streams import Name
from sv.progress import SkipSettings
from sv.recording import AudioSettings
from sv.scoring.calibration import Calibration, train_calibration
from sv.scoring.likeness import MAX_VOICES
from sv.scoring.voices import count_voices, group_voices
from sv.settings import setting
from sv.system.backends.base import Labelled
from sv.system.fold_scores import FoldLists
from sv.system.folds import make_folds, sessions_by_speaker
from sv.system.loading import StoredSystem
from sv.system.outputs import calibration_inputs
from sv.system.part import FORMER, Part
from sv.system.saving import write_system
from sv.system.scorer import Cohort
from sv.system.stream import Stream
from sv.system.system import System

log = logging.getLogger(__name__)

MIN_RECORDINGS, MIN_SPEAKERS = 60, 20
_FOLDS = 4
_LEAST_COUNTED = 0.6  # Voices that sound alike count as one, so this share of MIN_SPEAKERS will do.
_MAX_COUNTED = 150  # So many recordings are enough to count the voices.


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
        (self.models,) = stream.backend.enroll(self._labelled(enrolment))

    def vectors(self, utts: Sequence[str]) -> FloatArray:
        """Those of some recordings or noisy copies."""
        return np.stack([self._local.vectors[utt][self._index] for utt in utts])

    def _labelled(self, utt2spk: dict[str, str]) -> Labelled:
        with_copies = self._local.with_copies(utt2spk)
        return Labelled.of_utterances(self.vectors(list(with_copies)), with_copies)

    def adapted(self, utt2spk: dict[str, str], without: Collection[str] = ()) -> Stream:
        """With a back end that is adapted to these speakers' recordings, and a cohort that is made of them."""
        utt2spk, old = {utt: speaker for utt, speaker in utt2spk.items() if speaker not in without}, self.stream.backend
        backend = copy.copy(old)  # It keeps what it has prepared for enrolment, which adapting does not change.
        backend.parameters = dict(old.parameters)
        backend.adapt(self.vectors(list(utt2spk)))
        rows = [row for row, utt in enumerate(self._first_recordings) if utt in utt2spk]
        speakers, segments = [utt2spk[self._first_recordings[row]] for row in rows], self._labelled(utt2spk)
        cohort = Cohort.of(backend, self.models[rows], speakers, segments.vectors, segments.labels)
        return replace(self.stream, backend=backend, cohort=cohort)


def _calibrations(part: Part, streams: list[_LocalStream], local: LocalSpeech, sessions: int) -> dict[str, Calibration]:
    """Fitted on the recipes' folds of the local speakers. Each is scored against the cohorts of the others."""
    scores: dict[str, list[FloatArray]] = {kind: [] for stream in part.fitted for kind in stream.kinds}
    labels = []
    for fold in make_folds(local.data, _FOLDS, sessions):
        lists = FoldLists(fold.speakers, local.with_copies(fold.enrolment), fold.trials())
        labels.append(np.asarray(lists.trials.is_target))
        for each in streams:
            kinds = lists.scores(each.adapted(local.data.utt2spk, fold.speakers).scorer, each.vectors, anti=True)
            for kind, values in zip(each.stream.kinds, kinds, strict=True):
                scores[kind].append(values)
    calibrations = {
        name: train_calibration([np.concatenate(scores[kind]) for kind in kinds], np.concatenate(labels))
        for name, kinds in calibration_inputs([stream.description for stream in part.fitted]).items()
    }
    if not any(calibrations[part.main_score].weights):
        raise InputError("the system cannot tell these speakers apart, so it cannot be calibrated; check utt2spk")
    return calibrations


def _count_voices(part: Part, local: LocalSpeech) -> float:
    utts = np.random.default_rng(0).permutation(sorted(local.halves))[:_MAX_COUNTED].tolist()
    labels, models, tests = [f"{row:04}" for row in range(len(utts))], [], []
    for index, stream in enumerate(part.fitted):
        first, second = np.stack([local.halves[utt][index] for utt in utts], axis=1)
        models.append(stream.scorer.prepare(stream.backend.enroll(Labelled(first, labels))[0], [""] * len(utts)))
        tests.append(second)
    return count_voices(part.main_scores(models, tests))


def _check_amount(part: Part, local: LocalSpeech, is_labelled: bool) -> None:
    whose = "" if part.gender == "all" else f" of gender {part.gender}"
    if (count := len(local.data.utt2spk)) < MIN_RECORDINGS:
        raise InputError(
            f"adapting needs at least {MIN_RECORDINGS} usable recordings{whose}, by {MIN_SPEAKERS} or more different "
            f"people, and copies count once, but there are {count}"
        )
    sessions = local.data.sessions
    speakers = sum(len({sessions[utt] for utt in utts}) > 1 for utts in local.data.spk2utt.values())
    if is_labelled and speakers < MIN_SPEAKERS:
        raise InputError(
            f"calibrating needs at least {MIN_SPEAKERS} speakers{whose} with two or more sessions, but there are "
            f"{speakers}; add more, or give the folder of audio to renew only the cohorts"
        )
    if (voices := _count_voices(part, local)) < _LEAST_COUNTED * MIN_SPEAKERS:
        raise InputError(
            f"adapting needs {MIN_SPEAKERS} or more different people{whose}, but these recordings sound like about "
            f"{voices:.0f}; add other people, or leave out some recordings of those who are heard most"
        )


def _guessed_speakers(part: Part, streams: list[_LocalStream], utts: list[str]) -> dict[str, str]:
    """One person's other recordings would pass for impostors who score highly, and distort the cohorts."""
    models = [each.stream.scorer.prepare(each.models, [""] * len(utts)) for each in streams]
    groups = group_voices(part.main_scores(models, [each.vectors(utts) for each in streams]))
    return {utt: f"voice{group}" for utt, group in zip(utts, groups.tolist(), strict=True)}


def _adapted_part(part: Part, local: LocalSpeech, settings: AdaptSettings, is_labelled: bool) -> Part:
    # T-norm takes out too much if its models are stronger than the real ones, so they enrol on as many sessions.
    enrolment = {
        utt: speaker
        for speaker, sessions in sessions_by_speaker(local.data).items()
        for session in sessions[: settings.enroll_sessions]
        for utt in session
    }
    streams = [_LocalStream(stream, local, index, enrolment) for index, stream in enumerate(part.fitted)]
    utt2spk = local.data.utt2spk if is_labelled else _guessed_speakers(part, streams, list(local.data.utt2spk))
    adapted = {each.stream: each.adapted(utt2spk) for each in streams}
    calibrations = dict(part.calibrations)
    if is_labelled:
        if part.is_pretrained and part.main_score in calibrations:
            calibrations.setdefault(FORMER, calibrations[part.main_score])
        calibrations |= _calibrations(part, streams, local, settings.enroll_sessions)
    new_streams = [adapted.get(stream, stream) for stream in part.streams]
    people = list(invert(utt2spk).values())
    voices = [local.voice(people[row]) for row in np.random.default_rng(0).permutation(len(people))[:MAX_VOICES]]
    return replace(part, streams=new_streams, calibrations=calibrations, is_adapted=True, local_voices=voices)


def adapt(system: System, audio: Name, folder: Name, settings: AdaptSettings = AdaptSettings()) -> StoredSystem:
    """Write a system that is fitted to a folder of audio, or to a data directory, and return it.

    It holds models of the people in that audio, so only its owner can read it.
    """
    with new_folder(Path(folder), 0o700) as out:
        by_gender, is_labelled = read_local_speech(system, Path(audio), settings, settings)
        for gender, local in by_gender.items():
            _check_amount(system.parts[gender], local, is_labelled)
        parts = {g: _adapted_part(system.parts[g], local, settings, is_labelled) for g, local in by_gender.items()}
        adapted = system.with_parts(parts, lacks=() if is_labelled else system.lacks)
        write_system(adapted, out, system.files.description if isinstance(system, StoredSystem) else None)
        for path in out.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
    count = sum(len(local.data.utt2spk) for local in by_gender.values())
    log.info("Renewed the cohorts%s from %d recordings", " and the calibration" if is_labelled else "", count)
    return StoredSystem(folder)
