"""Verification, comparison and identification."""

from functools import cache
from itertools import product

import numpy as np

from sv.arrays import FloatArray
from sv.daily.decision import Claimed, DecisionSettings
from sv.daily.everyone import keep_moments, score_everyone
from sv.daily.results import Identification, Verdict
from sv.daily.sampling import is_one_long_voice, sampled_vectors
from sv.daily.store import Store, Transaction, normal_name
from sv.daily.voices import HeardVoice, among, best_answer, best_comparison, separate
from sv.errors import InputError
from sv.recording import Audio, AudioSettings, Recording
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.scoring.threshold import anyone_llr
from sv.system.part import Part, Vectors
from sv.system.system import System

_IN_IDENTIFICATION = {"accept": "identified", "reject": "unknown", "uncertain": "uncertain"}


def _claimed(system: System, stored: Transaction, part: Part, name: str) -> Claimed:
    model, moments = stored.model(part, name), stored.moments(system, [name])
    return Claimed(part, name, model, stored.conditions(name), stored.others(name, part.gender), moments)


def claimed(system: System, store: Store, name: str) -> Claimed:
    name = normal_name(name)
    with store.transaction(system) as stored:
        return _claimed(system, stored, system.parts[stored.require(name)], name)


def _voices(system: System, audio: Audio, settings: AudioSettings) -> list[HeardVoice]:
    heard = system.listen(audio, settings)
    return [HeardVoice(heard)] if is_one_long_voice(system, heard) else separate(system, heard, settings.min_speech)


def verify_voice(speaker: Claimed, recording: Recording, settings: DecisionSettings, attempts: int = 1) -> Verdict:
    """The verdict on one voice, out of so many `attempts`."""
    llr = speaker.llrs(sampled_vectors(speaker.part, recording))[0]
    threshold = settings.given() or speaker.threshold(recording, llr)
    llr = among(attempts, llr)
    return Verdict(*threshold.decide(llr), llr, threshold.value, speaker.part.main_score)


def verify(
    system: System, store: Store, name: str, file: Audio, settings: DecisionSettings = DecisionSettings()
) -> Verdict:
    """Score each voice of a file against the claimed speaker, with the models of that speaker's gender."""
    speaker = claimed(system, store, name)
    voices = _voices(system, file, settings)
    return best_answer(voices, [verify_voice(speaker, voice.recording, settings, len(voices)) for voice in voices])


def compare(system: System, first: Audio, second: Audio, settings: DecisionSettings = DecisionSettings()) -> Verdict:
    """Decide whether two files are of one speaker. Each voice enrols in turn, so their order does not matter."""
    heard = [system.listen(file, settings) for file in (first, second)]
    firsts, seconds = (separate(system, recording, settings.min_speech) for recording in heard)
    pairs = list(product(firsts, seconds))

    @cache
    def enrolled(part: Part, recording: Recording) -> tuple[Claimed, Vectors]:
        vectors = part.vectors(system.for_enrolment(recording))
        return Claimed(part, "", part.train("", [vectors]), part.conditions(recording)), [rows[:1] for rows in vectors]

    def compare_voices(*both: Recording) -> Verdict:
        part = system.likeliest_part(both)
        (one, of_one), (other, of_other) = (enrolled(part, recording) for recording in both)
        llr = (one.llrs(of_other)[0] + other.llrs(of_one)[0]) / 2
        threshold = settings.given() or max(one.threshold(both[1], llr), other.threshold(both[0], llr))
        llr = among(len(pairs), llr)
        return Verdict(*threshold.decide(llr), llr, threshold.value, system.scores)

    return best_comparison(pairs, [compare_voices(one.recording, other.recording) for one, other in pairs])


def identify(
    system: System, store: Store, file: Audio, settings: DecisionSettings = DecisionSettings()
) -> Identification:
    """Say who each voice of a file is."""
    voices = _voices(system, file, settings)
    answers = [identify_voice(system, store, voice.recording, settings, len(voices)) for voice in voices]
    return best_answer(voices, answers)


def identify_voice(
    system: System, store: Store, recording: Recording, settings: DecisionSettings, attempts: int = 1
) -> Identification:
    """Each speaker is scored with their own gender's models, and then competes with all the others."""
    keep_moments(system, store)
    vectors = {part: sampled_vectors(part, recording) for part in system.parts.values()}
    with store.transaction(system) as stored:
        groups = {part: names for part in system.parts.values() if (names := stored.names(part.gender))}
        if not groups:
            raise InputError(f"{store.folder} holds no speakers; enroll_speaker.py adds one")
        simple = np.vstack([score_everyone(system, stored, part, groups[part], vectors[part]) for part in groups])
        everyone = [(part, name) for part, names in groups.items() for name in names]
        order = np.argsort(-simple[:, 0], kind="stable").tolist()
        speaker = _claimed(system, stored, *everyone[order[0]])
    compound = compound_llr(simple, CompoundSettings())[order, 0].tolist()
    llrs = {everyone[row][1]: among(attempts, llr) for row, llr in zip(order, compound, strict=True)}
    if not (threshold := settings.given(len(llrs))):
        # It is decided on the LLRs that verification takes, and then stated for the compound LLR.
        best, *runner_up = simple[order[:2], 0].tolist()
        threshold = speaker.threshold(recording, best, *runner_up)
        threshold = threshold._replace(value=threshold.value + compound[0] - best)
    decision, reason = threshold.decide(among(attempts, compound[0]), among(attempts, anyone_llr(simple)))
    return Identification(_IN_IDENTIFICATION[decision], reason, llrs, threshold.value)


def embed(system: System, audio: Audio, settings: AudioSettings = AudioSettings()) -> FloatArray:
    """A recording's vector in the system's first stream, as a store would hold it. It is of all its voices together."""
    recording = system.listen(audio, settings)
    return np.ravel(system.likeliest_part([recording]).fitted[0].extractor.vectors(recording))
