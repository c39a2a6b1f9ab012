"""Verification, comparison and identification."""

import numpy as np

from sv.arrays import FloatArray
from sv.daily.decision import DecisionSettings, choose_threshold
from sv.daily.everyone import keep_moments, score_everyone
from sv.daily.results import Identification, Verdict
from sv.daily.store import Store, normal_name
from sv.daily.stretches import Claim, guarded
from sv.errors import InputError
from sv.recording import Audio, AudioSettings
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.system.system import System


def verify(
    system: System, store: Store, name: str, file: Audio, settings: DecisionSettings = DecisionSettings()
) -> Verdict:
    """Score a file against the claimed speaker, with the models of that speaker's gender."""
    name = normal_name(name)
    with store.transaction(system) as stored:
        part = system.parts[stored.require(name)]
        model, known = stored.model(part, name), stored.moments(system, [name])
        threshold = choose_threshold(system, settings, (stored, part))
    recording = system.listen(file, settings)
    claim = Claim(part, name, model, recording, part.vectors([recording]), known)
    threshold = guarded(threshold, claim.llr, settings, [claim])
    return Verdict(claim.llr, threshold.value, threshold.reason, system.scores)


def compare(system: System, first: Audio, second: Audio, settings: DecisionSettings = DecisionSettings()) -> Verdict:
    """Decide whether two files are of one speaker. Each enrols in turn, so their order does not matter."""
    both = [system.listen(file, settings) for file in (first, second)]
    part = system.likeliest_part(both)
    with_copies = [part.vectors(system.for_enrolment(recording)) for recording in both]
    claims = [
        Claim(part, "", part.train("", [enrolment]), recording, [vectors[:1] for vectors in test])
        for enrolment, test, recording in zip(with_copies[::-1], with_copies, both, strict=True)
    ]
    llr = sum(claim.llr for claim in claims) / 2
    threshold = guarded(choose_threshold(system, settings), llr, settings, claims)
    return Verdict(llr, threshold.value, threshold.reason, system.scores)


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
        everyone = [name for names in groups.values() for name in names]
        llrs = zip(everyone, compound_llr(simple, CompoundSettings())[:, 0].tolist(), strict=True)
        ranked = dict(sorted(llrs, key=lambda entry: -entry[1]))
        best = next(iter(ranked))
        part = next(part for part, names in groups.items() if best in names)
        claim = Claim(part, best, stored.model(part, best), recording, vectors[part], stored.moments(system, [best]))
        threshold = choose_threshold(system, settings, (stored, part), len(ranked))
    threshold = guarded(threshold, ranked[best], settings, [claim])
    return Identification(ranked, threshold.value, threshold.reason)


def embed(system: System, audio: Audio, settings: AudioSettings = AudioSettings()) -> FloatArray:
    """A recording's vector in the system's first stream, as a store would hold it."""
    recording = system.listen(audio, settings)
    return np.ravel(system.likeliest_part([recording]).fitted[0].extractor.vectors(recording))
