"""Who speaks when in a recording, with names for the voices that a store knows."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sv.daily.decision import IdentifySettings
from sv.daily.speakers import identify
from sv.daily.store import Store
from sv.diarisation.analysis import extractor_of
from sv.diarisation.segmentation import find_segmenter
from sv.diarisation.voices import Voice, diarise
from sv.errors import UnusableError
from sv.frontend.features import WHOLE
from sv.io.audio.lengths import MAX_SYSTEM_HOURS, limited_to, reduced_to
from sv.io.kaldi.objects import located
from sv.io.lists.rttm import Turn, as_word
from sv.recording import Audio, Recording
from sv.settings import setting
from sv.system.system import System

_NAMING_SECONDS = 60  # A voice is identified on its longest turns, up to so much.


@dataclass(frozen=True)
class DiarizeSettings(IdentifySettings):
    num_speakers: int = setting(0, "The number of speakers, if it is known", minimum=0, maximum=100)
    segmentation: str = setting(
        "auto",
        "Find overlaps with the segmentation network; auto does if the system has a network and this one can be had",
        choices=("auto", "true", "false"),
    )


def _speech_of(recording: Recording, voice: Voice) -> Recording:
    turns = np.int64(recording.rate * np.reshape(voice.turns if voice.span == WHOLE else voice.span, (-1, 2)))
    pieces, left = [recording.samples[:0]], _NAMING_SECONDS * recording.rate
    for start, end in sorted(turns.reshape(-1, 2), key=lambda turn: turn[0] - turn[1]):
        pieces.append(recording.samples[start:end][:left])
        left -= len(pieces[-1])
    return Recording(np.concatenate(pieces), recording.rate)


def _names(
    system: System, store: Store, recording: Recording, voices: Sequence[Voice], settings: IdentifySettings
) -> dict[int, str]:
    """By the voice's place. Two voices are not one person, so a name goes only to the one that is most like it."""
    found = []
    for place, voice in enumerate(voices):
        with suppress(UnusableError):  # A voice that says too little stays unnamed.
            if (answer := identify(system, store, _speech_of(recording, voice), settings)).speaker:
                found.append((answer.llrs[answer.speaker], answer.speaker, place))
    places = {as_word(name): (place, name) for _, name, place in sorted(found)}
    return dict(places.values())


def diarize(
    system: System, audio: Audio, settings: DiarizeSettings = DiarizeSettings(), store: Store | None = None
) -> list[Turn]:
    """The turns in order of their starts. Voices are `speaker1` and so on, unless they are found in the store."""
    enrolled = set[str]()
    if store:
        with store.transaction(system) as stored:
            enrolled = {speaker.name for speaker in stored.speakers()}
    is_wanted = {"true": True, "false": False, "auto": extractor_of(system).is_pretrained}[settings.segmentation]
    segmenter = find_segmenter(is_required=settings.segmentation == "true") if is_wanted else None
    with limited_to(MAX_SYSTEM_HOURS), reduced_to(system.band):
        recording = Recording.read(audio, settings)
    with located(recording.name):
        voices = diarise(system, recording, settings.num_speakers, segmenter)
    names = _names(system, store, recording, voices, settings) if store else {}
    labels = (label for number in itertools.count(1) if (label := f"speaker{number}") not in enrolled)
    turns = []
    for place, voice in enumerate(voices):
        name = names.get(place) or next(labels)
        turns += [Turn(Path(recording.name).stem, name, *turn, max(settings.channel, 0)) for turn in voice.turns]
    return sorted(turns, key=lambda turn: turn.start)
