"""Enrolling a speaker in a store."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sv.daily.decision import DecisionSettings
from sv.daily.results import Speaker
from sv.daily.speakers import claimed, identify_voice, verify_voice
from sv.daily.store import Recordings, Store, StoredRecording, Transaction, normal_name
from sv.daily.voices import HeardVoice, listed, separate
from sv.errors import InputError, NoSpeechError, examples
from sv.io.origin import digest
from sv.progress import progress
from sv.recording import Audio, GenderSettings, Recording, as_list, check_speech
from sv.settings import setting
from sv.system.part import Part
from sv.system.system import System

log = logging.getLogger(__name__)

GOOD_SECONDS = 8  # With less speech than this, true speakers are missed far more often.
# The odds against a recording at which it is refused. A network's LLRs seldom fall far for a true speaker.
_ODDS_AGAINST, _ODDS_WITH_NETWORK = 99, 10
_SAME_VOICE = 10.0  # From this LLR, even an uncertain identification is worth a warning.
_REFERENCES = 3  # Each recording is compared with so many others.


@dataclass(frozen=True)
class EnrollSettings(GenderSettings):
    extend: bool = setting(False, "Add the audio to a speaker who is enrolled already")
    replace: bool = setting(False, "Discard what is enrolled under this name, if anything")
    force: bool = setting(False, "Enrol the recordings whole, even if they hold several voices or differ in voice")
    voice: int = setting(0, "Of a recording's several voices, enrol this one, from 1", minimum=0)
    exclude: str = setting("", "NAME: leave out the voice of this enrolled speaker, such as the agent in a call")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.extend and self.replace:
            raise InputError("give --extend or --replace, not both")
        if self.voice and self.exclude:
            raise InputError("give --voice or --exclude, not both")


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


def _without(system: System, store: Store, name: str, voices: Sequence[HeardVoice]) -> list[HeardVoice]:
    """The voices that are not this speaker's. A lone voice may be two that were not told apart, so no doubt passes."""
    speaker, others = claimed(system, store, name), ("reject", "uncertain") if len(voices) > 1 else ("reject",)
    return [
        voice
        for voice in voices
        if verify_voice(speaker, voice.recording, DecisionSettings(), len(voices)).decision in others
    ]


def _chosen_voice(system: System, store: Store, heard: Recording, settings: EnrollSettings) -> Recording:
    """The only voice of a recording, or the only one that the settings leave."""
    if settings.force and not (settings.voice or settings.exclude):
        return heard
    left = voices = separate(system, heard)
    fault = "holds several voices"
    remedy = (
        "choose one with --voice, leave out an enrolled speaker with --exclude, or give --force if all are one person"
    )
    if settings.voice:
        left = [voice for voice in voices if voice.number == settings.voice]
        fault, remedy = f"has no voice {settings.voice} with enough speech", "choose another, or cut the recording"
    elif settings.exclude:
        left = _without(system, store, settings.exclude, voices)
        fault = f"has {len(left)} voices that can be taken for others than {settings.exclude[:200]!r}"
        remedy = "choose one with --voice, or cut the recording"
    if len(left) != 1:
        raise InputError(f"{heard.name} {fault}: {listed(system, left or voices)}; {remedy}")
    if left[0].turns:
        log.info("Taking part of %s, where %s", heard.name, listed(system, left))
    return left[0].recording


def _enrolled(stored: Transaction, name: str, settings: EnrollSettings) -> _Enrolled:
    if not settings.extend:
        if not settings.replace and stored.gender(name):
            raise InputError(f"{name[:200]!r} is enrolled already; give --extend to add this audio, or --replace")
        return _Enrolled(settings.gender, {})
    gender = stored.require(name)
    if gender != "all" and settings.gender not in ("auto", gender):
        raise InputError(f"{name[:200]!r} is enrolled with gender {gender}; to change that, give --replace")
    return _Enrolled(gender, stored.recordings(name))


def _as_text(file: str) -> str:
    """A file's name may hold bytes that are no text, which the store cannot."""
    return file.encode(errors="replace").decode()


def check_one_voice(part: Part, earlier: Recordings, added: Recordings) -> None:
    """Refuse the added recording that is least like the speaker's longest ones, if it is plainly of someone else."""
    known = earlier or added
    references = sorted(known, key=lambda key: (-known[key].seconds, key))[:_REFERENCES]
    if not added or len(earlier) + len(added) < 2:
        return
    models = {key: part.train("", [known[key].vectors]) for key in references}
    tests = [
        np.stack([rows[0] for rows in stream]) for stream in zip(*(r.vectors for r in added.values()), strict=True)
    ]
    llrs = np.nanmedian(np.where(np.equal.outer(references, list(added)), np.nan, part.llrs(models, tests)), axis=0)
    if llrs.min() < -math.log(_ODDS_WITH_NETWORK if part.is_pretrained else _ODDS_AGAINST):
        odd = list(added)[llrs.argmin()]
        others = examples(known[key].file or f"the recording {key}" for key in references if key != odd)
        raise InputError(
            f"{added[odd].file} is plainly not the voice of {others} (LLR {llrs.min():.1f}); "
            "leave out the wrong one, or give --force"
        )


