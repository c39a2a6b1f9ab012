"""Calibration trials among the background speakers.

A fold's speakers are enrolled and tested across sessions, and are absent from that fold's NAP, negatives and cohorts.
So are speakers made from copies of their speech. Nobody who is in an enrolment or test set is in a fold.
"""

import statistics
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sv.arrays import FloatArray
from sv.io.datadir import DataDir, invert
from sv.io.score_matrix import all_pairs
from sv.io.trials import Trials, read_trials
from sv.models.nap import NapSettings, project, train_nap
from sv.models.svm import SvmSettings, SvmTrainer, targets_of
from sv.recipe.layout import Part, Stream
from sv.recipe.sets import SVM_ROLES
from sv.scoring.cohort import Cohort

MIN_SPEAKERS = 8  # With two or more sessions.


@dataclass(frozen=True)
class Fold:
    """Who is held out, the speaker of each enrolment and test utterance, and genders if trials keep to them."""

    speakers: Collection[str]
    enrolment: dict[str, str]
    tests: dict[str, str]
    genders: dict[str, str]

    def trials(self) -> Trials:
        """Every model against every test of its gender."""
        pairs = all_pairs(list(invert(self.enrolment)), list(self.tests))
        models, speakers = np.array(pairs.models)[:, None], np.array(list(self.tests.values()))
        gender = np.vectorize(lambda speaker: self.genders.get(speaker, ""))
        labelled = Trials(pairs.models, pairs.tests, pairs.model_index, pairs.test_index, (models == speakers).ravel())
        return labelled.select((gender(models) == gender(speakers)).ravel())


def _sessions_by_speaker(data: DataDir) -> dict[str, list[list[str]]]:
    sessions = data.sessions
    return {
        speaker: list(invert({utt: sessions[utt] for utt in utts}).values()) for speaker, utts in data.spk2utt.items()
    }


def _crosses_genders(part: Part) -> bool:
    """Whether any real trial is known to pair a model and a test of different genders."""
    for test_set, enroll_set in part.pairs.items():
        of_models, tests = part.data(enroll_set).genders, part.data(test_set)
        if of_models and (of_tests := tests.genders):
            trials = read_trials(part.folder / "sets" / test_set / "trials")
            models = np.array([of_models[model] == "f" for model in trials.models])
            tested = np.array([of_tests[tests.utt2spk[test]] == "f" for test in trials.tests])
            if (models[trials.model_index] != tested[trials.test_index]).any():
                return True
    return False


def make_folds(part: Part, count: int) -> list[Fold]:
    """Folds whose enrolments resemble the real ones; none if too few background speakers have several sessions."""
    background = part.data("background")
    genders, originals = background.genders, background.tables.get("utt2uniq", {})
    enroll_sets = set(part.pairs.values())
    scored = {speaker for name in (*enroll_sets, *part.pairs) for speaker in part.data(name).utt2spk.values()}
    scored.update(*(part.model_speakers(name).values() for name in enroll_sets))
    copied_from = {
        speaker: source
        for utt, speaker in background.utt2spk.items()
        if (source := background.utt2spk.get(originals.get(utt, utt), speaker)) != speaker
    }
    barred = scored | copied_from.keys()
    sessions = {speaker: own for speaker, own in _sessions_by_speaker(background).items() if speaker not in barred}
    usual = statistics.median_low(
        len(own) for name in enroll_sets for own in _sessions_by_speaker(part.data(name)).values()
    )
    one_utterance = any(map(part.model_speakers, enroll_sets))
    enrollable = sum(len(own) > 1 for own in sessions.values())
    if enrollable < MIN_SPEAKERS:
        return []
    count = min(count, enrollable // 4)
    order = sorted(sessions, key=lambda speaker: (len(sessions[speaker]) < 2, genders.get(speaker, ""), speaker))
    if len(set(genders.values())) > 1 and _crosses_genders(part):
        genders = {}
    folds = []
    for index in range(count):
        enrolment, tests = dict[str, str](), dict[str, str]()
        for speaker in order[index::count]:
            own = sessions[speaker]
            enrolled = min(usual, (len(own) + 1) // 2, len(own) - 1)
            utts = [utt for session in own[:enrolled] for utt in session]
            if one_utterance:
                utts = [utt for utt in utts if originals.get(utt, utt) == originals.get(utts[0], utts[0])]
            enrolment |= dict.fromkeys(utts, speaker)
            tests |= {utt: speaker for session in own[enrolled:] for utt in session if originals.get(utt, utt) == utt}
        held_out = set(order[index::count])
        held_out |= {speaker for speaker, source in copied_from.items() if source in held_out}
        folds.append(Fold(held_out, enrolment, tests, genders))
    return folds


def score_fold(
    part: Part, stream: Stream, fold: Fold, nap_settings: NapSettings, svm: SvmSettings, method: str
) -> dict[str, FloatArray]:
    """Stages 5 to 7 without the fold's speakers: normalised `svm` and `anti` scores, (its models, its tests)."""
    rest = {
        role: {utt: speaker for utt, speaker in part.data(role).utt2spk.items() if speaker not in fold.speakers}
        for role in SVM_ROLES
    }

    def vectors(utt2spk: dict[str, str]) -> FloatArray:
        return stream.supervectors("train", list(utt2spk))

    nap = train_nap(vectors(rest["nap"]), list(rest["nap"].values()), nap_settings)

    def train(utt2spk: dict[str, str], kinds: list[str]) -> tuple[list[str], list[FloatArray]]:
        background = project(vectors(rest["background"]), nap)
        enrolment = background if utt2spk == rest["background"] else project(vectors(utt2spk), nap)
        trainer = SvmTrainer(background, list(rest["background"].values()), enrolment, svm)
        targets = targets_of(list(utt2spk.values()))
        return list(targets), [trainer.train(list(targets.values()), anti=kind == "anti") for kind in kinds]

    cohort_speakers, (cohort_svms,) = train(rest["tnorm"], ["svm"])
    cohort = Cohort(cohort_svms, cohort_speakers, vectors(rest["znorm"]), list(rest["znorm"].values()), method)
    speakers, models = train(fold.enrolment, ["svm", "anti"])
    tests = vectors(fold.tests)
    return {kind: cohort.score(svms, speakers, tests) for kind, svms in zip(["svm", "anti"], models, strict=True)}
