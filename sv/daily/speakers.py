"""Verification, comparison and identification."""

import numpy as np

from sv.arrays import FloatArray
from sv.daily.decision import Claimed, DecisionSettings
from sv.daily.everyone import keep_moments, score_everyone
from sv.daily.results import Identification, Verdict
from sv.daily.store import Store, Transaction, normal_name
from sv.errors import InputError
from sv.recording import Audio, AudioSettings
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.threshold import anyone_llr
from sv.system.part import Part
from sv.system.system import System

_IN_IDENTIFICATION = {"accept": "identified", "reject": "unknown", "uncertain": "uncertain"}


def _claimed(system: System, stored: Transaction, part: Part, name: str) -> Claimed:
    model, moments = stored.model(part, name), stored.moments(system, [name])
    return Claimed(part, name, model, stored.conditions(name), stored.others(name, part.gender), moments)


def verify(
    system: System, store: Store, name: str, file: Audio, settings: DecisionSettings = DecisionSettings()
) -> Verdict:
    """Score a file against the claimed speaker, with the models of that speaker's gender."""
    name = normal_name(name)
    with store.transaction(system) as stored:
        speaker = _claimed(system, stored, system.parts[stored.require(name)], name)
    recording = system.listen(file, settings)
    llr = speaker.llrs(speaker.part.vectors([recording]))[0]
    threshold = settings.given() or speaker.threshold(recording, llr)
    return Verdict(*threshold.decide(llr), llr, threshold.value, system.scores)


def compare(system: System, first: Audio, second: Audio, settings: DecisionSettings = DecisionSettings()) -> Verdict:
    """Decide whether two files are of one speaker. Each enrols in turn, so their order does not matter."""
    both = [system.listen(file, settings) for file in (first, second)]
    part = system.likeliest_part(both)
    with_copies = [part.vectors(system.for_enrolment(recording)) for recording in both]
    one, other = (
        Claimed(part, "", part.train("", [vectors]), part.conditions(recording))
        for recording, vectors in zip(both, with_copies, strict=True)
    )
    tests = [[rows[:1] for rows in vectors] for vectors in with_copies]
    llr = (one.llrs(tests[1])[0] + other.llrs(tests[0])[0]) / 2
    threshold = settings.given() or max(one.threshold(both[1], llr), other.threshold(both[0], llr))
    return Verdict(*threshold.decide(llr), llr, threshold.value, system.scores)


def identify(
    system: System, store: Store, file: Audio, settings: DecisionSettings = DecisionSettings()
) -> Identification:
    """Each speaker is scored with their own gender's models, and then competes with all the others."""
    keep_moments(system, store)
    recording = system.listen(file, settings)
    vectors = {part: part.vectors([recording]) for part in system.parts.values()}
    with store.transaction(system) as stored:
        groups = {part: names for part in system.parts.values() if (names := stored.names(part.gender))}
        if not groups:
            raise InputError(f"{store.folder} holds no speakers; enroll_speaker.py adds one")
        simple = np.vstack([score_everyone(system, stored, part, groups[part], vectors[part]) for part in groups])
        everyone = [(part, name) for part, names in groups.items() for name in names]
        order = np.argsort(-simple[:, 0], kind="stable").tolist()
        speaker = _claimed(system, stored, *everyone[order[0]])
    compound = compound_llr(simple, CompoundSettings())[order, 0].tolist()
    llrs = {everyone[row][1]: llr for row, llr in zip(order, compound, strict=True)}
    if not (threshold := settings.given(len(llrs))):
        # It is decided on the LLRs that verification takes, and then stated for the compound LLR.
        best, *runner_up = simple[order[:2], 0].tolist()
        threshold = speaker.threshold(recording, best, *runner_up)
        threshold = threshold._replace(value=threshold.value + compound[0] - best)
    decision, reason = threshold.decide(compound[0], anyone_llr(simple))
    return Identification(_IN_IDENTIFICATION[decision], reason, llrs, threshold.value)


def embed(system: System, audio: Audio, settings: AudioSettings = AudioSettings()) -> FloatArray:
    """A recording's vector in the system's first stream, as a store would hold it."""
    recording = system.listen(audio, settings)
    return np.ravel(system.likeliest_part([recording]).fitted[0].extractor.vectors(recording))
