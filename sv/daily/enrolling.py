"""Enrolling a speaker in a store."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sv.daily.results import Speaker
from sv.daily.store import Recordings, Store, StoredRecording, Transaction, normal_name
from sv.errors import InputError, NoSpeechError
from sv.io.origin import digest
from sv.progress import progress
from sv.recording import Audio, GenderSettings, Recording, as_list, check_speech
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
