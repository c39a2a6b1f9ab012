"""Calibration trials among labelled speakers, who are enrolled and tested across sessions.

A fold's speakers are absent from all that is fitted to score it. So are speakers made from copies of their speech.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sv.io.lists.datadir import DataDir, invert
from sv.io.lists.score_matrix import all_pairs
from sv.io.lists.trials import Trials

MIN_SPEAKERS = 8  # With two or more sessions.
_MAX_MODELS = 200  # In one fold. More add time and no accuracy.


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


def sessions_by_speaker(data: DataDir) -> dict[str, list[list[str]]]:
    sessions = data.sessions
    return {
        speaker: list(invert({utt: sessions[utt] for utt in utts}).values()) for speaker, utts in data.spk2utt.items()
    }


def make_folds(
    data: DataDir,
    count: int,
    enrolled_sessions: int,
    *,
    barred: Collection[str] = (),
    one_utterance: bool = False,
    cross_genders: bool = False,
) -> list[Fold]:
    """Up to `count` folds, and none if too few speakers have several sessions.

    Args:
        enrolled_sessions: How many sessions a model has, if that is at most half of the speaker's.
        barred: Speakers who are in no fold.
        one_utterance: Enrol on a single utterance and its copies.
    """
    genders, originals = data.genders, data.tables.get("utt2uniq", {})
    copied_from = {
        speaker: source
        for utt, speaker in data.utt2spk.items()
        if (source := data.utt2spk.get(originals.get(utt, utt), speaker)) != speaker
    }
    sessions = {s: found for s, found in sessions_by_speaker(data).items() if s not in barred and s not in copied_from}
    enrollable = sum(len(found) > 1 for found in sessions.values())
    if enrollable < MIN_SPEAKERS:
        return []
    count = min(count, enrollable // 4)
    order = sorted(sessions, key=lambda speaker: (len(sessions[speaker]) < 2, genders.get(speaker, ""), speaker))
    folds = []
    for index in range(count):
        enrolment, tests = dict[str, str](), dict[str, str]()
        speakers = order[index::count]
        candidates = sum(len(sessions[speaker]) > 1 for speaker in speakers)
        for speaker in speakers[:: -(-candidates // _MAX_MODELS)]:
            found = sessions[speaker]
            enrolled = min(enrolled_sessions, (len(found) + 1) // 2, len(found) - 1)
            utts = [utt for session in found[:enrolled] for utt in session]
            if one_utterance:
                utts = [utt for utt in utts if originals.get(utt, utt) == originals.get(utts[0], utts[0])]
            enrolment |= dict.fromkeys(utts, speaker)
            tests |= {utt: speaker for session in found[enrolled:] for utt in session if originals.get(utt, utt) == utt}
        held_out = set(speakers)
        held_out |= {speaker for speaker, source in copied_from.items() if source in held_out}
        folds.append(Fold(held_out, enrolment, tests, {} if cross_genders else genders))
    return folds
