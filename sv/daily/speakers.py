"""Enrolment, verification and identification."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sv.daily.decision import DecisionSettings, choose_threshold
from sv.daily.everyone import keep_moments, score_everyone
from sv.daily.store import Speaker, Store, normal_name
from sv.daily.stretches import Claim, guarded
from sv.errors import InputError, NoSpeechError
from sv.io.origin import digest
from sv.io.streams import Name
from sv.progress import progress
from sv.scoring.compound import CompoundSettings, compound_llr
from sv.settings import setting
from sv.system.speech import GenderSettings, Speech, check_speech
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


@dataclass(frozen=True)
class Verdict:
    """True only if the claim is accepted, so that `if verify(...)` means what it says."""

    llr: float
    threshold: float
    reason: str  # Why the threshold is what it is.

    @property
    def accepted(self) -> bool:
        return self.llr >= self.threshold

    @property
    def p_target(self) -> float:
        """The prior whose Bayes threshold this is."""
        return float(np.exp(-np.logaddexp(0, self.threshold)))

    def report(self, score_name: str) -> str:
        """The `name value` lines that the tools print."""
        return (
            f"decision {'accept' if self.accepted else 'reject'}\nllr {self.llr:.4f}\nthreshold {self.threshold:.4f}\n"
            f"p_target {self.p_target:g}\nsystem {score_name}\nreason {self.reason}"
        )

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Identification:
    """The compound LLR of every enrolled speaker, the best first. True only if someone is identified."""

    llrs: dict[str, float]
    threshold: float
    reason: str  # Why the threshold is what it is.

    @property
    def speaker(self) -> str | None:
        """None for an unknown speaker."""
        name, llr = next(iter(self.llrs.items()))
        return name if llr >= self.threshold else None

    def __bool__(self) -> bool:
        return self.speaker is not None


def enroll(
    system: System, store: Store, name: str, files: Name | Iterable[Name], settings: EnrollSettings = EnrollSettings()
) -> Speaker:
    """Enrol a speaker, with each file as one utterance.

    A file without speech is left out, with a warning, if another has some. After any other fault, nothing changes.
    """
    name, files = normal_name(name), [files] if isinstance(files, str | Path) else list(files)
    heard: dict[str, tuple[float, list[Speech]]] = {}
    speechless: list[NoSpeechError] = []
    for file in progress(files, "files", len(files)):
        try:
            speech = system.listen(file, replace(settings, min_speech=0))
        except NoSpeechError as error:
            speechless.append(error)
            continue
        heard[digest(speech.samples)] = speech.seconds, system.for_enrolment(speech)
    for reason in speechless:
        if not heard:
            raise reason
        log.warning("Leaving out %s", reason)
    check_speech(sum(seconds for seconds, _ in heard.values()), settings.min_speech)

    with store.transaction(system, write=True, create=not settings.extend) as stored:
        gender = stored.require(name) if settings.extend else settings.gender
        if not (settings.extend or settings.replace) and stored.gender(name):
            raise InputError(f"{name[:200]!r} is enrolled already; give --extend to add this audio, or --replace")
        if gender != "all" and settings.gender not in ("auto", gender):
            raise InputError(f"{name[:200]!r} is enrolled with gender {gender}; to change that, give --replace")
        part = system.part_for(gender, [utterances[0] for _, utterances in heard.values()])
        if name in part.training_speakers:
            log.warning("%s is also a speaker of the training data, who is taken to be the same person", name)
        recordings = dict(stored.recordings(name)) if settings.extend else {}
        if repeats := len(files) - len(speechless) - len(heard.keys() - recordings.keys()):
            log.warning("The same audio counts once, so %d of the %d files add nothing", repeats, len(files))
        recordings |= {key: (seconds, part.vectors(utterances)) for key, (seconds, utterances) in heard.items()}
        model = part.train(name, [recordings[key][1] for key in sorted(recordings)])
        stored.put(name, part.gender, model, recordings)
        stored.put_moments(system, part.moments({name: model}))
    return Speaker(name, part.gender, len(recordings), sum(seconds for seconds, _ in recordings.values()))


def verify(
    system: System, store: Store, name: str, file: Name, settings: DecisionSettings = DecisionSettings()
) -> Verdict:
    """Score a file against the claimed speaker, with the models of that speaker's gender."""
    name = normal_name(name)
    with store.transaction(system) as stored:
        part, model, known = system.parts[stored.require(name)], stored.model(name), stored.moments(system, [name])
        threshold = choose_threshold(system, settings, (stored, part))
    speech = system.listen(file, settings)
    claim = Claim(part, name, model, speech, part.vectors([speech]), known)
    threshold = guarded(threshold, claim.llr, settings, [claim])
    return Verdict(claim.llr, threshold.value, threshold.reason)


def compare(system: System, first: Name, second: Name, settings: DecisionSettings = DecisionSettings()) -> Verdict:
    """Decide whether two files are of one speaker. Each enrols in turn, so their order does not matter."""
    both = [system.listen(file, settings) for file in (first, second)]
    part = system.likeliest_part(both)
    recordings = [part.vectors(system.for_enrolment(speech)) for speech in both]
    claims = [
        Claim(part, "", part.train("", [enrolment]), speech, [vectors[:1] for vectors in test])
        for enrolment, test, speech in zip(recordings[::-1], recordings, both, strict=True)
    ]
    llr = sum(claim.llr for claim in claims) / 2
    threshold = guarded(choose_threshold(system, settings), llr, settings, claims)
    return Verdict(llr, threshold.value, threshold.reason)


def identify(
    system: System, store: Store, file: Name, settings: DecisionSettings = DecisionSettings()
) -> Identification:
    """Each speaker is scored with their own gender's models, and then competes with all the others."""
    keep_moments(system, store)
    speech = system.listen(file, settings)
    with store.transaction(system) as stored:
        groups = {part: names for part in system.parts.values() if (names := stored.names(part.gender))}
        if not groups:
            raise InputError(f"{store.folder} holds no speakers; enroll_speaker.py adds one")
        vectors = {part: part.vectors([speech]) for part in groups}
        simple = np.vstack([score_everyone(system, stored, part, groups[part], vectors[part]) for part in groups])
        everyone = [name for names in groups.values() for name in names]
        llrs = zip(everyone, compound_llr(simple, CompoundSettings())[:, 0].tolist(), strict=True)
        ranked = dict(sorted(llrs, key=lambda entry: -entry[1]))
        best = next(iter(ranked))
        part = next(part for part, names in groups.items() if best in names)
        claim = Claim(part, best, stored.model(best), speech, vectors[part], stored.moments(system, [best]))
        threshold = choose_threshold(system, settings, (stored, part), len(ranked))
    threshold = guarded(threshold, ranked[best], settings, [claim])
    return Identification(ranked, threshold.value, threshold.reason)
