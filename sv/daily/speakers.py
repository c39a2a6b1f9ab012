"""Enrolment, verification and identification."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sv.daily.decision import DecisionSettings, choose_threshold
from sv.daily.everyone import keep_moments, score_everyone
from sv.daily.results import Identification, Speaker, Verdict
from sv.daily.store import Recordings, Store, StoredRecording, Transaction, normal_name
from sv.daily.stretches import Claim, guarded
from sv.errors import InputError, NoSpeechError
from sv.io.origin import digest
from sv.progress import progress
from sv.recording import Audio, GenderSettings, Recording, as_list, check_speech
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.settings import setting
from sv.system.system import System

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EnrollSettings(GenderSettings):
    extend: bool = setting(False, "Add the audio to a speaker who is enrolled already")
    replace: bool = setting(False, "Discard what is enrolled under this name, if anything")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.extend and self.replace:
            raise InputError("give --extend or --replace, not both")


class _Enrolled(NamedTuple):
    """What a store holds that an enrolment builds on. The gender is `auto` if it is still to be chosen."""

    gender: str
    recordings: Recordings


def _listen_to_all(system: System, files: Sequence[Audio], settings: EnrollSettings) -> list[Recording]:
    recordings, speechless = list[Recording](), list[NoSpeechError]()
    for file in progress(files, "files", len(files)):
        try:
            recordings.append(system.listen(file, replace(settings, min_speech=0)))
        except NoSpeechError as error:
            speechless.append(error)
    for reason in speechless:
        if not recordings:
            raise reason
        log.warning("Leaving out %s", reason)
    return recordings


def _enrolled(stored: Transaction, name: str, settings: EnrollSettings) -> _Enrolled:
    if not settings.extend:
        if not settings.replace and stored.gender(name):
            raise InputError(f"{name[:200]!r} is enrolled already; give --extend to add this audio, or --replace")
        return _Enrolled(settings.gender, {})
    gender = stored.require(name)
    if gender != "all" and settings.gender not in ("auto", gender):
        raise InputError(f"{name[:200]!r} is enrolled with gender {gender}; to change that, give --replace")
    return _Enrolled(gender, stored.recordings(name))


def enroll(
    system: System, store: Store, name: str, files: Audio | Iterable[Audio], settings: EnrollSettings = EnrollSettings()
) -> Speaker:
    """Enrol a speaker, with each file as one utterance.

    A file without speech is left out, with a warning, if another has some. After any other fault, nothing changes.
    """
    name, given = normal_name(name), _listen_to_all(system, as_list(files), settings)
    heard = {digest(recording.samples): recording for recording in given}
    check_speech(sum(map(system.speech_seconds, heard.values())), settings.min_speech)
    while True:  # The store is not locked while the speaker trains. If another writer changes them, this starts again.
        before = _Enrolled(settings.gender, {})
        if settings.extend or not store.is_new:
            with store.transaction(system) as stored:
                before = _enrolled(stored, name, settings)
        part, recordings = system.part_for(before.gender, list(heard.values())), dict(before.recordings)
        for key, recording in heard.items():
            vectors = part.vectors(system.for_enrolment(recording))
            recordings[key] = StoredRecording(system.speech_seconds(recording), vectors)
        model = part.train(name, [recordings[key].vectors for key in sorted(recordings)])
        moments = part.moments({name: model})
        with store.transaction(system, write=True, create=not settings.extend) as stored:
            now = _enrolled(stored, name, settings)
            if (now.gender, now.recordings.keys()) == (before.gender, before.recordings.keys()):
                stored.put(name, part.gender, model, recordings)
                stored.put_moments(system, moments)
                break
    if name in part.training_speakers:
        log.warning("%s is also a speaker of the training data, who is taken to be the same person", name)
    if repeats := len(given) - len(heard.keys() - before.recordings.keys()):
        log.warning("The same audio counts once, so %d of the %d files add nothing", repeats, len(given))
    return Speaker(name, part.gender, len(recordings), sum(each.seconds for each in recordings.values()))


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