def _update(
    system: System,
    store: Store,
    name: str,
    settings: EnrollSettings,
    change: Callable[[_Enrolled], tuple[Part, Recordings]],
) -> Speaker:
    """Train a speaker on what `change` makes of their recordings.

    The store is not locked meanwhile. If another writer changes the speaker, this starts again.
    """
    while True:
        before = _Enrolled(settings.gender, {})
        if settings.extend or not store.is_new:
            with store.transaction(system) as stored:
                before = _enrolled(stored, name, settings)
        part, recordings = change(before)
        model = part.train(name, [recordings[key].vectors for key in sorted(recordings)])
        moments = part.moments({name: model})
        with store.transaction(system, write=True, create=not settings.extend) as stored:
            now = _enrolled(stored, name, settings)
            if (now.gender, now.recordings.keys()) == (before.gender, before.recordings.keys()):
                stored.put(name, part.gender, model, recordings)
                stored.put_moments(system, moments)
                return Speaker(name, part.gender, len(recordings), sum(each.seconds for each in recordings.values()))


def _other_name(system: System, store: Store, name: str, recording: Recording) -> str | None:
    """Who else a recording is identified as, if anyone."""
    if store.is_new:
        return None
    with store.transaction(system) as stored:
        others = [other for gender in system.parts for other in stored.names(gender) if other != name]
    if not others:
        return None
    found = identify_voice(system, store, recording, DecisionSettings())
    best, llr = next(iter(found.llrs.items()))
    return best if best != name and (found or llr >= _SAME_VOICE) else None


def enroll(
    system: System, store: Store, name: str, files: Audio | Iterable[Audio], settings: EnrollSettings = EnrollSettings()
) -> Speaker:
    """Enrol a speaker, with each file as one utterance. One of several voices is refused, unless the settings choose.

    A file without speech is left out, with a warning, if another has some. After any other fault, nothing changes.
    """
    name, files = normal_name(name), as_list(files)
    if settings.voice and len(files) > 1:
        raise InputError("each recording numbers its own voices, so --voice takes one; add others with --extend")
    given = [_chosen_voice(system, store, each, settings) for each in _listen_to_all(system, files, settings)]
    heard, warnings = {digest(recording.samples): recording for recording in given}, list[str]()
    check_speech(sum(map(system.speech_seconds, heard.values())), settings.min_speech)

    def add_recordings(before: _Enrolled) -> tuple[Part, Recordings]:
        part = system.part_for(before.gender, list(heard.values()))
        recordings = {
            key: StoredRecording(
                system.speech_seconds(each),
                part.vectors(system.for_enrolment(each)),
                _as_text(each.name),
                part.conditions(each),
            )
            for key, each in heard.items()
        }
        added = {key: recording for key, recording in recordings.items() if key not in before.recordings}
        if not settings.force:
            check_one_voice(part, before.recordings, added)
        warnings.clear()
        if name in part.training_speakers:
            warnings.append(f"{name} is also a speaker of the training data, who is taken to be the same person")
        if repeats := len(given) - len(added):
            warnings.append(f"The same audio counts once, so {repeats} of the {len(given)} files add nothing")
        if other := _other_name(system, store, name, max(given, key=system.speech_seconds)):
            warnings.append(f"This voice seems to be enrolled already, as {other[:200]!r}")
        return part, {**before.recordings, **recordings}

    speaker = _update(system, store, name, settings, add_recordings)
    if speaker.seconds < GOOD_SECONDS:
        warnings.append(
            f"{speaker.seconds:.1f} s of speech is too little for good decisions; bring it to {GOOD_SECONDS} s or more "
            "with --extend"
        )
    for warning in warnings:
        log.warning("%s", warning)
    return replace(speaker, warnings=warnings)


def remove_recording(system: System, store: Store, name: str, recording: str) -> Speaker:
    """Erase one of a speaker's recordings, given by its id or its file, and enrol the speaker on the others."""

    def without_it(before: _Enrolled) -> tuple[Part, Recordings]:
        kept = {key: each for key, each in before.recordings.items() if recording not in (key, each.file or key)}
        if (count := len(before.recordings) - len(kept)) != 1:
            raise InputError(
                f"{name[:200]!r} has {count} recordings called {recording!r}; list_speakers.py gives their ids"
            )
        if not kept:
            raise InputError(f"that is the only recording of {name[:200]!r}; remove_speaker.py erases a speaker")
        return system.parts[before.gender], kept

    return _update(system, store, normal_name(name), EnrollSettings(extend=True), without_it)
