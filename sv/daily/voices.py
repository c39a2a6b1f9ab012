"""A recording of several voices as a recording of each, and one answer from the answers for them all."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sv.daily.results import Identification, Match, ScoredVoice, Turns, Verdict
from sv.diarisation import SHORT_SECONDS
from sv.errors import UnusableError, examples
from sv.recording import AudioSettings, Recording
from sv.system.system import System

Answer = TypeVar("Answer", Verdict, Identification)
_SHARED = (
    "both recordings hold several voices, and those that match may be only an agent's or a greeting; "
    "enrol the person in question with --voice or --exclude, and verify the other recording"
)


class HeardVoice(NamedTuple):
    """One voice, which a system has heard.

    Attributes:
        recording: Its turns end to end, or all of a recording that has no other voice.
        number: From 1, in the order in which the voices first speak.
        turns: None are given for the only voice.
    """

    recording: Recording
    number: int = 1
    turns: Turns = ()


def separate(system: System, heard: Recording, min_speech: float = AudioSettings.min_speech) -> list[HeardVoice]:
    """The voices of what `System.hear` gave, without those that have too little speech. There is at least one."""
    if system.speech_seconds(heard) < SHORT_SECONDS:
        return [HeardVoice(heard)]
    from sv.diarisation.voices import find_voices

    if len(found := find_voices(system, heard)) == 1:
        return [HeardVoice(heard)]
    voices = []
    for number, voice in enumerate(found, 1):
        with suppress(UnusableError):
            voices.append(HeardVoice(system.hear(heard.joined(voice.turns), min_speech), number, tuple(voice.turns)))
    if not voices:
        raise UnusableError(f"{heard.name}: none of its {len(found)} voices has {min_speech:g} s of speech")
    return voices


def listed(system: System, voices: Sequence[HeardVoice]) -> str:
    """For a message: each voice's number, its seconds of speech and its first turns."""
    return "; ".join(
        f"voice {voice.number} speaks for {system.speech_seconds(voice.recording):.0f} s"
        + (f" ({examples(f'{start:.1f}-{end:.1f}' for start, end in voice.turns)})" if voice.turns else "")
        for voice in voices
    )


def among(attempts: int, llr: float) -> float:
    """What one voice's LLR says of a recording, if each of so many voices or pairs was as likely to be the one."""
    return llr - math.log(attempts)


def _strength(answer: Verdict | Identification) -> tuple[bool, bool, float]:
    return bool(answer), answer.decision == "uncertain", answer.llr


def best_answer(voices: Sequence[HeardVoice], answers: Sequence[Answer]) -> Answer:
    """The answer for the voice that matches best. If the recording has several voices, it lists them."""
    ranked = sorted(zip(voices, answers, strict=True), key=lambda pair: _strength(pair[1]), reverse=True)
    scored = tuple(
        ScoredVoice(voice.number, answer.decision, answer.llr, voice.turns, getattr(answer, "speaker", None))
        for voice, answer in ranked
        if voice.turns
    )
    return replace(ranked[0][1], voices=scored)


def best_comparison(pairs: Sequence[tuple[HeardVoice, HeardVoice]], verdicts: Sequence[Verdict]) -> Verdict:
    """The verdict on the pair that matches best. If a recording has several voices, it lists the pairs not rejected."""
    ranked = sorted(zip(pairs, verdicts, strict=True), key=lambda pair: _strength(pair[1]), reverse=True)
    matches = tuple(
        Match(one.number, other.number, verdict.decision, verdict.llr, one.turns or None, other.turns or None)
        for (one, other), verdict in ranked
        if (one.turns or other.turns) and verdict.decision != "reject"
    )
    (one, other), best = ranked[0]
    if matches and one.turns and other.turns:
        best = replace(best, decision="uncertain", reason=_SHARED, threshold=math.inf)
    return replace(best, matches=matches)
