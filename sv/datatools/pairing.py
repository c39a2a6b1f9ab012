"""Trials that pair every model with every test."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sv.arrays import BoolArray
from sv.datatools.same_audio import shared_audio
from sv.errors import InputError
from sv.io.lists.datadir import DataDir, invert
from sv.io.lists.trials import Trials
from sv.settings import Settings, setting

log = logging.getLogger(__name__)

MAX_PAIRS = 50_000_000


@dataclass(frozen=True)
class PairingSettings(Settings):
    per_utterance: bool = setting(False, "Make each enrolment utterance a model, instead of each speaker")
    cross_gender: bool = setting(False, "Keep pairs of different genders, where both directories have spk2gender")
    same_session: bool = setting(False, "Keep targets whose test is from an enrolled session in utt2session")


def _equal(rows: list[str], columns: list[str]) -> BoolArray:
    codes = np.unique(rows + columns, return_inverse=True)[1]
    return np.equal.outer(codes[: len(rows)], codes[len(rows) :])


def all_trials(enroll: DataDir, test: DataDir, settings: PairingSettings) -> Trials:
    """Labelled by speaker id. A model never meets a test that shares audio with its enrolment."""
    model_of = {utt: utt for utt in enroll.utt2spk} if settings.per_utterance else enroll.utt2spk
    models, tests = invert(model_of), list(test.utt2spk)
    if len(models) * len(tests) > MAX_PAIRS:
        raise InputError(f"{len(models)} models by {len(tests)} tests is over the limit of {MAX_PAIRS:,} pairs")
    row, column = ({key: index for index, key in enumerate(keys)} for keys in (models, tests))
    speakers = [enroll.utt2spk[utts[0]] for utts in models.values()], list(test.utt2spk.values())
    is_target = _equal(*speakers)

    kept = np.ones_like(is_target)
    if not settings.cross_gender and (ours := enroll.genders) and (theirs := test.genders):
        kept = is_target | _equal([ours[s] for s in speakers[0]], [theirs[s] for s in speakers[1]])
    candidates = kept.sum()
    for enrolled, utt in shared_audio(enroll, test):
        # The anti-model trains each speaker against the others' enrolment, so such a test suits none of them.
        kept[row[enrolled] if settings.per_utterance else slice(None), column[utt]] = False
    if not settings.same_session:
        by_session = invert(test.tables.get("utt2session", {}))
        for enrolled, session in enroll.tables.get("utt2session", {}).items():
            if enrolled in model_of:
                place = row[model_of[enrolled]], [column[utt] for utt in by_session.get(session, []) if utt in column]
                kept[place] &= ~is_target[place]
    if dropped := candidates - kept.sum():
        log.info("Left out %d pairs whose test shares audio or a session with the enrolment", dropped)

    labels = is_target[kept]
    if not labels.any():
        raise InputError(
            "there would be no target trials: no enrolled speaker has a test from other audio and another session; "
            "see --per-utterance and --same-session"
        )
    log.info("Made %d trials, %d of them targets", len(labels), labels.sum())
    model_index, test_index = np.nonzero(kept)
    return Trials(list(models), tests, model_index, test_index, labels)


def same_gender_trials(enrolment: DataDir, tests: DataDir) -> Iterator[str]:
    """Lines for every model against every test of its gender. A non-target is `known` if its speaker is enrolled."""
    enrolled, test_genders = enrolment.genders, tests.genders
    for model, gender in enrolled.items():
        for utt, speaker in tests.utt2spk.items():
            if speaker == model:
                yield f"{model} {utt} target"
            elif test_genders[speaker] == gender:
                yield f"{model} {utt} nontarget {'known' if speaker in enrolled else 'unknown'}"
